package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store/jsondoc"
)

// A turn is one node's go at one page of a job's players. Its tally is stored together with the job's next place,
// or else the turn is lost and the page is gone over again. What a lost turn did is then made up from the marks that
// it left in players' records; see call.JobMark.

// maxLostTurns bounds the board. A lost turn's players are met again within a page or two.
const maxLostTurns = 100

// marks reports whether the job leaves a mark in each player whom it changes.
func (j *Job) marks() bool { return j.Quest != nil && !j.DryRun }

// changeJob changes the stored job and the runner's copy, unless another node has taken it over.
func (r *runner) changeJob(ctx context.Context, job *runningJob, change func(stored *runningJob) error) error {
	var changed runningJob
	err := r.changeBoard(ctx, func(b *board) error {
		stored := b.find(r.id)
		if stored == nil || stored.Turn != job.Turn {
			return errMoved
		}
		err := change(stored)
		changed = *stored
		return err
	})
	if err == nil {
		*job = changed
	}
	return err
}

// takeOver ends the turn of whoever ran the job last, before this runner's first.
func (r *runner) takeOver(ctx context.Context, job *runningJob) error {
	if r.turn != 0 {
		if r.turn != job.Turn {
			return errMoved
		}
		return nil
	}
	err := r.changeJob(ctx, job, func(stored *runningJob) error {
		if stored.Turn != 0 {
			stored.Lost = append(stored.Lost[max(len(stored.Lost)+1-maxLostTurns, 0):], stored.Turn)
		}
		stored.Turn++
		return nil
	})
	r.turn = job.Turn
	return err
}

// step does one page, and moves the job's place and tally on together.
func (r *runner) step(working, saving context.Context, job *runningJob, floor int64) error {
	players, next, percent, err := r.page(working, job)
	if err != nil {
		return err
	}
	if err := r.takeOver(saving, job); err != nil {
		return err
	}
	if r.limiter == nil {
		r.limiter = rate.NewLimiter(rate.Limit(job.PerSecond), max(job.PerSecond/20, 1))
	}
	mark := call.JobMark{Number: job.ID, Floor: floor, Turn: job.Turn, Lost: job.Lost}
	ahead := job.Ahead
	if !job.marks() && !job.DryRun && ahead == nil {
		if err := r.lookAhead(working, saving, job, players, mark); err != nil {
			return err
		}
	}
	tally := r.visit(working, saving, players, job.Operation, mark, r.limiter)
	whole := working.Err() == nil
	if ahead != nil && whole && tally.Refused+tally.Failed == 0 {
		tally = *ahead
	}

	err = r.changeJob(saving, job, func(stored *runningJob) error {
		if whole {
			stored.Place, stored.Percent, stored.Stalled, stored.Ahead = next, percent, "", nil
		} else if stored.State == Running || stored.marks() {
			return jsondoc.ErrNoChange // the page is gone over again, or recounted
		}
		stored.add(&tally)
		stored.Turn++
		if stored.Percent == 100 && stored.State == Running {
			stored.end(Done)
		}
		return nil
	})
	r.turn = job.Turn
	return err
}

// lookAhead stores what a page is about to do. That stands in for marks, which an erased player cannot carry.
func (r *runner) lookAhead(
	working, saving context.Context, job *runningJob, players []string, mark call.JobMark,
) error {
	trial := job.Operation
	trial.DryRun = true
	ahead := r.visit(working, saving, players, trial, mark, nil)
	if err := working.Err(); err != nil || ahead.Refused+ahead.Failed > 0 {
		return err
	}
	ahead.Examples = nil
	return r.changeJob(saving, job, func(stored *runningJob) error {
		stored.Ahead = &ahead
		return nil
	})
}

// recount adds to a cancelled job's totals what it did in the page that it had begun.
func (r *runner) recount(ctx context.Context, job *runningJob, floor int64) error {
	players, _, _, err := r.page(ctx, job)
	if errors.Is(err, errNoPlayers) {
		return nil // it has been recounted, and half filed
	}
	if err := cmp.Or(err, r.takeOver(ctx, job)); err != nil {
		return err
	}
	mark := call.JobMark{Number: job.ID, Floor: floor, Turn: job.Turn, Lost: job.Lost, CountOnly: true}
	tally := r.visit(ctx, ctx, players, job.Operation, mark, nil)
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.changeJob(ctx, job, func(stored *runningJob) error {
		stored.add(&JobTally{Changed: tally.Changed, Unknown: tally.Unknown, Paid: tally.Paid})
		stored.Turn++
		return nil
	})
}

// visit acts on each player once, until working ends. Without a limiter it only looks, and is no part of the metrics.
func (r *runner) visit(
	working, saving context.Context, players []string, op call.Operation, mark call.JobMark, limiter *rate.Limiter,
) (tally JobTally) {
	var (
		mu      sync.Mutex
		workers errgroup.Group
		last    string
	)
	workers.SetLimit(jobWorkers)
	for _, player := range slices.Sorted(slices.Values(players)) {
		if player == last && player != erasedPlayer {
			continue // a walk may list a player twice
		}
		last = player
		if working.Err() != nil || limiter != nil && limiter.Wait(working) != nil {
			break
		}
		workers.Go(func() error {
			var result *explain.ActionResult
			err := rescue.Try("an operator's job", func() (err error) {
				result, err = r.apply(working, saving, player, &op, &mark)
				return err
			})
			mu.Lock()
			defer mu.Unlock()
			if err == nil || working.Err() == nil {
				if name := tally.count(player, result, err); limiter != nil {
					r.reached.WithLabelValues(name).Inc()
				}
			}
			return nil
		})
	}
	_ = workers.Wait() // they return no error
	return tally
}
