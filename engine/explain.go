package engine

import (
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// standApart cuts the job's inputs so that one which is explained, traced or an operator's runs alone.
func (j *job) standApart() (alone *input) {
	for i, in := range j.inputs {
		if in.apart {
			if j.inputs = j.inputs[:max(i, 1)]; i == 0 {
				return in
			}
			break
		}
	}
	return nil
}

// rehearses reports whether the input runs only to be looked at, and is never committed.
func (in *input) rehearses() bool {
	return in != nil && in.request != nil && (in.request.Op == call.Explain || in.request.DryRun)
}

// explain runs an event, or a query of all quests, exactly as it would run, and describes that.
func (w *worker) explain(in *input) *fault.Error {
	req := in.request
	x := w.newExplanation(req.Player, in.wallMs, req.Event)
	x.Catalog = w.live.Catalog().Version
	if req.Quest != nil && w.live.Catalog().Quest(*req.Quest) == nil {
		in.answer.Err = fault.New(fault.NotFound, "the catalog has no quest %d", *req.Quest)
		return nil
	}
	var attr *def.Attr
	if req.Event != nil {
		attr = w.live.Attr(req.Event)
	}
	switch {
	case req.Event == nil:
		x.Quests = w.machine.Findings(true, in.wallMs)
	case attr == nil:
		x.Outcome = explain.Unwatched
	default:
		ev := *req.Event
		if ev.TimeMs == 0 || ev.TimeMs > in.wallMs {
			ev.TimeMs = in.wallMs
		}
		// A filtered event never reaches the player, so not even a deadline that is due is settled for it.
		filtered := w.modes.prefilter == switches.On && !w.live.Matters(attr, &ev, w.opts.Catalogs)
		if x.Refusal = w.machine.Event(attr, &ev, in.wallMs); x.Refusal != nil {
			x.Outcome = explain.Refused
			break
		}
		if w.player.Dirty {
			x.Outcome = explain.Changed
		}
		if x.Quests = w.machine.Findings(false, in.wallMs); filtered {
			x.Outcome = explain.Filtered
		}
	}
	if x.Outcome == explain.Changed || x.Outcome == explain.Unchanged {
		x.Effects = w.machine.Witnessed()
	}
	if req.Quest != nil {
		x.Narrow(*req.Quest)
	}
	x.Summarize()
	in.answer.Body = jsonout.Must(x)
	return nil
}

func (e *Engine) newExplanation(player string, wallMs int64, ev *event.Event) *explain.Explanation {
	x := &explain.Explanation{
		Player: player, Time: time.UnixMilli(wallMs).UTC(), Catalog: e.opts.Catalogs.Live().Catalog().Version,
		Outcome: explain.Unchanged, Quests: []explain.QuestFinding{}, Effects: explain.NoEffects(),
	}
	if ev != nil {
		x.Event = intake.AppendJSON(nil, ev)
	}
	return x
}

// explainAside adds the two tests that are not the state machines': the intake's, and the commit's of the id.
func (e *Engine) explainAside(ctx context.Context, req *call.Request) ([]byte, error) {
	ev := req.Event
	if ev == nil {
		return e.await(ctx, req)
	}
	x, attr := e.newExplanation(req.Player, e.nowMs(), ev), e.opts.Catalogs.Live().Attr(ev)
	if x.Refusal = e.check(ev, attr); x.Refusal != nil {
		x.Outcome = explain.Refused
	} else {
		// The lane comes first, since it brings back a sunk player's ids.
		body, err := e.await(ctx, req)
		if err != nil || attr == nil || ev.ID == "" {
			return body, err
		}
		ids, err := e.opts.Store.IDs(ctx, req.Player, e.nowMs())
		if own := idDigest(attr, ev); err != nil || !slices.ContainsFunc(ids, func(id store.ID) bool { return id.Digest == own }) {
			return body, err
		}
		x.Outcome = explain.Duplicate
	}
	x.Summarize()
	return jsonout.Must(x), nil
}

// await takes a request through its player's lane.
func (e *Engine) await(ctx context.Context, req *call.Request) ([]byte, error) {
	answered := make(chan call.Answer, 1)
	if refusal := e.enqueue(req, func(a call.Answer) { answered <- a }, false); refusal != nil {
		return nil, refusal
	}
	select {
	case a := <-answered:
		if a.Err != nil {
			return nil, a.Err
		}
		return a.Body, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
