package faultsim

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

const fleetSize = 3

type node struct {
	*engine.Engine
	number      int
	catalogs    *registry.Registry
	switches    *switches.Board
	cold        *coldsink.Tier // nil on the embedded store
	skew        time.Duration
	pausedUntil time.Time
	dead        bool
	working     atomic.Bool // on a chore
}

// world lets one thing happen at a time, and waits until every goroutine has come to rest after it.
// It lives in a synctest bubble, so engines' timeouts and backoffs run on the virtual clock too.
type world struct {
	t      *testing.T
	store  backend
	random *rand.Rand
	// outside runs a function beyond the bubble, where the real servers' clients live.
	outside func(func())
	locks   lockClock
	heard   bool // the reply of the call in hand will reach its caller

	nodes   []*node
	born    int
	jump    atomic.Int64 // from the bubble's clock to the game's
	stormy  bool         // faults are on
	trace   []string
	tallies map[string]int

	mu       sync.Mutex // guards what engines' goroutines write
	messages []*message
	chores   sync.WaitGroup
}

func (w *world) note(kind, format string, args ...any) {
	w.tallies[kind]++
	w.trace = append(w.trace, kind+": "+fmt.Sprintf(format, args...))
}

func (w *world) post(m *message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.from.dead {
		m.reply <- m.fail
		return
	}
	w.messages = append(w.messages, m)
}

func (w *world) jumpTo(moment time.Time) { w.jump.Store(int64(time.Until(moment))) }

// rest waits until nothing more happens without the world's doing.
func (w *world) rest(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// await runs f, which may call the store, while the world goes on.
func (w *world) await(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	w.until(func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	})
}

func (w *world) until(done func() bool) {
	const patience = 10 * time.Minute // within the window of event ids
	began := time.Now()
	for w.rest(time.Millisecond); !done(); w.deliver() {
		if time.Since(began) > patience {
			w.t.Fatalf("the fleet does not come to rest; it last did %q", w.trace[len(w.trace)-10:])
		}
	}
}

func (w *world) startNode() *node {
	w.born++
	n := &node{number: w.born, skew: time.Duration(w.random.IntN(8000)-4000) * time.Millisecond}
	l, metrics, stormy := link{w, n}, capture.New(), w.stormy
	now := func() time.Time {
		time.Sleep(time.Nanosecond) // lets a lane take one input before the next is offered
		return time.Now().Add(time.Duration(w.jump.Load()) + n.skew)
	}
	n.switches, w.stormy = switches.New(l, metrics), false
	options := engine.Options{Store: l, Switches: n.switches, Metrics: metrics, Log: quiet, Lanes: 2, Now: now}
	if n.number%3 == 0 {
		options.CacheBytes = 4 << 10 // too small for all, so players come and go
	}
	// Each player leaves and rejoins its lane at a moment of its own, so that no batch depends on a race.
	options.Yield = func(player string) { time.Sleep(time.Duration(1+slices.Index(players, player)) * time.Microsecond) }
	w.await(func() {
		ctx := context.Background()
		n.catalogs = must(registry.Open(ctx, registry.Options{Docs: l, Log: quiet, Now: now}))
		must(n.switches.Set(ctx, "cold_sink", switches.On))
		if hot, sinkable := w.store.Store.(store.Sinkable); sinkable {
			n.cold = coldsink.New(ctx, coldsink.Options{
				Store: coldLink{link: l, hot: hot}, Archive: archiveLink{w.store.archive, l}, Switch: n.switches.ColdSink, Metrics: metrics, Log: quiet, Now: now,
			})
			options.Cold = n.cold
		}
	})
	w.stormy, options.Catalogs = stormy, n.catalogs
	n.Engine = engine.New(options)
	return n
}

