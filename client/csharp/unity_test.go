package csharp

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var writeMeta = flag.Bool("write-meta", false, "write the .meta files that are missing")

// Unity ignores a package's file that has no .meta, and a game's references break if a GUID changes.
func TestEveryFileOfTheUnityPackageHasItsMeta(t *testing.T) {
	guidLine := regexp.MustCompile(`(?m)^guid: [0-9a-f]{32}\b`)
	owners := map[string]string{}
	err := filepath.WalkDir("package", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "package" {
			return err
		}
		if owner, isMeta := strings.CutSuffix(path, ".meta"); isMeta {
			_, err := os.Stat(owner)
			return err
		}
		if _, err := os.Stat(path + ".meta"); err != nil {
			if !*writeMeta {
				return fmt.Errorf("%w; run `go test ./client/csharp -run Meta -write-meta`", err)
			}
			if err := os.WriteFile(path+".meta", metaOf(path, entry.IsDir()), 0o644); err != nil {
				return err
			}
		}
		guid := guidLine.FindString(read(t, path+".meta"))
		if guid == "" || owners[guid] != "" {
			t.Errorf("%s has no GUID of its own", path)
		}
		owners[guid] = path
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// metaOf leaves the importer's settings to Unity's defaults.
func metaOf(path string, isFolder bool) []byte {
	sum := sha256.Sum256([]byte("com.questd.client/" + filepath.ToSlash(path)))
	meta := fmt.Appendf(nil, "fileFormatVersion: 2\nguid: %x\n", sum[:16])
	if isFolder {
		meta = append(meta, "folderAsset: yes\n"...)
	}
	return meta
}

func TestBothPackagesHaveOneVersion(t *testing.T) {
	var manifest struct{ Version string }
	if err := json.Unmarshal([]byte(read(t, "package/package.json")), &manifest); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(read(t, "Questd.csproj"), "<Version>"+manifest.Version+"</Version>") {
		t.Errorf("Questd.csproj lacks the version %q of package.json", manifest.Version)
	}
	if !json.Valid([]byte(read(t, "package/Runtime/Questd.asmdef"))) {
		t.Error("Questd.asmdef is not JSON")
	}
}

// IL2CPP strips what only reflection reaches, and WebGL has no threads or timers.
func TestTheLibraryUsesNothingThatUnityLacks(t *testing.T) {
	reflection := regexp.MustCompile(`\b(Reflection|Activator|GetType|typeof|dynamic|Expressions|Enum\.\w+)\b`)
	threads := regexp.MustCompile(`\b(ConfigureAwait|Task\.Run|Task\.Delay|CancelAfter|ContinueWith|Timer|ThreadPool)\b`)
	comment := regexp.MustCompile(`(?m)^\s*//.*`)
	sources, err := filepath.Glob("package/Runtime/*.cs")
	if err != nil || len(sources) == 0 {
		t.Fatal("found no sources", err)
	}
	for _, source := range sources {
		code := comment.ReplaceAllString(read(t, source), "")
		found := reflection.FindAllString(code, -1)
		if filepath.Base(source) != "HttpTransport.cs" {
			found = append(found, threads.FindAllString(code, -1)...)
		}
		if found != nil {
			t.Errorf("%s uses %v", source, found)
		}
	}
}
