package engine

import (
	"context"
	"time"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/lanes"
)

func init() {
	define(operation{
		offLane: explainIntake, slow: true,
		onLane: explainRules, class: lanes.Notice, runsAlone: true, dryRun: true,
	}, call.Explain)
}

// explainIntake adds to explainRules the two checks that the rules do not make: of the event's form, and of its id.
func explainIntake(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	ev := req.Event
	if ev == nil {
		return e.awaitLane(ctx, req)
	}
	live := e.opts.Catalogs.Live()
	attr := live.Attr(ev)
	x := newExplanation(live, req.Player, e.nowMs(), ev)
	x.Refusal = e.checkEvent(ev, attr)
	if x.Refusal != nil {
		x.Outcome = explain.Refused
		return renderExplanation(x), nil
	}
	// The lane comes first, since it brings a player's ids back from the cold tier.
	body, err := e.awaitLane(ctx, req)
	if err != nil || attr == nil || ev.ID == "" {
		return body, err
	}
	ids, err := e.opts.Store.IDs(ctx, req.Player, e.nowMs())
	if err != nil || !containsID(ids, idDigest(attr, ev)) {
		return body, err
	}
	x.Outcome = explain.Duplicate
	return renderExplanation(x), nil
}

// explainRules runs an event, or a query of all quests, exactly as it would run, and describes that.
func explainRules(r *rules, in *input) *fault.Error {
	req := in.request
	if req.Quest != nil && r.live.Catalog().Quest(*req.Quest) == nil {
		in.answer.Err = fault.New(fault.NotFound, "the catalog has no quest %d", *req.Quest)
		return nil
	}
	x := newExplanation(r.live, req.Player, in.wallMs, req.Event)
	if req.Event == nil {
		x.Quests = r.machine.Findings(true, in.wallMs)
	} else {
		explainEvent(r, x, *req.Event, in.wallMs)
	}
	if x.Outcome == explain.Changed || x.Outcome == explain.Unchanged {
		x.Effects = r.machine.Witnessed()
	}
	if req.Quest != nil {
		x.Narrow(*req.Quest)
	}
	in.answer.Body = renderExplanation(x)
	return nil
}

func explainEvent(r *rules, x *explain.Explanation, ev event.Event, wallMs int64) {
	attr := r.live.Attr(&ev)
	if attr == nil {
		x.Outcome = explain.Unwatched
		return
	}
	if ev.TimeMs == 0 || ev.TimeMs > wallMs {
		ev.TimeMs = wallMs
	}
	x.Refusal = r.machine.Event(attr, &ev, wallMs)
	if x.Refusal != nil {
		x.Outcome = explain.Refused
		return
	}
	if r.player.Dirty {
		x.Outcome = explain.Changed
	}
	x.Quests = r.machine.Findings(false, wallMs)
	// A filtered event never reaches the player, so it does not even play a deadline that is due.
	if r.modes.prefilter == switches.On && !r.live.Matters(attr, &ev, r.engine.opts.Catalogs) {
		x.Outcome = explain.Filtered
	}
}

func newExplanation(live *index.Index, player string, wallMs int64, ev *event.Event) *explain.Explanation {
	x := &explain.Explanation{
		Player: player, Time: time.UnixMilli(wallMs).UTC(), Catalog: live.Catalog().Version,
		Outcome: explain.Unchanged, Quests: []explain.QuestFinding{}, Effects: explain.NoEffects(),
	}
	if ev != nil {
		x.Event = intake.AppendJSON(nil, ev)
	}
	return x
}

func renderExplanation(x *explain.Explanation) []byte {
	x.Summarize()
	return jsonout.Must(x)
}
