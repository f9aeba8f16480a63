package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/engine/teams"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
)

// roundGap keeps work that never runs out from spinning.
const roundGap = 10 * time.Millisecond

// Run fires timers, carries contributions to their teams, and re-arms timers after a publish, until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, c := range []chore{
		{name: "timers", round: e.timers.Fire, poll: 250 * time.Millisecond},
		{name: "re-arming", round: e.timers.Rearm, poll: time.Second},
		{name: "recording what was shown", round: e.timers.SettleBehind, poll: time.Second},
		{name: "team contributions", round: e.teams.Carry, poll: teams.Poll, wake: e.teams.Woken()},
	} {
		running.Go(func() { c.repeat(ctx, e.opts.Log) })
	}
	running.Wait()
}

// CatchUp does Run's work at once, until none is left or none can go on. It is for a virtual clock.
func (e *Engine) CatchUp(ctx context.Context) error {
	const maxRounds = 10_000
	unpaced := e.timers.Unpaced()
	for range maxRounds {
		anyWorked := false
		for _, round := range []func(context.Context) (bool, error){e.teams.CarryAll, unpaced.Rearm, unpaced.Fire} {
			worked, err := round(ctx)
			if err != nil {
				return err
			}
			anyWorked = anyWorked || worked
		}
		if !anyWorked {
			return nil
		}
	}
	return errors.New("timers keep coming due with no time passing")
}

// A chore is background work that is done in rounds.
type chore struct {
	name  string
	round func(context.Context) (worked bool, err error)
	poll  time.Duration   // the wait after a round that found no work
	wake  <-chan struct{} // ends that wait
}

func (c chore) repeat(ctx context.Context, log *slog.Logger) {
	complain := rate.Sometimes{Interval: time.Minute}
	wait := func(span time.Duration, wake <-chan struct{}) {
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(span):
		}
	}
	for ctx.Err() == nil {
		var worked bool
		err := rescue.Try(c.name, func() (err error) {
			worked, err = c.round(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			complain.Do(func() {
				log.Warn("background work failed and will be tried again", "work", c.name, "cause", err)
			})
		}
		wait(roundGap, nil)
		if !worked || err != nil {
			wait(c.poll, c.wake)
		}
	}
}

// settle queues a timer's request; see timers.Options.
func (e *Engine) settle(player string, timerFired bool, done func(call.Answer)) {
	in := e.newRequest(&call.Request{Op: call.Settle, Player: player}, done)
	in.timerFired = timerFired
	if err := e.queueRequest(in); err != nil {
		done(call.Answer{Err: err})
	}
}
