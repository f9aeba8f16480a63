//go:build linux || darwin

package netio

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"

	"github.com/cloudwego/netpoll"
	"golang.org/x/sys/unix"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/fault"
)

var configurePollers sync.Once

// reactorConn is a connection that netpoll watches.
//
// Package net accepts it, not netpoll's event loop: that loop cannot stop accepting without closing
// connections that await answers, and closes its listener's descriptor twice.
type reactorConn struct {
	conn netpoll.Connection

	mu sync.Mutex
	fd int // -1 once the number may be another socket's
}

// Write is the only way of writing to netpoll that is safe after a disconnect; Malloc panics.
func (c *reactorConn) Write(p []byte) (int, error) { return c.conn.Write(p) }

func (c *reactorConn) CloseWrite() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return unix.Shutdown(c.fd, unix.SHUT_WR)
}

func (c *reactorConn) close() { _ = c.conn.Close() }

func (s *Server) serveReactor(socket *net.TCPConn) {
	configurePollers.Do(func() {
		// netpoll would print each client's reset to standard error, outside the log's format.
		quiet := slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelDebug).Writer()
		_ = netpoll.Configure(netpoll.Config{PollerNum: s.opts.Reactors, LoggerOutput: quiet}) // fails only below one poller
	})
	remote := socket.RemoteAddr()
	c, err := adopt(socket)
	if err != nil {
		s.opts.Log.Warn("cannot hand a TCP connection to a reactor", "remote", remote, "error", err)
		return
	}
	session := s.admit(c, remote)

	// netpoll runs close callbacks only once a handler is set, never beside it, and the latest first:
	// this one runs before the descriptor is closed.
	closed := sync.OnceFunc(func() {
		c.mu.Lock()
		c.fd = -1
		c.mu.Unlock()
		session.closed()
	})
	_ = c.conn.AddCloseCallback(func(netpoll.Connection) error { closed(); return nil })
	_ = c.conn.SetOnRequest(func(_ context.Context, conn netpoll.Connection) error {
		return drain(conn.Reader(), session)
	})
	if !c.conn.IsActive() {
		c.close() // the client left before there was a handler
	}
}

// adopt moves a socket, with its keepalive and no-delay settings, from package net to netpoll.
func adopt(socket *net.TCPConn) (*reactorConn, error) {
	raw, err := socket.SyscallConn()
	fd := -1
	if err == nil {
		failed := raw.Control(func(old uintptr) { fd, err = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 3) })
		err = errors.Join(err, failed)
	}
	_ = socket.Close()
	if err != nil {
		return nil, err
	}
	conn, err := netpoll.NewFDConnection(fd)
	return &reactorConn{conn: conn, fd: fd}, err
}

// drain takes all that has arrived: netpoll would call again in a spin if half a frame were left.
func drain(in netpoll.Reader, session *session) error {
	defer in.Release() //nolint:errcheck // it never fails
	waiting := in.Len()
	// netpoll cannot pause reading. What waits here is unanswered, so credits bound it.
	if credits := session.server.limits.byteCredits; waiting > credits+wire.HeaderBytes+wire.MaxHelloBytes {
		session.fail(fault.New(wire.CreditsExceeded, "%d bytes await an answer; the credit is %d", waiting, credits))
		session.deaf = true
	}
	if session.deaf {
		return in.Skip(waiting)
	}
	data, err := in.Next(waiting)
	session.feed(data)
	return err
}
