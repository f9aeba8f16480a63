// Package engine is the commit protocol: it applies events and requests to players' records, so that each counts
// once however many nodes share the store.
//
// An event is checked and queued in intake.go, and waits in its player's lane (package lanes). protocol.go loads
// and commits a batch of players. For each of them rules.go runs the state machines (package hfsm), and
// write.go turns the result into a write. A request takes the same way from request.go.
//
// The subpackages hold what runs beside the protocol.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/engine/costs"
	"github.com/questd/questd/engine/teams"
	"github.com/questd/questd/engine/timers"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/lanes"
)

// Store is what the commit protocol and its background work need of a store.
type Store interface {
	store.Players
	timers.Store
	teams.Store
	Sums(ctx context.Context, names []string) ([]int64, error)
	Info() store.Info
	Pending(ctx context.Context, player string) ([]store.Grant, error)
	CountPending(ctx context.Context, player string) (int, error)
	Ack(ctx context.Context, player string, ids []string) (int, error)
	IDs(ctx context.Context, player string, nowMs int64) ([]store.ID, error)
}

// Catalogs hands out the live catalog and its predecessors.
type Catalogs interface {
	// Live is never nil: before the first publish it is empty, at version 0.
	Live() *index.Index
	// Cached returns an old version if it is in memory, and never blocks. Version loads one.
	Cached(version int64) *def.Catalog
	Version(ctx context.Context, version int64) (*def.Catalog, error)
	// Refresh catches up with the store.
	Refresh(ctx context.Context) error
	def.Lists
}

// Sources reads remote values. It is called off the lanes, concurrently.
type Sources interface {
	// Values answers by attribute name. One that could not be read is absent.
	Values(ctx context.Context, player string, attrs []*def.Attr) map[string]int64
}

// ColdTier brings back players who were moved out of the store. It is called off the lanes, concurrently.
type ColdTier interface {
	// Thaw makes the next read find the player, or find that there is none. `active` restarts the idle span.
	Thaw(ctx context.Context, player string, active bool) error
	// Peek completes a Cold read of all fields, and thaws nobody.
	Peek(ctx context.Context, read *store.Read)
	timers.ColdTier
}

// Options configure an Engine. Store and Catalogs are required.
type Options struct {
	Store    Store
	Catalogs Catalogs
	Sources  Sources
	Cold     ColdTier
	Profiles Profiles
	Traces   Traces
	// Tiers are reached by an export and an erase.
	Tiers    []call.Tier
	Observer call.Observer
	Switches *switches.Board
	Metrics  *capture.Metrics
	Log      *slog.Logger
	// Share lists the partitions whose team outbox this engine drains; nil means all.
	Share func() []int
	// Now is the clock that quests run on. Waits and timeouts always use the real one.
	Now func() time.Time
	// Yield, if set, is called before and after a parked player's fetch. A simulation orders players by it.
	Yield func(player string)

	Lanes      int
	CacheBytes int // of players' records, over all lanes
	QueueDepth int // pushes per lane
	TimerRate  int // players settled per second
	MaxPending int // grants per player
	// Messages, if set, says whether messages are put in the store's message outbox now, for a consumer to drain.
	Messages func() bool
	// History sends each transition, grant and message to the store's history outbox.
	History bool
}

const (
	defaultQueueDepth = 16_384
	defaultTimerRate  = 20_000
	defaultCacheBytes = 256 << 20
	defaultMaxPending = 10_000

	// storeTimeout bounds one round trip, so that a store that is down is reported within 5 s.
	storeTimeout = 2 * time.Second
	stuckAfter   = 15 * time.Second
	// maxOffLane bounds the requests that are served off the lanes at one time.
	maxOffLane = 1024
)

