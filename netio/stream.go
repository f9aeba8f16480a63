package netio

import (
	"crypto/tls"
	"net"
)

// streamReadBytes is small because every connection holds that much, and TLS buffers beneath it.
const streamReadBytes = 4 << 10

// transport is a session's socket. One goroutine at a time calls Write and CloseWrite.
type transport interface {
	Write(p []byte) (int, error)
	CloseWrite() error
	// close may be called at any time and again, but not under the session's lock. It ends a blocked Write.
	close()
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// stream is a connection of package net, with or without TLS.
type stream struct {
	halfCloser
	socket *net.TCPConn
}

// close goes beneath TLS, whose own Close would wait for a client that does not read.
func (c stream) close() { _ = c.socket.Close() }

func (s *Server) serveStream(socket *net.TCPConn) {
	conn := stream{socket, socket}
	if s.opts.TLS != nil {
		conn.halfCloser = tls.Server(socket, s.opts.TLS)
	}
	session := s.admit(conn, socket.RemoteAddr())
	go func() {
		defer session.closed()
		defer conn.close()
		buf := make([]byte, streamReadBytes)
		for {
			n, err := conn.Read(buf)
			session.feed(buf[:n])
			if err != nil {
				return
			}
		}
	}()
}
