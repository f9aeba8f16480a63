// Package harness runs the real questd binary for tests, and calls a server's routes.
package harness

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/questd/questd/internal/test/testenv"
)

// exitTimeout is generous, since it only ends a test that has failed.
const exitTimeout = 2 * time.Minute

// Command is one run of questd.
type Command struct {
	Args  []string
	Env   []string // NAME=value; the test's own QUESTD_* variables and GOGC are not passed on
	Stdin string
}

// Result is how a process ended. Status is -1 if a signal killed it.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Process is a running questd, which is killed when its test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Run runs questd to its end.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	return Command{Args: args}.Start(t).Wait()
}

// Start starts the command in an empty working directory.
func (c Command) Start(t testing.TB) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(testenv.Binary(t), c.Args...), exited: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "QUESTD_") || strings.HasPrefix(v, "GOGC=")
	})
	p.cmd.Env = slices.Concat(inherited, []string{"TMPDIR=" + t.TempDir()}, c.Env)
	p.cmd.Dir = t.TempDir()
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(c.Stdin), &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // Wait reports the status
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.Stderr(), "WARNING: DATA RACE") { // a killed process has no status to say so
			t.Error("the race detector fired in questd")
		}
		if t.Failed() {
			t.Logf("questd %s wrote:\n%s", strings.Join(c.Args, " "), p.Stderr())
		}
	})
	return p
}

// Stdout is what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what it has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop() Result {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(exitTimeout):
		p.t.Fatalf("%v did not end", p.cmd.Args)
	}
	return Result{Status: p.cmd.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr()}
}

// Server is a process that serves, and its routes.
type Server struct {
	*Process
	API
	TCP  string
	args []string
}

var readyLine = regexp.MustCompile(`msg=ready http=(\S+) tcp=(\S+) `)

// Serve runs `questd serve` on free ports, and waits until it is ready.
func Serve(t testing.TB, flags ...string) *Server {
	t.Helper()
	return Listen(t, append([]string{"serve"}, flags...)...)
}

// Listen is Serve for any command that runs a node.
func Listen(t testing.TB, args ...string) *Server {
	t.Helper()
	return listen(t, args, "127.0.0.1:0", "127.0.0.1:0")
}

// Restart starts a server that has ended again, with the same flags and on the same ports.
func (s *Server) Restart() *Server {
	s.t.Helper()
	return listen(s.t, s.args, s.HTTP, s.TCP)
}

func listen(t testing.TB, args []string, httpAddr, tcpAddr string) *Server {
	t.Helper()
	p := Command{Args: slices.Concat(args, []string{"--http", httpAddr, "--tcp", tcpAddr})}.Start(t)
	var addrs []string
	testenv.Eventually(t, "the server to be ready", func() bool {
		select {
		case <-p.exited:
			t.Fatalf("the server ended with status %d", p.Wait().Status)
		default:
		}
		addrs = readyLine.FindStringSubmatch(p.Stderr())
		return addrs != nil
	})
	return &Server{Process: p, API: API{T: t, HTTP: addrs[1]}, TCP: addrs[2], args: args}
}

// EachStore runs a subtest on a fresh store of each kind, given as the flags that choose it.
func EachStore(t *testing.T, test func(t *testing.T, store []string)) {
	t.Run("embedded", func(t *testing.T) { test(t, []string{"--data", t.TempDir()}) })
	t.Run("redis", func(t *testing.T) { test(t, []string{"--redis", testenv.Redis(t).URL}) })
}

// File writes a file that lasts as long as the test, and returns its path.
func File(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