// Engine runs inputs through the commit protocol. Any number of engines may share a store.
type Engine struct {
	opts       Options
	info       store.Info
	name       string // unique among all engines, ever
	born       time.Time
	pool       *lanes.Pool[*input, turnState]
	offLane    chan struct{} // holds one item for each request that is being served off the lanes
	lobbies    *call.Room
	views      preparedViews
	lobbyNotes *lobbyNotes
	cacheBytes []atomic.Int64 // in use, by lane

	timers  *timers.Scheduler
	teams   *teams.Carrier
	tracer  tracer
	costs   *costs.Book
	metrics metrics

	closing   atomic.Bool
	abandoned atomic.Bool // Close has run out of time
}

// New starts an engine's lanes. Run does its background work.
func New(opts Options) *Engine {
	info := opts.Store.Info()
	opts.Lanes = min(cmp.Or(opts.Lanes, 2*runtime.GOMAXPROCS(0)), info.Partitions)
	opts.QueueDepth = cmp.Or(opts.QueueDepth, defaultQueueDepth)
	opts.CacheBytes = cmp.Or(opts.CacheBytes, defaultCacheBytes)
	opts.TimerRate = cmp.Or(opts.TimerRate, defaultTimerRate)
	opts.MaxPending = cmp.Or(opts.MaxPending, defaultMaxPending)
	opts.Log = cmp.Or(opts.Log, slog.Default())
	if opts.Metrics == nil {
		opts.Metrics = capture.New()
	}
	if opts.Switches == nil {
		opts.Switches = switches.New(opts.Store, opts.Metrics)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Traces == nil {
		opts.Traces = noTraces{}
	}
	e := &Engine{
		opts: opts, info: info, name: rand.Text()[:12], born: time.Now(),
		offLane:    make(chan struct{}, maxOffLane),
		cacheBytes: make([]atomic.Int64, opts.Lanes),
		lobbies:    call.NewRoom(lobbyRoomBytes),
		lobbyNotes: newLobbyNotes(),
		costs:      costs.NewBook(opts.Metrics),
		metrics:    newMetrics(opts.Metrics),
	}
	e.tracer = tracer{e}
	e.timers = timers.New(timers.Options{
		Store: opts.Store, Partitions: info.Partitions, Cold: opts.Cold,
		Catalog: func() *def.Catalog { return opts.Catalogs.Live().Catalog() },
		Settle:  e.settle, Rate: opts.TimerRate, Owner: e.name, Now: opts.Now, Log: opts.Log, Fired: e.metrics.timers,
	})
	e.teams = teams.New(teams.Options{
		Store: opts.Store, Partitions: info.Partitions, Share: opts.Share,
		Now: opts.Now, Log: opts.Log, Damaged: e.metrics.corrupt,
	})
	sizes := lanes.Options{Lanes: opts.Lanes, Depth: opts.QueueDepth, Stuck: stuckAfter, Log: opts.Log}
	lane := -1
	e.pool = lanes.New(sizes, func() func([]*turn) {
		lane++
		return newWorker(e, lane).serve
	})
	addQueueGauges(e)
	return e
}

// Healthy returns why the engine should not be sent work, or nil.
func (e *Engine) Healthy() error {
	if e.closing.Load() {
		return lanes.ErrClosed
	}
	stuck := e.pool.Stuck()
	if stuck > 0 {
		return fmt.Errorf("%d lanes are stuck", stuck)
	}
	return nil
}

// Close refuses further input and finishes what is queued. If ctx ends first, the rest is refused or dropped.
func (e *Engine) Close(ctx context.Context) error {
	e.closing.Store(true)
	if err := e.pool.Close(ctx); err != nil {
		e.abandoned.Store(true)
		return errors.Join(fmt.Errorf("%d inputs were still queued", e.pool.Depth()), err)
	}
	for range maxOffLane { // takes every place, so none is in use
		e.offLane <- struct{}{}
	}
	for range maxOffLane {
		<-e.offLane
	}
	return nil
}

func (e *Engine) nowMs() int64 { return e.opts.Now().UnixMilli() }

// uptime is the real clock, cheap to read and to keep.
func (e *Engine) uptime() time.Duration { return time.Since(e.born) }

func (e *Engine) partition(player string) int { return store.PartitionOf(player, e.info.Partitions) }

func storeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), storeTimeout)
}