// crash ends a node wherever it is. What it has sent may still arrive.
func (w *world) crash(n *node) {
	w.note("crash", "node %d", n.number)
	w.mu.Lock()
	n.dead = true
	for _, m := range w.messages {
		if m.from == n {
			w.giveUp(m)
		}
	}
	w.mu.Unlock()
	gone, cancel := context.WithCancel(context.Background())
	cancel()
	_ = n.Close(gone) // it fails if anything was queued, which is the point
}

func (w *world) pause(n *node) {
	w.note("pause", "node %d", n.number)
	n.pausedUntil = time.Now().Add(store.LockTTL + time.Second)
}

// giveUp tells the caller of a failure, and leaves the message on its way.
func (w *world) giveUp(m *message) {
	if m.reply != nil {
		m.reply <- m.fail
		m.reply = nil
	}
}

// chore starts something that a node does by itself, unless it is at one already.
func (w *world) chore(n *node, name string, do func(context.Context)) {
	if n.working.Swap(true) {
		return
	}
	w.note(name, "node %d", n.number)
	w.chores.Go(func() {
		do(context.Background())
		n.working.Store(false)
	})
	w.rest(time.Millisecond)
}

// deliver moves one message one step on, or lets time pass if none can move.
func (w *world) deliver() {
	w.mu.Lock()
	slices.SortStableFunc(w.messages, func(a, b *message) int {
		return cmp.Or(a.from.number-b.from.number, cmp.Compare(a.name, b.name))
	})
	ready := slices.DeleteFunc(slices.Clone(w.messages), func(m *message) bool { return time.Now().Before(m.from.pausedUntil) })
	w.mu.Unlock()
	if len(ready) == 0 {
		w.rest(50 * time.Millisecond)
		return
	}
	m, fate := ready[w.random.IntN(len(ready))], 100
	if w.stormy {
		fate = w.random.IntN(100)
	}
	over := true
	switch {
	case m.ran != nil:
		w.answer(m, m.ran)
	case fate < 2:
		w.note("lost call", "node %d, %s", m.from.number, m.name)
		w.giveUp(m)
	case fate < 5:
		w.note("lost reply", "node %d, %s", m.from.number, m.name)
		w.run(m, false)
		w.giveUp(m)
	case fate < 8:
		w.note("late call", "node %d, %s", m.from.number, m.name)
		w.giveUp(m)
		over = false
	case fate < 12:
		w.note("resend", "node %d, %s", m.from.number, m.name)
		w.run(m, false)
		over = false
	case fate < 16 && strings.HasPrefix(m.name, "commit"): // the worst moment: its locks expire under it
		w.pause(m.from)
		over = false
	case fate < 25:
		w.note("late reply", "node %d, %s", m.from.number, m.name)
		m.ran, over = w.run(m, m.reply != nil), false
	default:
		w.note("call", "node %d, %s", m.from.number, m.name)
		w.answer(m, w.run(m, m.reply != nil))
	}
	if over {
		w.mu.Lock()
		w.messages = slices.DeleteFunc(w.messages, func(other *message) bool { return other == m })
		w.mu.Unlock()
	}
	w.rest(time.Duration(1+w.random.IntN(10)) * time.Millisecond)
}

func (*world) answer(m *message, deliver func()) {
	if m.reply != nil {
		m.reply <- deliver
	}
}

func (w *world) run(m *message, heard bool) (deliver func()) {
	now := time.Now()
	w.heard = heard
	w.outside(func() {
		w.locks.advance(context.Background(), w.store, now)
		deliver = m.run(context.Background())
	})
	return deliver
}

func (w *world) commit(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	if w.heard {
		w.store.Commit(ctx, token, nowMs, writes)
	} else {
		w.store.commitUnheard(ctx, token, nowMs, writes)
	}
}

// drain goes on until the nodes have been silent for longer than any backoff or pause.
func (w *world) drain() {
	silentSince := time.Now()
	w.until(func() bool {
		if len(w.messages) > 0 {
			silentSince = time.Now()
		}
		return time.Since(silentSince) > 2*time.Second
	})
}
