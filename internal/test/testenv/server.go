// Package testenv gives tests private, real servers on loopback, and the questd binary.
package testenv

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// Server is a database that one test owns. It stops when the test ends.
// Its methods are not safe for concurrent use.
type Server struct {
	URL  string // for MySQL, a DSN
	Addr string // host:port

	t       testing.TB
	program string
	dir     string
	args    []string
	ready   string // what the server prints once it serves
	process *os.Process
	exited  chan struct{}
}

// Program finds a program on PATH. Without it the test is skipped, loudly, or under CI fails.
func Program(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("%s is not on PATH, and CI may skip no test", program)
		}
		fmt.Fprintf(os.Stderr, "SKIPPED %s: %s is not on PATH; `make test` installs the databases\n", t.Name(), program)
		t.Skipf("%s is not on PATH", program)
	}
	return path
}

// newServer finds the program on PATH and makes a folder for its data.
func newServer(t testing.TB, program, ready string) *Server {
	t.Helper()
	path := Program(t, program)
	// Not t.TempDir: its name can be too long for a Unix socket.
	dir, err := os.MkdirTemp("", "questd-")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, program: path, dir: dir, ready: ready}
	t.Cleanup(func() {
		s.Kill()
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return s
}

// listen starts the server on a free port. Another process may take the port first, so it tries a few.
func (s *Server) listen(args func(port string) []string) {
	s.t.Helper()
	var err error
	for range 3 {
		s.Addr = FreeAddr(s.t)
		_, port, _ := net.SplitHostPort(s.Addr)
		s.args = args(port)
		if err = s.start(); err == nil {
			return
		}
	}
	s.t.Fatal(err)
}

// FreeAddr returns a loopback address on which nothing listens just now.
func FreeAddr(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Start brings a killed server back with its data and its port, and waits until it serves.
func (s *Server) Start() {
	s.t.Helper()
	if s.process != nil {
		s.t.Fatalf("%s is running already", s.program)
	}
	if err := s.start(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) start() error {
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(s.program, s.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	setApart(cmd)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The kernel kills the child when the thread that made it ends, so keep that thread.
		runtime.LockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // it only ever ends by failing or being killed
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, exited
	if err := s.awaitReady(log.Name()); err != nil {
		s.Kill()
		printed, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w; it printed:\n%s", err, printed)
	}
	return nil
}

// awaitReady reads the log rather than the port, which somebody else's server might answer.
func (s *Server) awaitReady(logPath string) error {
	timeout := time.After(2 * patience)
	for {
		printed, err := os.ReadFile(logPath)
		if err != nil || bytes.Contains(printed, []byte(s.ready)) {
			return err
		}
		select {
		case <-s.exited:
			return fmt.Errorf("%s exited", s.program)
		case <-timeout:
			return fmt.Errorf("%s did not get ready", s.program)
		case <-time.After(pollEvery):
		}
	}
}

// Kill ends the server as a crash would, and waits until it is gone.
func (s *Server) Kill() {
	if s.process == nil {
		return
	}
	_ = s.process.Kill() // fails only if it has ended already
	<-s.exited
	s.process = nil
}

// Pause freezes the server: its connections stay open and nothing answers.
func (s *Server) Pause() { s.t.Helper(); s.freeze(true) }

// Resume undoes Pause.
func (s *Server) Resume() { s.t.Helper(); s.freeze(false) }
