//go:build !linux && !darwin

package netio

import "net"

// serveReactor falls back on package net where netpoll does not run.
func (s *Server) serveReactor(socket *net.TCPConn) { s.serveStream(socket) }
