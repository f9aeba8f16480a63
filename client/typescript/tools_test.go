// Package typescript tests the TypeScript client, as a user installs it, and the demo's page that is built on it.
package typescript

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

var write = flag.Bool("write", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Parallel()
	needTools(t)
	server := harness.Serve(t, "--data", t.TempDir())
	generate := exec.Command("node", "scripts/generate.js")
	if *write {
		generate.Args = append(generate.Args, "--write")
	}
	generate.Stdin = strings.NewReader(server.Do(http.MethodGet, "/openapi.json", "").Want(http.StatusOK).Body)
	if err := run(generate); err != nil {
		t.Fatal(err)
	}
}

// needTools makes sure that node_modules holds what the lock file names.
func needTools(t *testing.T) {
	t.Helper()
	testenv.Program(t, "npm")
	if err := installTools(); err != nil {
		t.Fatal(err)
	}
}

var installTools = sync.OnceValue(func() error {
	lock, err := os.Stat("package-lock.json")
	if err != nil {
		return err
	}
	installed, err := os.Stat("node_modules/.package-lock.json")
	if err == nil && installed.ModTime().After(lock.ModTime()) {
		return nil
	}
	return run(exec.Command("npm", "ci", "--ignore-scripts"))
})

// run puts what a command printed into its error.
func run(command *exec.Cmd) error {
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, printed)
	}
	return nil
}
