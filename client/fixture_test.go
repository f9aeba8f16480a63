package client_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/netio"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("github.com/cloudwego/netpoll.(*defaultPoll).Wait"))
}

// ledger applies each event id once, ignores events with a key, and refuses the attr "bad".
type ledger struct {
	refuse func(*event.Event) *fault.Error // optional; called under mu, as is answer
	answer func(*call.Request) call.Answer

	mu      sync.Mutex
	seen    map[string]bool
	applied []event.Event
	holding bool
	held    []func()
	subs    map[string]func([]byte)
}

func newLedger() *ledger { return &ledger{seen: map[string]bool{}, subs: map[string]func([]byte){}} }

func (l *ledger) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	switch err := ev.Check(); {
	case err != nil:
		return call.Refused, err
	case ev.HasKey:
		return call.Ignored, nil
	case ev.Attr == "bad":
		return call.Refused, fault.New(fault.TooOld, "too old")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refuse != nil {
		if err := l.refuse(ev); err != nil {
			return call.Refused, err
		}
	}
	outcome := call.Duplicate
	if kept := ev.Clone(); !l.seen[kept.ID] {
		outcome, l.seen[kept.ID], l.applied = call.Applied, true, append(l.applied, kept)
	}
	switch {
	case to == nil:
	case l.holding:
		l.held = append(l.held, func() { to.Settled(slot, outcome, nil) })
	default:
		to.Settled(slot, outcome, nil)
	}
	return call.Queued, nil
}

func (l *ledger) Submit(req *call.Request, done func(call.Answer)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.answer(req); l.holding {
		l.held = append(l.held, func() { done(a) })
	} else {
		done(a)
	}
}

func (l *ledger) Subscribe(player string, _ call.Style, deliver func([]byte)) (func(), *fault.Error) {
	l.with(func() { l.subs[player] = deliver })
	return func() { l.with(func() { delete(l.subs, player) }) }, nil
}

func (l *ledger) with(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *ledger) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		var ok bool
		if l.with(func() { ok = done() }); ok {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

func (l *ledger) release() {
	l.with(func() {
		for _, settle := range l.held {
			settle()
		}
		l.held, l.holding = nil, false
	})
}

func serve(t testing.TB, l *ledger, opts netio.Options) *netio.Server {
	opts.Addr, opts.Service, opts.Streams, opts.Log = "127.0.0.1:0", l, l, slog.New(slog.DiscardHandler)
	server, err := netio.Listen(opts)
	must(t, err)
	t.Cleanup(func() {
		l.release()
		must(t, server.Shutdown(context.Background()))
	})
	return server
}

func dial(t testing.TB, addr net.Addr, opts client.Options) (context.Context, *client.Client) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c, err := client.Dial(ctx, addr.String(), opts)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return ctx, c
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// relay keeps one address while the server behind it changes, and can break connections.
type relay struct {
	net.Listener
	mu     sync.Mutex
	target net.Addr // if nil, connections are closed at once
	fronts []net.Conn
	backs  []net.Conn
	muted  int // connections before this one are not closed when their server's side is
}

func newRelay(t *testing.T, target net.Addr) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{Listener: listener, target: target}
	t.Cleanup(func() {
		_ = r.Close()
		r.point(nil)
		r.cut()
	})
	go func() {
		for {
			front, err := r.Accept()
			if err != nil {
				return
			}
			r.join(front)
		}
	}()
	return r
}

func (r *relay) join(front net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var back net.Conn
	if r.target != nil {
		back, _ = net.Dial("tcp", r.target.String())
	}
	if back == nil {
		_ = front.Close()
		return
	}
	number := len(r.fronts)
	r.fronts, r.backs = append(r.fronts, front), append(r.backs, back)
	go func() {
		_, _ = io.Copy(back, front)
		_ = back.Close()
	}()
	go func() {
		_, _ = io.Copy(front, back)
		r.mu.Lock()
		defer r.mu.Unlock()
		if number >= r.muted {
			_ = front.Close()
		}
	}()
}

func (r *relay) point(target net.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = target
}

func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.fronts {
		_, _ = r.fronts[i].Close(), r.backs[i].Close()
	}
}

// mute makes the open connections fall silent, as when a server's machine dies.
func (r *relay) mute() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.muted = len(r.backs)
	for _, back := range r.backs {
		_ = back.Close()
	}
}
