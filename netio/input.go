package netio

import (
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

var (
	errNoHello = fault.New(wire.ProtocolError, "this port speaks questd's binary protocol, whose first frame is Hello")
	errNoRoom  = fault.New(fault.Busy, "too many large frames are arriving at once; connect again")
)

// feed handles bytes from the client, and keeps no reference to them. It never waits on storage or the socket.
// Whole frames are handled in place; only one that spans reads is copied.
func (s *session) feed(data []byte) {
	if s.partial != nil {
		data = s.complete(data)
		if s.partial != nil {
			return
		}
	}
	for len(data) >= wire.HeaderBytes && !s.deaf {
		size, ok := s.frameSize(data)
		if !ok || size > len(data) {
			break
		}
		s.handle(data[:size])
		data = data[size:]
	}
	if len(data) > 0 && !s.deaf {
		s.partial = newBuffer()
		s.awaitInput(time.Now().Add(s.server.limits.frame))
		s.complete(data)
	}
}

// complete adds to the partial frame, handles it if it is whole, and returns the rest of data.
func (s *session) complete(data []byte) []byte {
	p := s.partial
	before := len(p.data)
	fill := func(size int) bool {
		n := min(max(size-len(p.data), 0), len(data))
		p.data, data = append(p.data, data[:n]...), data[n:]
		return len(p.data) >= size
	}
	if !fill(wire.HeaderBytes) {
		return nil
	}
	size, ok := s.frameSize(p.data)
	switch {
	case !ok:
	case !s.room.Try(size):
		s.reject(errNoRoom)
	case !fill(size):
		if before < wire.HeaderBytes || len(p.data)/call.StepBytes > before/call.StepBytes {
			s.room.Await(s.evict)
		}
		return nil
	default:
		s.awaitInput(time.Time{})
		s.handle(p.data)
	}
	s.dropPartial()
	return data
}

func (s *session) dropPartial() {
	if s.partial != nil {
		s.room.Release()
		s.partial.free()
		s.partial = nil
	}
}

// evict ends a connection whose frame has stalled while others need its room.
func (s *session) evict() {
	s.fail(fault.New(wire.Timeout, "a frame came too slowly while others were waiting"))
}

// awaitInput sets the deadline for the rest of a frame. Until Hello the handshake's deadline stands.
func (s *session) awaitInput(due time.Time) {
	if s.greeted {
		s.mu.Lock()
		s.inputDue = due
		s.mu.Unlock()
	}
}

// frameSize checks a frame by its header, before its payload takes any memory.
func (s *session) frameSize(frame []byte) (size int, ok bool) {
	switch h := wire.ParseHeader(frame); {
	case !s.greeted && (h.Type != wire.Hello || h.Length > wire.MaxHelloBytes):
		s.reject(errNoHello)
	case h.Length > wire.MaxFrameBytes:
		s.reject(fault.New(wire.FrameTooLarge, "a frame has %d bytes; the limit is %d", h.Length, wire.MaxFrameBytes))
	default:
		return wire.HeaderBytes + int(h.Length), true
	}
	return 0, false
}

// reject is fail for input after which nothing more can be read.
func (s *session) reject(cause *fault.Error) {
	s.deaf = true
	s.fail(cause)
}

func (s *session) handle(frame []byte) {
	h, payload := wire.ParseHeader(frame), frame[wire.HeaderBytes:]
	if h.Type == wire.Hello {
		s.hello(h, payload)
		return
	}
	if h.Type == wire.Push && h.Flags&^(wire.Received|wire.Chained|wire.TellLate|wire.TellChanges) == 0 {
		s.push(h, payload)
		return
	}
	t, ok := s.charge(h, 1)
	if !ok {
		return
	}
	switch {
	case h.Flags != 0:
		s.refuse(t, fault.New(wire.Unsupported, "frame type 0x%02x with flags 0x%02x is unknown", h.Type, h.Flags))
	case h.Type == wire.Request:
		s.request(t, payload)
	case h.Type == wire.Subscribe:
		s.subscribe(t, wire.Subscription{Player: string(payload)})
	case h.Type == wire.SubscribeAs:
		s.subscribeAs(t, payload)
	case h.Type == wire.Unsubscribe:
		s.unsubscribe(t, string(payload))
	case h.Type == wire.Ping:
		s.reply(t, emptyObject)
	default:
		s.refuse(t, fault.New(wire.Unsupported, "frame type 0x%02x is unknown", h.Type))
	}
}

func (s *session) hello(h wire.Header, payload []byte) {
	hello, ok := wire.ParseHello(payload)
	switch {
	case s.greeted:
		s.reject(fault.New(wire.ProtocolError, "a second Hello"))
		return
	case !ok || h.Flags != 0:
		s.reject(fault.New(wire.ProtocolError, "Hello has no flags, and holds QSTD, a version and a token"))
		return
	case hello.Version < wire.Version:
		s.reject(fault.New(wire.UnsupportedVersion, "the client speaks version %d; the server needs %d",
			hello.Version, wire.Version))
		return
	}
	caller, refusal := s.server.opts.Guard.Admit(hello.Token)
	if refusal != nil {
		s.reject(s.server.opts.Guard.Count(refusal))
		return
	}
	terms := wire.Terms{
		Version:       wire.Version,
		Credits:       s.server.opts.Credits,
		ByteCredits:   s.server.limits.byteCredits,
		MaxFrameBytes: wire.MaxFrameBytes,
		Subscriptions: s.server.limits.subscriptions,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != greeting {
		s.deaf = true
		return
	}
	s.greeted, s.phase, s.caller, s.inputDue = true, serving, caller, time.Time{}
	s.sendLocked(func(out []byte) []byte { return wire.AppendWelcome(out, h.ID, terms) })
}
