package netio

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) {
	// netpoll's pollers, and the pools of its dependencies, last as long as the process.
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("github.com/cloudwego/netpoll.(*defaultPoll).Wait"))
}

// service acts on an event's attr and a request's class.
type service struct {
	mu     sync.Mutex
	queued []string // ids
	parked []func()
	subs   map[string]func([]byte)
}

func (s *service) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	if err := ev.Check(); err != nil {
		return call.Refused, err
	}
	switch ev.Attr {
	case "":
		return call.Ignored, nil
	case "busy":
		return call.Refused, fault.New(fault.Busy, "full")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued = append(s.queued, strings.Clone(ev.ID))
	switch {
	case to == nil:
	case ev.Attr == "park":
		s.parked = append(s.parked, func() { to.Settled(slot, call.Applied, nil) })
	case ev.Attr == "seen":
		go to.Settled(slot, call.Duplicate, nil)
	case ev.Attr == "late":
		go to.Settled(slot, call.Late, nil)
	case ev.Attr == "old":
		go to.Settled(slot, call.Refused, fault.New(fault.TooOld, "old"))
	default:
		to.Settled(slot, call.Applied, nil)
	}
	return call.Queued, nil
}

func (s *service) Submit(req *call.Request, done func(call.Answer)) {
	answer := func() { done(call.Answer{Body: []byte(`"` + req.Player + `"`)}) }
	switch req.Class {
	case "park":
		s.mu.Lock()
		defer s.mu.Unlock()
		s.parked = append(s.parked, answer)
	case "missing":
		done(call.Answer{Err: fault.New(fault.NotFound, "no such quest")})
	default:
		answer()
	}
}

func (s *service) Subscribe(player string, _ call.Style, deliver func([]byte)) (func(), *fault.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subs[player] = deliver
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subs, player)
	}, nil
}

// notify reports whether the player has a subscriber.
func (s *service) notify(player string, notice []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	deliver := s.subs[player]
	if deliver != nil {
		deliver(notice)
	}
	return deliver != nil
}

func (s *service) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finish := range s.parked {
		finish()
	}
	s.parked = nil
}

func (s *service) ids() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.queued, " ")
}

type rig struct {
	*Server
	t       *testing.T
	service *service
	tls     *tls.Config
}

// each runs a test on every transport.
func each(t *testing.T, tune func(*Options, *limits), test func(*testing.T, *rig)) {
	for _, name := range []string{"reactor", "net", "tls"} {
		t.Run(name, func(t *testing.T) { test(t, start(t, name, tune)) })
	}
}

func start(t *testing.T, transport string, tune func(*Options, *limits)) *rig {
	r := &rig{t: t, service: &service{subs: map[string]func([]byte){}}}
	opts := Options{Addr: "127.0.0.1:0", Service: r.service, Streams: r.service, Log: slog.New(slog.DiscardHandler)}
	lim := defaultLimits
	lim.sweep = 10 * time.Millisecond
	if tune != nil {
		tune(&opts, &lim)
	}
	if transport == "tls" {
		donor := httptest.NewTLSServer(nil)
		donor.Close()
		opts.TLS, r.tls = donor.TLS, donor.Client().Transport.(*http.Transport).TLSClientConfig
	}
	var err error
	if r.Server, err = listen(opts, lim, transport == "reactor"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.service.release()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := r.Shutdown(ctx); err != nil {
			t.Error(err)
		}
		until(t, "the output to be accounted for", func() bool { return r.backlog.Load() == 0 })
	})
	return r
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// peer is a client that sends whatever it is told to.
type peer struct {
	net.Conn
	t *testing.T
}

func (r *rig) connect() *peer {
	r.t.Helper()
	conn, err := net.Dial("tcp", r.Addr().String())
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	if r.tls == nil {
		return &peer{conn, r.t}
	}
	config := r.tls.Clone()
	config.ServerName = "127.0.0.1"
	return &peer{tls.Client(conn, config), r.t}
}

var helloFrame = wire.AppendHello(nil, wire.Greeting{Version: wire.Version})

func (r *rig) greet() *peer {
	r.t.Helper()
	p := r.connect()
	p.send(helloFrame)
	if terms, ok := wire.ParseWelcome(p.expect(wire.Welcome, 0)); !ok || terms.Credits != r.opts.Credits {
		r.t.Fatalf("terms %+v", terms)
	}
	return p
}

func (p *peer) send(frames ...[]byte) {
	p.t.Helper()
	for _, frame := range frames {
		if _, err := p.Write(frame); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *peer) read() (wire.Header, []byte) {
	p.t.Helper()
	head := make([]byte, wire.HeaderBytes)
	if _, err := io.ReadFull(p, head); err != nil {
		p.t.Fatal(err)
	}
	h := wire.ParseHeader(head)
	payload := make([]byte, h.Length)
	if _, err := io.ReadFull(p, payload); err != nil {
		p.t.Fatal(err)
	}
	return h, payload
}

func (p *peer) expect(kind wire.Type, id uint32) []byte {
	p.t.Helper()
	h, payload := p.read()
	if h.Type != kind || h.ID != id {
		p.t.Fatalf("got %+v %.200q, want type %d and id %d", h, payload, kind, id)
	}
	return payload
}

func (p *peer) expectFault(kind wire.Type, id uint32, code fault.Code) {
	p.t.Helper()
	if cause, _ := wire.ParseFault(p.expect(kind, id)); cause.Code != code {
		p.t.Fatalf("got %v, want %s", cause, code)
	}
	if kind == wire.Fatal {
		p.expectEnd()
	}
}

func (p *peer) expectEnd() {
	p.t.Helper()
	if _, err := p.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		p.t.Fatalf("got %v, want the end", err)
	}
}

func (p *peer) expectOutcomes(id uint32, want string) {
	p.t.Helper()
	var results wire.Results
	wire.ParseOutcomes(p.expect(wire.Outcomes, id), 0, &results)
	var words []string
	for i, outcome := range results.Outcomes {
		if outcome == call.Refused {
			words = append(words, string(results.Causes[i].Code))
		} else {
			words = append(words, [...]string{1: "queued", "ignored", "applied", "duplicate", "late"}[outcome])
		}
	}
	if got := strings.Join(words, " "); got != want {
		p.t.Fatalf("got %q, want %q", got, want)
	}
}

// ping also proves that all earlier frames have been handled.
func (p *peer) ping() {
	p.t.Helper()
	p.send(frame(wire.Ping, 999, ""))
	p.expect(wire.Answer, 999)
}

func frame(kind wire.Type, id uint32, payload string) []byte {
	return wire.AppendFrame(nil, kind, id, []byte(payload))
}

// push takes events as "player/attr/id". One without attr has a key, and "?" is garbage.
func push(flags wire.Flags, id uint32, events ...string) []byte {
	var data []byte
	for _, text := range events {
		if text == "?" {
			data = append(data, 2, 0x7f, 0xff)
			continue
		}
		f := strings.Split(text+"//", "/")
		data = wire.AppendEvent(data, &event.Event{Player: f[0], Attr: f[1], HasKey: f[1] == "", ID: f[2]})
	}
	return wire.AppendPush(nil, flags, id, len(events), data)
}
