//go:build unix

package testenv

import "syscall"

func (s *Server) freeze(frozen bool) {
	s.t.Helper()
	if s.process == nil {
		s.t.Fatalf("%s is not running", s.program)
	}
	signal := syscall.SIGCONT
	if frozen {
		signal = syscall.SIGSTOP
	}
	if err := s.process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}
