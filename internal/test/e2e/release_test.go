//go:build soak

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/harness"
)

const module = "github.com/questd/questd"

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, printed)
	}
	return strings.TrimSpace(string(printed))
}

// What is tested is the last commit, as a stranger would get it.
func TestEveryWayToInstallRunsTheDemoInAnEmptyFolder(t *testing.T) {
	clone := filepath.Join(t.TempDir(), "questd")
	run(t, "../../..", nil, "git", "clone", "--quiet", ".", clone)
	commit := run(t, clone, nil, "git", "rev-parse", "HEAD")
	for name, install := range map[string]func(t *testing.T, bin string){
		"from a clone": func(t *testing.T, bin string) {
			run(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/questd")
		},
		"by module path": func(t *testing.T, bin string) {
			run(t, t.TempDir(), []string{
				"GOBIN=" + bin, "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
				"GIT_CONFIG_KEY_0=url.file://" + clone + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
			}, "go", "install", module+"/cmd/questd@"+commit)
		},
		"from an archive": func(t *testing.T, bin string) {
			run(t, clone, nil, "make", "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
			run(t, filepath.Join(clone, "dist"), nil, "shasum", "--check", "SHA256SUMS")
			run(t, bin, nil, "tar", "--strip-components=1", "-xzf", filepath.Join(clone, "dist", "questd-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			install(t, bin)
			t.Setenv("QUESTD_TEST_BINARY", filepath.Join(bin, "questd"))
			if version := harness.Run(t, "--version").Stdout; !strings.HasPrefix(version, "questd v") {
				t.Errorf("--version prints %q", version)
			}
			demo := harness.Listen(t, "demo")
			demo.Send(strings.Repeat(`{"player": "you", "attr": "battle", "tags": {"result": "win"}}`+"\n", 3))
			demo.WantProgress("you", 1001, 3)
			demo.Do("POST", "/v1/players/you/quests/1001/tasks/1/claim", "").Want(200)
			want(t, demo.Stop(), 0)
		})
	}
}

func TestItBuildsWithoutCgoForEachSystem(t *testing.T) {
	for _, platform := range [][]string{{"GOOS=linux", "GOARCH=arm64"}, {"GOOS=darwin", "GOARCH=arm64"}, {"GOOS=windows", "GOARCH=amd64"}} {
		run(t, "../../..", append(platform, "CGO_ENABLED=0"), "go", "build", "-trimpath", "-o", t.TempDir(), "./cmd/questd")
	}
}
