package registry

import (
	"context"
	"errors"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/span"
)

// retryEvery paces the tries of a due publish while the store fails.
const retryEvery = 2 * time.Second

// RunSchedule makes each scheduled publish once its time has come, until ctx ends. Every node runs it, and the one
// that made a publish, or found that it fails, calls ended. It polls, since the clock may jump.
func (r *Registry) RunSchedule(ctx context.Context, ended func(context.Context, Scheduled)) {
	for pause := time.Duration(0); span.Sleep(ctx, pause); {
		pause = pollEvery
		if !r.isDue(r.live.Load()) {
			continue
		}
		switch outcome, err := r.makeDue(ctx); {
		case err != nil && ctx.Err() == nil:
			r.opts.Log.Warn("a scheduled publish is due, and waits for the store", "error", err)
			pause = retryEvery
		case err == nil && outcome != nil:
			ended(ctx, *outcome)
			pause = 0
		}
	}
}

// AwaitDue waits until the scheduled publishes that are due have ended. It returns the time of the next, or zero.
func (r *Registry) AwaitDue(ctx context.Context) (next time.Time, err error) {
	for {
		if err := r.Refresh(ctx); err != nil {
			return next, unavailable(err)
		}
		live := r.live.Load()
		if !r.isDue(live) {
			return live.head.Due, nil
		}
		span.Sleep(ctx, pollEvery/4)
	}
}

func (r *Registry) isDue(live *edition) bool {
	return !live.head.Due.IsZero() && !live.head.Due.After(r.opts.Now())
}

// makeDue ends the first publish that waits. It returns nil if another node has.
func (r *Registry) makeDue(ctx context.Context) (*Scheduled, error) {
	return changeHead(ctx, r, func(live *edition) (*Scheduled, error) {
		if !r.isDue(live) {
			return nil, nil
		}
		a, err := r.getAgenda(ctx, live.head)
		if err != nil {
			return nil, err
		}
		due := a.Waiting[0]
		due.State, due.Ended = Made, r.second()
		p, problem, err := r.proposeDue(ctx, live, due)
		if err != nil {
			return nil, err
		}
		if problem == "" && digest(p.parsed.JSON) != live.head.Digest {
			due.Version = live.head.Version + 1
			if p.agenda, err = r.putAgenda(ctx, a.ending(due)); err != nil {
				return nil, err
			}
			_, err := r.attempt(ctx, live, p)
			refusals, refused := errors.AsType[catalog.Errors](err)
			if !refused {
				return &due.Scheduled, err
			}
			problem = notValid(placeless(refusals))
		}
		if problem != "" {
			due.State, due.Problem, due.Version = Failed, problem, 0
		}
		return &due.Scheduled, r.swapAgenda(ctx, live, a.ending(due))
	})
}

// proposeDue applies a plan to the live catalog, or says why it cannot be.
func (r *Registry) proposeDue(ctx context.Context, live *edition, due plan) (_ *proposal, problem string, err error) {
	patch, err := getJSONBlob[catalog.Patch](ctx, r, due.Patch)
	if err != nil {
		return nil, "", err
	}
	base, err := r.getFileBlob(ctx, due.BaseFiles)
	if err != nil {
		return nil, "", err
	}
	edited, err := r.getFileBlob(ctx, due.Files)
	if err != nil {
		return nil, "", err
	}
	merged, conflicts, err := merge(live.source, &patch, base, edited)
	if len(conflicts) > 0 {
		return nil, changedMeanwhile(conflicts), nil
	}
	if err != nil {
		return nil, notValid(err), nil
	}
	req := Publish{Files: merged.Files, Note: due.Note}
	return &proposal{Publish: req, parsed: merged.Parsed, scheduled: due.ID, rewritten: merged.Notes}, "", nil
}
