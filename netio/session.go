package netio

import (
	"net"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// phase only ever rises.
type phase uint8

const (
	greeting phase = iota // awaits Hello
	serving
	draining // GoAway is sent: input is refused, and the answers owed are awaited
	failing  // input is dropped, and Fatal follows the answers owed
	finished // the last frame is in the output
	gone
)

var errShuttingDown = fault.New(fault.Unavailable, "the server is shutting down")

// session is the protocol's state for one connection, whatever its transport.
type session struct {
	server *Server
	conn   transport
	remote net.Addr
	writer func() // s.write, bound once so that starting it allocates nothing

	// These belong to feed and closed, which the transport never calls at the same time.
	greeted bool
	deaf    bool      // further input is dropped
	partial *buffer   // the start of a frame
	room    call.Hold // of partial
	held    heldPlayers
	subs    map[string]subscription

	// Lanes take mu, so nothing that can block is done under it.
	mu       sync.Mutex
	phase    phase
	caller   *access.Caller // set once, by Hello, so feed may read it without mu
	owed     cost           // of the frames that await an answer
	fatal    *fault.Error
	out      *buffer
	backlog  int // in out, or being written
	writing  bool
	inputDue time.Time // a zero deadline is none
	writeDue time.Time
	closeDue time.Time
}

// cost is what a frame holds until it is answered.
type cost struct{ credits, bytes, requests int }

// ticket is the duty to answer one frame.
type ticket struct {
	id uint32
	cost
}

func newSession(server *Server, conn transport, remote net.Addr) *session {
	s := &session{server: server, conn: conn, remote: remote, inputDue: time.Now().Add(server.limits.handshake)}
	s.writer, s.room = s.write, server.partials.Hold()
	return s
}

// charge takes a frame's credits. If it returns false the frame has been dealt with; otherwise it
// must be answered through the ticket, once.
func (s *session) charge(h wire.Header, credits int) (ticket, bool) {
	t := ticket{h.ID, cost{credits: credits, bytes: wire.HeaderBytes + int(h.Length)}}
	if h.Type == wire.Request {
		t.requests = 1
	}
	lim := &s.server.limits
	s.mu.Lock()
	defer s.mu.Unlock()
	var refusal *fault.Error
	switch {
	case s.phase >= failing:
		s.deaf = true
		return t, false
	case s.dropLapsed():
		return t, false
	case s.owed.credits+t.credits > s.server.opts.Credits:
		s.failLocked(fault.New(wire.CreditsExceeded, "%d events and requests await an answer; the credit is %d",
			s.owed.credits+t.credits, s.server.opts.Credits))
		return t, false
	case s.owed.bytes+t.bytes > lim.byteCredits:
		s.failLocked(fault.New(wire.CreditsExceeded, "%d bytes await an answer; the credit is %d",
			s.owed.bytes+t.bytes, lim.byteCredits))
		return t, false
	case s.phase == draining:
		refusal = errShuttingDown
	case t.requests > 0 && s.owed.requests >= lim.requests:
		refusal = fault.New(fault.Busy, "this connection has %d requests under way", lim.requests)
	case t.requests > 0 && s.backlog > lim.busyBacklog:
		refusal = fault.New(fault.Busy, "this connection has more than %d bytes of answers to read", lim.busyBacklog)
	default:
		s.owed.credits += t.credits
		s.owed.bytes += t.bytes
		s.owed.requests += t.requests
		return t, true
	}
	s.sendLocked(func(out []byte) []byte { return wire.AppendFault(out, wire.Error, h.ID, refusal) })
	return t, false
}

// answer returns a ticket's credits and sends the frame that encode appends. It never blocks.
func (s *session) answer(t ticket, encode func(out []byte) []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owed.credits -= t.credits
	s.owed.bytes -= t.bytes
	s.owed.requests -= t.requests
	s.sendLocked(encode)
	s.finishIfSettled()
}

func (s *session) refuse(t ticket, cause *fault.Error) {
	if s.caller != nil && s.caller.Roles == access.Player {
		cause = cause.ForPlayers()
	}
	s.answer(t, func(out []byte) []byte { return wire.AppendFault(out, wire.Error, t.id, cause) })
}

func (s *session) reply(t ticket, body []byte) {
	s.answer(t, func(out []byte) []byte { return wire.AppendFrame(out, wire.Answer, t.id, body) })
}

func (s *session) goAway() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.phase {
	case greeting:
		s.failLocked(errShuttingDown)
	case serving:
		s.phase = draining
		s.sendLocked(func(out []byte) []byte { return wire.AppendFault(out, wire.GoAway, 0, errShuttingDown) })
		s.finishIfSettled()
	default:
	}
}

// fail ends the connection with a cause, after the answers that earlier frames are owed.
func (s *session) fail(cause *fault.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failLocked(cause)
}

func (s *session) failLocked(cause *fault.Error) {
	if s.phase >= failing {
		return
	}
	s.phase, s.fatal, s.closeDue = failing, cause, time.Now().Add(s.server.limits.farewell)
	s.finishIfSettled()
}

// dropLapsed ends a connection whose token has been revoked or has expired. The caller holds mu.
func (s *session) dropLapsed() bool {
	if s.caller == nil {
		return false
	}
	cause := s.caller.Lapsed()
	if cause != nil {
		s.failLocked(cause)
	}
	return cause != nil
}

func (s *session) finishIfSettled() {
	if (s.phase == draining || s.phase == failing) && s.owed.credits == 0 {
		s.finish()
	}
}

// finish lets the writer end the stream, after Fatal if there is a cause.
func (s *session) finish() {
	s.phase = finished
	if s.fatal != nil {
		s.enqueue(func(out []byte) []byte { return wire.AppendFault(out, wire.Fatal, 0, s.fatal) })
	}
	s.startWriter()
}

// expire enforces the deadlines.
func (s *session) expire(now time.Time) {
	passed := func(due time.Time) bool { return !due.IsZero() && now.After(due) }
	lim := &s.server.limits
	s.mu.Lock()
	s.dropLapsed()
	switch {
	case !passed(s.inputDue) || s.phase >= failing:
	case s.phase == greeting:
		s.failLocked(fault.New(wire.Timeout, "no Hello within %v", lim.handshake))
	default:
		s.failLocked(fault.New(wire.Timeout, "a frame was not complete %v after its first byte", lim.frame))
	}
	stalled := passed(s.writeDue)
	if stalled && s.fatal == nil {
		s.fatal = fault.New(wire.SlowReader, "the client read too little for %v", lim.write)
	}
	over := stalled || passed(s.closeDue)
	s.mu.Unlock()
	if over {
		s.conn.close()
	}
}

// closed frees what the connection held. Events that are queued still take effect.
func (s *session) closed() {
	s.mu.Lock()
	s.phase = gone
	s.dropOutput()
	fatal := s.fatal
	s.mu.Unlock()

	s.dropPartial()
	for _, sub := range s.subs {
		sub.cancel()
	}
	s.subs, s.held = nil, heldPlayers{}
	if fatal != nil && fatal != errShuttingDown {
		s.server.dropped.Inc()
		s.server.opts.Log.Warn("closed a TCP connection", "remote", s.remote, "code", fatal.Code, "detail", fatal.Detail)
	}
	s.server.forget(s)
}
