// Package timers settles players who send nothing: it has their quests play the deadlines that have passed.
// That happens when a player's timer is due, and to every player after a publish that may have moved deadlines.
package timers

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

const (
	// hold is how long a timer that was taken stays away. If its node dies, it fires again after that.
	hold = 20 * time.Second
	// chunk is how many players are queued together: enough to batch, too few to delay live traffic.
	chunk = 32
	// maxQueued bounds the players who wait in the lanes for one round.
	maxQueued   = 8 * chunk
	takeTimeout = 2 * time.Second
)

// Store holds the timers, the players, and the place of the walk after a publish.
type Store interface {
	store.Timers
	store.Walker
	store.Docs
}

// ColdTier holds the players who were moved out of the store.
type ColdTier interface {
	// WalkSunk pages as store.Walker does, through those who are in the cold tier and those who have come back.
	WalkSunk(ctx context.Context, partition int, cursor string, limit int) (sunk, back []string, next string, err error)
	// SinkAgain sends back those who have not been active since then.
	SinkAgain(ctx context.Context, players []string, since time.Time) error
}

// Options configure a Scheduler. Only Cold may be nil.
type Options struct {
	Store      Store
	Partitions int
	Cold       ColdTier
	Catalog    func() *def.Catalog // the live one
	// Settle queues a player, and calls done once. timerFired says that the commit must set the timer again.
	Settle func(player string, timerFired bool, done func(call.Answer))
	Rate   int    // players a second
	Owner  string // unique among nodes
	Now    func() time.Time
	Log    *slog.Logger
	Fired  prometheus.Counter
}

// A Scheduler does its work in rounds. Each round reports whether it found any.
type Scheduler struct {
	Options
	limiter *rate.Limiter
	hold    time.Duration
	rearmed *atomic.Int64 // the catalog version whose walk is known to be done
	behind  *playerSet
}

// New starts nothing: the caller runs the rounds.
func New(opts Options) *Scheduler {
	return &Scheduler{
		Options: opts,
		limiter: rate.NewLimiter(rate.Limit(opts.Rate), 2*chunk),
		hold:    hold,
		rearmed: new(atomic.Int64),
		behind:  &playerSet{players: map[string]struct{}{}},
	}
}

// Unpaced returns the same scheduler for a virtual clock: with no limit on its rate, and no hold on timers.
func (s *Scheduler) Unpaced() *Scheduler {
	unpaced := *s
	unpaced.limiter = rate.NewLimiter(rate.Inf, 0)
	unpaced.hold = 0
	return &unpaced
}

// Fire settles players whose timers are due. One who fails needs no more care: the timer comes back.
func (s *Scheduler) Fire(ctx context.Context) (bool, error) {
	taking, cancel := context.WithTimeout(ctx, takeTimeout)
	defer cancel()
	// About a second's worth, so that none waits here for as long as its hold.
	perPartition := min(max(s.Rate/s.Partitions, 1), 1000)
	players, err := s.Store.TakeDue(taking, s.Now().UnixMilli(), s.hold, perPartition)
	missed, _ := s.settle(ctx, players, true)
	settled := len(players) - len(missed)
	s.Fired.Add(float64(settled))
	return settled > 0, err
}

// settle settles players at the limiter's rate. It returns those for whom that failed, and one of the causes.
func (s *Scheduler) settle(ctx context.Context, players []string, timerFired bool) (missed []string, cause error) {
	type result struct {
		player  string
		refusal *fault.Error
	}
	results := make(chan result, len(players))
	sent, answered := 0, 0
	awaitAnswers := func(count int) {
		for ; answered < count; answered++ {
			r := <-results
			if r.refusal != nil {
				missed = append(missed, r.player)
				cause = r.refusal
			}
		}
	}
	for _, player := range players {
		if sent%chunk == 0 && s.limiter.WaitN(ctx, min(chunk, len(players)-sent)) != nil {
			break
		}
		awaitAnswers(sent - maxQueued)
		sent++
		s.Settle(player, timerFired, func(a call.Answer) { results <- result{player, a.Err} })
	}
	awaitAnswers(sent)
	return append(missed, players[sent:]...), cmp.Or(cause, ctx.Err())
}
