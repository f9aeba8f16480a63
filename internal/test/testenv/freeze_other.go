//go:build !unix

package testenv

func (s *Server) freeze(bool) {
	s.t.Helper()
	s.t.Skip("this system cannot pause a process")
}
