package overview

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	backlogPoll = 5 * time.Second
	// restFactor stretches the poll where counting is slow, so that it takes at most 2% of the time.
	restFactor  = 50
	pollTimeout = 10 * time.Second
	// owedPerPoll is how many players' grants one poll looks at for the oldest.
	owedPerPoll = 16
)

// Store is what a Backlog needs of the store.
type Store interface {
	Info() store.Info
	Backlog(ctx context.Context, nowMs int64) (store.Backlog, error)
	ReadOutbox(ctx context.Context, outbox store.Outbox, partitions []int, perPartition int) ([]store.Entry, error)
	Pending(ctx context.Context, player string) ([]store.Grant, error)
	ListOwed(ctx context.Context, cursor string, limit int) (owed []store.Owed, next string, err error)
}

// Backlog polls the store for the work that waits in it, so that a scrape never waits for the store.
type Backlog struct {
	store Store
	now   func() time.Time // game time, by which timers and grants are due
	probe *capture.Downstream
	last  atomic.Pointer[backlog]

	heads      [store.OutboxCount]map[int]head // by partition
	owedCursor string
	oldestOwed string
}

type backlog struct {
	store.Backlog
	up        bool
	timerAge  time.Duration
	grantAge  time.Duration
	outboxAge [store.OutboxCount]time.Duration
}

// head is the first entry of an outbox. Entries carry no time, so its age counts from when a poll first saw it.
type head struct {
	seq  int64
	seen time.Time
}

// NewBacklog adds the gauges. Run fills them.
func NewBacklog(s Store, now func() time.Time, m *capture.Metrics) *Backlog {
	b := &Backlog{store: s, now: now, probe: m.Downstream("store")}
	b.last.Store(&backlog{up: true})
	last := b.last.Load
	m.Gauge("store_up", "1 if the store answered this node's last poll.", func() float64 {
		if last().up {
			return 1
		}
		return 0
	})
	m.Gauge("players", "Players in the store, without those who have been sunk.",
		func() float64 { return float64(last().Players) })
	m.Gauge("timers_armed", "Players who have a timer.", func() float64 { return float64(last().Timers) })
	m.Queue("timers", func() int64 { return last().TimersDue }, func() time.Duration { return last().timerAge })
	m.Queue("owed", func() int64 { return last().PlayersOwed }, func() time.Duration { return last().grantAge })
	m.Gauge("players_with_messages", "Players whose messages the game has not taken yet.",
		func() float64 { return float64(last().PlayersMailed) })
	for _, outbox := range []store.Outbox{store.HistoryOutbox, store.TeamOutbox, store.MessageOutbox} {
		m.Queue("outbox:"+outbox.String(),
			func() int64 { return last().Outbox[outbox] }, func() time.Duration { return last().outboxAge[outbox] })
	}
	return b
}

// Run polls until ctx ends. While the store is down the last numbers stand.
func (b *Backlog) Run(ctx context.Context) {
	for {
		start, rest := time.Now(), backlogPoll
		if b.poll(ctx, b.now()) {
			rest = min(max(rest, restFactor*time.Since(start)), time.Minute)
		}
		if !span.Sleep(ctx, rest) {
			return
		}
	}
}

func (b *Backlog) poll(ctx context.Context, now time.Time) (answered bool) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	next, start := *b.last.Load(), time.Now()
	counts, err := b.store.Backlog(ctx, now.UnixMilli())
	b.probe.Observe(time.Since(start), err)
	next.up = err == nil
	if next.up {
		next.Backlog, next.timerAge = counts, 0
		if counts.OldestTimerMs != 0 {
			next.timerAge = now.Sub(time.UnixMilli(counts.OldestTimerMs))
		}
		for outbox := range store.OutboxCount {
			next.outboxAge[outbox] = b.headAge(ctx, outbox, counts.Outbox[outbox], now)
		}
		next.grantAge = 0
		if counts.PlayersOwed > 0 {
			next.grantAge = b.grantAge(ctx, now)
		}
	}
	b.last.Store(&next)
	return next.up
}

func (b *Backlog) headAge(ctx context.Context, outbox store.Outbox, depth int64, now time.Time) (age time.Duration) {
	if depth == 0 {
		b.heads[outbox] = nil
		return 0
	}
	partitions := store.AllPartitions(b.store.Info().Partitions)
	entries, _ := b.store.ReadOutbox(ctx, outbox, partitions, 1) // the partitions that answered will do
	heads := make(map[int]head, len(entries))
	for _, entry := range entries {
		h, known := b.heads[outbox][entry.Partition]
		if !known || h.seq != entry.Seq {
			h = head{entry.Seq, now}
		}
		heads[entry.Partition], age = h, max(age, now.Sub(h.seen))
	}
	b.heads[outbox] = heads
	return age
}

// grantAge goes round those who are owed, a page at each poll, and stays with the one who has waited longest.
func (b *Backlog) grantAge(ctx context.Context, now time.Time) (age time.Duration) {
	page, next, _ := b.store.ListOwed(ctx, b.owedCursor, owedPerPoll) // after an error the round begins again
	b.owedCursor, page = next, page[:min(len(page), 2*owedPerPoll)]
	if b.oldestOwed != "" {
		page = append(page, store.Owed{Player: b.oldestOwed})
	}
	for _, owed := range page {
		var oldest struct{ Time time.Time }
		grants, err := b.store.Pending(ctx, owed.Player)
		if err == nil && len(grants) > 0 && json.Unmarshal(grants[0].JSON, &oldest) == nil && now.Sub(oldest.Time) > age {
			age, b.oldestOwed = now.Sub(oldest.Time), owed.Player
		}
	}
	return age
}
