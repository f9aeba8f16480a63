package bench

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/testenv"
)

// These measure what a large piece of other work does to live events. Run each with -benchtime 1x.

const liveRate = 2000 // events a second

// game is an engine on Redis, with a clock that can be put forward.
type game struct {
	*engine.Engine
	b        *testing.B
	store    store.Store
	catalogs *registry.Registry
	ahead    atomic.Int64
}

func newGame(b *testing.B, text []byte) *game {
	g, log := &game{b: b}, slog.New(slog.DiscardHandler)
	var err error
	options := redisstore.Options{URL: testenv.Redis(b, "--appendonly", "no").URL, Log: log}
	options.Durability.AllowLoss = true
	if g.store, err = redisstore.Open(b.Context(), options); err != nil {
		b.Fatal(err)
	}
	if g.catalogs, err = registry.Open(b.Context(), registry.Options{Docs: g.store, Log: log}); err != nil {
		b.Fatal(err)
	}
	g.publish(text)
	g.Engine = engine.New(engine.Options{Store: g.store, Catalogs: g.catalogs, Log: log, Now: g.now})
	var running sync.WaitGroup
	running.Go(func() { g.Run(b.Context()) })
	b.Cleanup(func() {
		running.Wait()
		if err := g.Close(context.Background()); err != nil {
			b.Error(err)
		}
	})
	return g
}

func (g *game) now() time.Time { return time.Now().Add(time.Duration(g.ahead.Load())) }

func (g *game) publish(text []byte) {
	if _, err := g.catalogs.Publish(g.b.Context(), registry.Publish{Files: []catalog.File{{Name: "game.yaml", Data: text}}}); err != nil {
		g.b.Fatal(err)
	}
}

type onSettled func(call.Outcome, *fault.Error)

func (f onSettled) Settled(_ int, outcome call.Outcome, err *fault.Error) { f(outcome, err) }

func (g *game) push(player, attr string, done func()) {
	heard := onSettled(func(outcome call.Outcome, err *fault.Error) {
		if done(); outcome != call.Applied {
			g.b.Errorf("an event was not applied: %v", err)
		}
	})
	if outcome, err := g.Push(&event.Event{Player: player, Attr: attr}, heard, 0); outcome != call.Queued {
		heard(outcome, err)
	}
}

// live sends events at a fixed rate while work runs, and reports their latency from when each was due.
func (g *game) live(name, attr string, work func()) {
	var (
		over      atomic.Bool
		open      sync.WaitGroup
		mu        sync.Mutex
		latencies []time.Duration
	)
	began := time.Now()
	open.Go(func() {
		for due := began; !over.Load(); due = due.Add(time.Second / liveRate) {
			time.Sleep(time.Until(due))
			open.Add(1)
			g.push("live-"+strconv.Itoa(rand.N(10_000)), attr, func() {
				mu.Lock()
				defer mu.Unlock()
				latencies = append(latencies, time.Since(due))
				open.Done()
			})
		}
	})
	work()
	over.Store(true)
	open.Wait()
	slices.Sort(latencies)
	g.b.ReportMetric(time.Since(began).Seconds(), name+"-s")
	for label, rank := range map[string]int{"p50": len(latencies) / 2, "p99": len(latencies) * 99 / 100, "max": len(latencies) - 1} {
		g.b.ReportMetric(float64(latencies[rank].Microseconds())/1000, name+"-"+label+"-ms")
	}
}

func calm() { time.Sleep(10 * time.Second) }

func BenchmarkAMillionPlayersDueAtMidnight(b *testing.B) {
	const players = 1_000_000
	g := newGame(b, []byte(`{attributes: {login: {}, step: {}}, quests: [
		{id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {do: [{grant: gold}]}}]},
		{id: 2, tasks: [{id: 1, complete: {when: {count: step, at_least: 1000000}}}]}]}`))
	g.ahead.Store(int64(time.Until(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC))))
	window := make(chan struct{}, 8192)
	for player := range players {
		window <- struct{}{}
		g.push(strconv.Itoa(player), "login", func() { <-window })
	}
	g.live("calm", "step", calm)
	g.live("midnight", "step", func() {
		g.ahead.Add(int64(12*time.Hour + time.Minute))
		for owed := int64(0); owed < players; time.Sleep(time.Second) {
			backlog, err := g.store.Backlog(b.Context(), g.now().UnixMilli())
			if err != nil || backlog.Timers == 0 && backlog.PlayersOwed < players {
				b.Fatalf("%d players were paid, and %d timers are left: %v", backlog.PlayersOwed, backlog.Timers, err)
			}
			owed = backlog.PlayersOwed
		}
	})
}

func BenchmarkPublishingTenThousandQuests(b *testing.B) {
	const quests, publishes = 10_000, 5
	g := newGame(b, catalogText(quests, 1))
	g.live("calm", "a1", calm)
	g.live("publishes", "a1", func() {
		for more := range publishes {
			g.publish(catalogText(quests+1+more, 1))
		}
	})
	if live := len(g.catalogs.Live().Catalog().Quests); live != quests+publishes {
		b.Errorf("%d quests are live", live)
	}
}
