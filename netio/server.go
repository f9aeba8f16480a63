// Package netio serves questd's framed TCP protocol, which docs/reference/protocol.md specifies.
//
// Plain connections are watched by netpoll's reactors, and hold no goroutine while idle. TLS, and
// systems without netpoll, go through package net. Both feed the same session.
package netio

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

const (
	defaultAddr     = "127.0.0.1:7481"
	defaultCredits  = 16384
	defaultMaxConns = 20000
	// maxRefusing bounds the connections past MaxConns that are still being told so.
	maxRefusing = 256
	acceptPause = 50 * time.Millisecond
)

// Options configure a Server. Only Service is required.
type Options struct {
	// Addr defaults to 127.0.0.1:7481.
	Addr    string
	Service call.Service
	// Streams serves subscriptions; without it they are refused.
	Streams call.Streams
	// TLS, if set, is required of every connection.
	TLS *tls.Config
	// Guard, if set, decides which tokens may do what.
	Guard *access.Gate
	// Reactors is the number of pollers: by default one for four cores, and at least two.
	// They belong to the process, so its first server decides.
	Reactors int
	// MaxConns defaults to 20,000.
	MaxConns int
	// Credits is how many events and requests of one connection may await an answer: by default 16,384.
	Credits int
	Metrics *capture.Metrics
	Log     *slog.Logger
}

// limits are the bounds that are not options. docs/reference/limits.md states them.
type limits struct {
	byteCredits   int
	partialBytes  int // of all connections' frames that have not arrived whole
	subscriptions int
	// A small request can have a large answer, so credits alone do not bound the output.
	// Past either of these two a request is busy.
	requests    int
	busyBacklog int
	// A connection is a slow reader past maxBacklog, or past fairBacklog while all have totalBacklog.
	maxBacklog, fairBacklog, totalBacklog int

	handshake time.Duration
	frame     time.Duration // from a frame's first byte to its last
	write     time.Duration // for one chunk of output
	farewell  time.Duration // for the answers owed before a Fatal
	linger    time.Duration // for the client to close after the last frame
	sweep     time.Duration // how often these are checked
}

var defaultLimits = limits{
	byteCredits:   4 << 20,
	partialBytes:  128 << 20,
	subscriptions: 16384,
	requests:      1024,
	busyBacklog:   4 << 20,
	maxBacklog:    64 << 20,
	fairBacklog:   1 << 20,
	totalBacklog:  256 << 20,
	handshake:     10 * time.Second,
	frame:         30 * time.Second,
	write:         30 * time.Second,
	farewell:      10 * time.Second,
	linger:        time.Second,
	sweep:         500 * time.Millisecond,
}

// Server accepts connections until Shutdown.
type Server struct {
	opts     Options
	limits   limits
	listener net.Listener
	backlog  atomic.Int64 // unwritten bytes of all connections
	partials *call.Room
	dropped  prometheus.Counter
	accepted chan struct{} // closed when the accept loop has ended
	done     chan struct{} // closed when, after that, the last session has

	mu       sync.Mutex
	sessions map[*session]bool // true if it counts toward MaxConns
	admitted int
	open     sync.WaitGroup
}

// Listen starts a server.
func Listen(opts Options) (*Server, error) {
	return listen(opts, defaultLimits, opts.TLS == nil)
}

func listen(opts Options, lim limits, reactors bool) (*Server, error) {
	switch {
	case opts.Service == nil:
		return nil, errors.New("netio: Options.Service is missing")
	case opts.Reactors < 0 || opts.MaxConns < 0 || opts.Credits < 0:
		return nil, errors.New("netio: Reactors, MaxConns and Credits cannot be negative")
	}
	opts.Reactors = cmp.Or(opts.Reactors, max(2, runtime.GOMAXPROCS(0)/4))
	opts.MaxConns = cmp.Or(opts.MaxConns, defaultMaxConns)
	opts.Credits = cmp.Or(opts.Credits, defaultCredits)
	opts.Log = cmp.Or(opts.Log, slog.Default())
	if opts.Metrics == nil {
		opts.Metrics = capture.New()
	}
	listener, err := net.Listen("tcp", cmp.Or(opts.Addr, defaultAddr))
	if err != nil {
		return nil, err
	}
	s := &Server{
		opts:     opts,
		limits:   lim,
		listener: listener,
		partials: call.NewRoom(lim.partialBytes),
		accepted: make(chan struct{}),
		done:     make(chan struct{}),
		sessions: map[*session]bool{},
	}
	s.measure(opts.Metrics)
	serve := s.serveStream
	if reactors {
		serve = s.serveReactor
	}
	go s.accept(serve)
	go s.sweep()
	return s, nil
}

func (s *Server) measure(m *capture.Metrics) {
	s.dropped = m.Counter("tcp_fatal_total", "TCP connections that the server ended with a fatal error.")
	m.Gauge("tcp_output_bytes", "Bytes of answers and notices that wait for TCP clients to read them.", func() float64 {
		return float64(s.backlog.Load())
	})
	m.Gauge("tcp_connections", "Open TCP connections.", func() float64 {
		s.mu.Lock()
		defer s.mu.Unlock()
		return float64(s.admitted)
	})
}

// Addr is the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Shutdown stops accepting, tells clients to go away, refuses further input as unavailable, and closes
// each connection once it has its answers. If ctx ends first it closes the rest at once.
// The Service must keep running until it returns.
func (s *Server) Shutdown(ctx context.Context) error {
	_ = s.listener.Close() // fails only on a second Shutdown
	<-s.accepted
	for _, session := range s.snapshot() {
		session.goAway()
	}
	select {
	case <-s.done:
		return nil
	case <-ctx.Done():
	}
	left := s.snapshot()
	for _, session := range left {
		session.conn.close()
	}
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("closed %d TCP connections that had not finished: %w", len(left), ctx.Err())
}

func (s *Server) accept(serve func(*net.TCPConn)) {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		}
		if err != nil {
			s.opts.Log.Warn("cannot accept a TCP connection", "error", err)
			time.Sleep(acceptPause) // out of file descriptors, most likely
			continue
		}
		s.mu.Lock()
		swamped := len(s.sessions)-s.admitted >= maxRefusing && s.admitted >= s.opts.MaxConns
		s.mu.Unlock()
		if swamped {
			_ = conn.Close()
			continue
		}
		serve(conn.(*net.TCPConn))
	}
	close(s.accepted)
	s.open.Wait()
	close(s.done)
}

// admit makes a connection's session. The transport must call its closed method, once.
func (s *Server) admit(conn transport, remote net.Addr) *session {
	session := newSession(s, conn, remote)
	s.open.Add(1)
	s.mu.Lock()
	room := s.admitted < s.opts.MaxConns
	if room {
		s.admitted++
	}
	s.sessions[session] = room
	s.mu.Unlock()
	if !room {
		session.fail(fault.New(wire.TooManyConnections, "the server has its limit of %d connections", s.opts.MaxConns))
	}
	return session
}

func (s *Server) forget(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[session] {
		s.admitted--
	}
	delete(s.sessions, session)
	s.open.Done()
}

func (s *Server) snapshot() []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(make([]*session, 0, len(s.sessions)), maps.Keys(s.sessions))
}

// sweep enforces every deadline, so that no connection needs a timer: netpoll has none for idle ones.
func (s *Server) sweep() {
	ticker := time.NewTicker(s.limits.sweep)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			for _, session := range s.snapshot() {
				session.expire(now)
			}
		case <-s.done:
			return
		}
	}
}
