package netio

import (
	"context"
	"errors"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/fault"
)

func (r *rig) awaitSessions(count int) {
	r.t.Helper()
	until(r.t, "the number of sessions", func() bool { return len(r.snapshot()) == count })
}

func TestTimeouts(t *testing.T) {
	each(t, func(_ *Options, l *limits) { l.linger = 0 }, func(_ *testing.T, r *rig) {
		later := func(d time.Duration) {
			for _, s := range r.snapshot() {
				s.expire(time.Now().Add(d))
			}
		}
		idle, half, mute := r.greet(), r.greet(), r.connect()
		mute.send(helloFrame[:3])
		half.send(append(frame(wire.Ping, 1, ""), frame(wire.Ping, 2, "rest")[:12]...))
		half.expect(wire.Answer, 1)
		r.awaitSessions(3)
		until(r.t, "both deadlines, and no write", func() bool {
			set := 0
			for _, s := range r.snapshot() {
				s.mu.Lock()
				if !s.inputDue.IsZero() {
					set++
				}
				if s.writing {
					set = -3
				}
				s.mu.Unlock()
			}
			return set == 2
		})
		later(0)
		r.awaitSessions(3)
		for _, s := range r.snapshot() {
			s.mu.Lock()
			if !s.inputDue.IsZero() {
				s.inputDue = s.inputDue.Add(-max(r.limits.handshake, r.limits.frame))
			}
			s.mu.Unlock()
		}
		mute.expectFault(wire.Fatal, 0, wire.Timeout)
		half.expectFault(wire.Fatal, 0, wire.Timeout)
		r.awaitSessions(1) // though neither client has closed
		later(time.Hour)
		idle.ping()
	})
}

func TestSlowReaderIsClosed(t *testing.T) {
	for name, tune := range map[string]func(*Options, *limits){
		"backlog": func(_ *Options, l *limits) { l.maxBacklog, l.farewell = 1<<20, 0 },
		"total":   func(_ *Options, l *limits) { l.totalBacklog, l.farewell = 2<<20, 0 },
		"stall": func(_ *Options, l *limits) {
			l.maxBacklog, l.totalBacklog, l.write = 1<<30, 1<<30, 300*time.Millisecond
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, tune, func(t *testing.T, r *rig) {
				slow, bystander := r.greet(), r.greet()
				slow.send(frame(wire.Subscribe, 1, "a"))
				slow.expect(wire.Answer, 1)
				notice := make([]byte, 128<<10)
				until(t, "the close", func() bool {
					if r.backlog.Load() > 8<<20 {
						notice = nil // enough: only the stall can end it now
					}
					return !r.service.notify("a", notice)
				})
				if name != "stall" && notice == nil {
					t.Error("the backlog passed its limit")
				}
				bystander.ping()
			})
		})
	}
}

func TestConnectionLimit(t *testing.T) {
	each(t, func(o *Options, _ *limits) { o.MaxConns = 1 }, func(_ *testing.T, r *rig) {
		first, second := r.greet(), r.connect()
		second.send(helloFrame)
		second.expectFault(wire.Fatal, 0, wire.TooManyConnections)
		first.ping()
		_, _ = first.Close(), second.Close()
		r.awaitSessions(0)
		r.greet().ping()
	})
}

func TestClientsThatVanishLeaveNothing(t *testing.T) {
	each(t, nil, func(_ *testing.T, r *rig) {
		for i := range 50 {
			p := r.connect()
			if i%2 == 0 {
				p.send(helloFrame, push(0, 1, "a/park"))
			}
			_ = p.Close()
		}
		last := r.greet()
		r.awaitSessions(1)
		r.service.release()
		last.ping()
	})
}

func TestShutdownDeliversTheAnswersOwed(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		p, idle := r.greet(), r.greet()
		p.send(push(0, 1, "a/park/1"))
		p.ping()
		stopped := make(chan error)
		go func() { stopped <- r.Shutdown(t.Context()) }()

		idle.expectFault(wire.GoAway, 0, fault.Unavailable)
		idle.expectEnd()
		p.expectFault(wire.GoAway, 0, fault.Unavailable)
		p.send(push(0, 2, "a/win/2"))
		p.expectFault(wire.Error, 2, fault.Unavailable)
		if _, err := r.listener.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("still listening: %v", err)
		}
		r.service.release()
		p.expectOutcomes(1, "applied")
		p.expectEnd()
		_, _ = p.Close(), idle.Close()
		if err := <-stopped; err != nil || r.service.ids() != "1" {
			t.Errorf("queued %q, and ended with %v", r.service.ids(), err)
		}
	})
}

func TestShutdownKeepsItsDeadline(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		p := r.greet()
		p.send(push(0, 1, "a/park"))
		p.ping()
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := r.Shutdown(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		r.awaitSessions(0)
	})
}

func TestIdleConnectionsHoldNoGoroutine(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("no reactors on this system")
	}
	r := start(t, "reactor", nil)
	r.greet()
	before := runtime.NumGoroutine()
	for range 200 {
		r.greet().ping()
	}
	until(t, "the goroutines to end", func() bool { return runtime.NumGoroutine() <= before })
}
