package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/lanes"
)

// Traces keeps which players are traced, and what was recorded for them.
type Traces interface {
	// Traced and Add are called for single inputs, and must not block.
	Traced(player string) bool
	Add(*explain.Explanation)

	Get(ctx context.Context, player string) (explain.Trace, error)
	Set(ctx context.Context, player string, span time.Duration) error
	Delete(ctx context.Context, player string) error
}

// noTraces serves an engine that was given no Traces.
type noTraces struct{}

func (noTraces) Traced(string) bool                                 { return false }
func (noTraces) Add(*explain.Explanation)                           {}
func (noTraces) Get(context.Context, string) (explain.Trace, error) { return explain.Trace{}, nil }
func (noTraces) Delete(context.Context, string) error               { return nil }

func (noTraces) Set(context.Context, string, time.Duration) error {
	return fault.New(fault.InvalidRequest, "this engine keeps no traces")
}

// A trace goes with an input of a traced player.
type trace struct {
	event *event.Event // as it was sent
	found *explain.Explanation
}

// describe notes what the input's run did. It comes after the write is prepared, since it may open more quests.
func (t *trace) describe(r *rules, wallMs int64) {
	t.found = newExplanation(r.live, r.player.ID, wallMs, t.event)
	t.found.Effects = r.machine.Witnessed()
	if r.player.Dirty {
		t.found.Outcome = explain.Changed
	}
	t.found.Quests = r.machine.Findings(false, wallMs)
}

// A tracer records what became of traced players' inputs.
type tracer struct{ engine *Engine }

func (t tracer) follows(player string) bool { return t.engine.opts.Traces.Traced(player) }

func (t tracer) add(x *explain.Explanation) {
	x.Summarize()
	t.engine.opts.Traces.Add(x)
}

// notQueued records an event that was refused, unwatched or filtered.
func (t tracer) notQueued(ev *event.Event, refusal *fault.Error) {
	sent := ev.Clone()
	if refusal == nil {
		t.explain(&sent)
		return
	}
	x := newExplanation(t.engine.opts.Catalogs.Live(), sent.Player, t.engine.nowMs(), nil)
	x.Outcome, x.Refusal = explain.Refused, refusal
	if sent.Check() == nil {
		x.Event = intake.AppendJSON(nil, &sent)
	}
	t.add(x)
}

// explain records an event that the state machines never saw. If the lane is full, it is left out.
func (t tracer) explain(ev *event.Event) {
	e := t.engine
	req := &call.Request{Op: call.Explain, Player: ev.Player, Event: ev}
	_ = e.queueRequest(e.newRequest(req, func(a call.Answer) {
		x := new(explain.Explanation)
		if a.Err == nil && json.Unmarshal(a.Body, x) == nil {
			e.opts.Traces.Add(x)
		}
	}))
}

// answered records an input that has been through its lane.
func (t tracer) answered(in *input) {
	x, req, ev := in.trace.found, in.request, in.trace.event
	live := t.engine.opts.Catalogs.Live()
	switch {
	case req != nil && (in.answer.Err != nil || x == nil):
		x = newExplanation(live, req.Player, in.wallMs, nil)
	case in.answer.Err != nil || in.outcome == call.Duplicate:
		x = newExplanation(live, ev.Player, in.wallMs, ev)
		x.Outcome = explain.Duplicate
	case x == nil:
		t.explain(ev) // no rules ran for it
		return
	}
	if in.answer.Err != nil {
		x.Outcome, x.Refusal = explain.Refused, in.answer.Err
	}
	if req != nil {
		if in.op.class != lanes.Request && len(x.Moves) == 0 {
			return // a query or a timer is worth an entry only if it moved something
		}
		x.Request = describeRequest(req)
	}
	t.add(x)
}

func describeRequest(req *call.Request) string {
	op := string(req.Op)
	switch {
	case req.Op == call.Settle:
		return "timer"
	case req.Operation != nil:
		return "operator: " + string(req.Operation.Action)
	case req.Op == call.Operate:
		return "operator: import"
	case req.Quest == nil:
		return strings.TrimSpace(op + " " + req.Box)
	case req.Op == call.Quest || req.Op == call.ClaimAll:
		return fmt.Sprintf("%s %d", op, *req.Quest)
	default:
		return fmt.Sprintf("%s %d/%d", op, *req.Quest, req.Task)
	}
}
