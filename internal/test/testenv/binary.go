package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/cespare/xxhash/v2"
)

// Binary returns the path of a built questd: $QUESTD_TEST_BINARY, or else one built once per test binary.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("QUESTD_TEST_BINARY"); path != "" {
		return path
	}
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Tests may change their folder before they ask for the binary.
var packageDir, _ = os.Getwd()

// buildOnce keeps one binary per checkout in the user's cache, as no test is the last and could remove it.
var buildOnce = sync.OnceValues(func() (string, error) {
	locate := exec.Command("go", "env", "GOMOD")
	locate.Dir = packageDir
	goMod, err := locate.Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "questd", fmt.Sprintf("test-%x", xxhash.Sum64String(root)), "questd")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// Another package's tests may be running the last build, so replace it in one step.
	fresh := fmt.Sprintf("%s.%d", path, os.Getpid())
	build := exec.Command("go", "build", "-o", fresh, "./cmd/questd")
	build.Dir = root
	if printed, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build questd: %w\n%s", err, printed)
	}
	return path, os.Rename(fresh, path)
})
