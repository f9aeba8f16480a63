package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
)

const (
	timerPoll = 250 * time.Millisecond
	teamPoll  = time.Second
	rearmPoll = time.Second
	// roundGap keeps work that never runs out, such as a huge carry, from spinning.
	roundGap = 10 * time.Millisecond
	// timerHold is how long a taken timer stays away. If its node dies, it fires again after that.
	timerHold = 20 * time.Second
	// settleChunk is how many players are settled together: enough to batch, too few to delay live traffic.
	settleChunk = 32
)

// Run fires timers, carries contributions to their teams, and re-arms timers after a publish, until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	limiter := rate.NewLimiter(rate.Limit(e.opts.TimerRate), 2*settleChunk)
	var running sync.WaitGroup
	running.Go(func() {
		e.repeat(ctx, "timers", timerPoll, nil, func() (bool, error) { return e.fireTimers(ctx, timerHold, limiter) })
	})
	running.Go(func() {
		e.repeat(ctx, "team contributions", teamPoll, e.teams.added, func() (bool, error) { return e.carryShares(ctx) })
	})
	running.Go(func() {
		e.repeat(ctx, "re-arming", rearmPoll, nil, func() (bool, error) { return e.rearm(ctx, limiter) })
	})
	running.Go(func() {
		record := func() (bool, error) { return e.recordShown(ctx, limiter), nil }
		e.repeat(ctx, "recording what was shown", unrecordedPoll, nil, record)
	})
	running.Go(func() { rescue.Keep(ctx, "traces", e.followTraces) })
	running.Wait()
}

// CatchUp does Run's work at once, until none is left or none can go on. It is for a virtual clock.
func (e *Engine) CatchUp(ctx context.Context) error {
	const maxRounds = 10_000
	unlimited := rate.NewLimiter(rate.Inf, 0)
	for range maxRounds {
		var carried bool
		err := e.inRound(ctx, func() (err error) {
			carried, err = e.sweepShares(ctx)
			return err
		})
		if err != nil {
			return err
		}
		rearmed, err := e.rearm(ctx, unlimited)
		if err != nil {
			return err
		}
		fired, err := e.fireTimers(ctx, 0, unlimited)
		if err != nil || !carried && !rearmed && !fired {
			return err
		}
	}
	return errors.New("timers keep coming due with no time passing")
}

// repeat calls round until ctx ends: at once while it finds work, else after `idle` or a wake.
func (e *Engine) repeat(ctx context.Context, what string, idle time.Duration, wake <-chan struct{}, round func() (bool, error)) {
	complain := rate.Sometimes{Interval: time.Minute}
	for {
		var worked bool
		err := rescue.Try(what, func() (err error) {
			worked, err = round()
			return err
		})
		if err != nil && ctx.Err() == nil {
			complain.Do(func() { e.opts.Log.Warn("background work failed and will be tried again", "work", what, "cause", err) })
		}
		if worked && err == nil {
			idleFor(ctx, roundGap, nil)
		} else if idleFor(ctx, roundGap, nil) {
			idleFor(ctx, idle, wake)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

func idleFor(ctx context.Context, span time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-wake:
	case <-time.After(span):
	}
	return true
}

// fireTimers settles players who are due, and reports whether it settled any.
// One that fails needs no more care: its timer comes back.
func (e *Engine) fireTimers(ctx context.Context, hold time.Duration, limiter *rate.Limiter) (bool, error) {
	taking, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// About a second's worth, so that none waits here for as long as its hold.
	players, err := e.opts.Store.TakeDue(taking, e.nowMs(), hold, min(max(e.opts.TimerRate/e.info.Partitions, 1), 1000))
	missed, _ := e.settle(ctx, players, true, limiter)
	settled := len(players) - len(missed)
	e.probes.timers.Add(float64(settled))
	return settled > 0, err
}

// settle runs call.Settle for each player, at the limiter's rate. It returns those for whom that did not work,
// and why it did not for one of them.
func (e *Engine) settle(
	ctx context.Context, players []string, timer bool, limiter *rate.Limiter,
) (missed []string, cause error) {
	type result struct {
		player  string
		refusal *fault.Error
	}
	results := make(chan result, len(players))
	sent, heard := 0, 0
	hear := func(until int) {
		for ; heard < until; heard++ {
			r := <-results
			if r.refusal != nil {
				missed, cause = append(missed, r.player), r.refusal
			}
		}
	}
	for _, player := range players {
		if sent%settleChunk == 0 && limiter.WaitN(ctx, min(settleChunk, len(players)-sent)) != nil {
			break
		}
		hear(sent - 8*settleChunk)
		sent++
		done := func(answer call.Answer) { results <- result{player, answer.Err} }
		if refusal := e.submit(&call.Request{Op: call.Settle, Player: player}, done, timer); refusal != nil {
			done(call.Answer{Err: refusal})
		}
	}
	hear(sent)
	return append(missed, players[sent:]...), cmp.Or(cause, ctx.Err())
}
