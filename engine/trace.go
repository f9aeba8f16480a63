package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/questd/questd/internal/admin/tracebook"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/lanes"
)

// traces is the engine's hand in tracing. An input of a traced player runs alone and with a witness,
// and what the witness saw is recorded when the input's result is told.
type traces struct {
	book  tracebook.Book
	ready sync.Once
}

// tracing rides on an input of a traced player.
type tracing struct {
	event *event.Event // as it was sent
	found *explain.Explanation
}

// notes is what a run found out that may be reported only once its job has ended.
type notes struct{}

func (w *worker) report(*job) {}

func (e *Engine) book() *tracebook.Book {
	e.traces.ready.Do(func() { e.traces.book.Docs, e.traces.book.NowMs = e.opts.Store, e.nowMs })
	return &e.traces.book
}

func (e *Engine) traced(player string) bool { return e.traces.book.Traced(player) }

func (e *Engine) followTraces(ctx context.Context) { e.book().Run(ctx, e.opts.Log) }

// traceDropped records an event that ends before any lane: refused, unwatched or filtered.
func (e *Engine) traceDropped(ev *event.Event, refusal *fault.Error) {
	sent := ev.Clone()
	if refusal == nil {
		e.traceByExplaining(&sent)
		return
	}
	x := e.newExplanation(sent.Player, e.nowMs(), nil)
	if x.Outcome, x.Refusal = explain.Refused, refusal; sent.Check() == nil {
		x.Event = intake.AppendJSON(nil, &sent)
	}
	x.Summarize()
	e.book().Add(x)
}

// traceByExplaining records an event that the state machines never saw. With no room on the lane it is left out.
func (e *Engine) traceByExplaining(ev *event.Event) {
	_ = e.enqueue(&call.Request{Op: call.Explain, Player: ev.Player, Event: ev}, func(a call.Answer) {
		if x := new(explain.Explanation); a.Err == nil && json.Unmarshal(a.Body, x) == nil {
			e.book().Add(x)
		}
	}, false)
}

// witness comes after the write has been prepared, as a peek does.
func (w *worker) witness(in *input) {
	x := w.newExplanation(w.player.ID, in.wallMs, in.trace.event)
	if x.Catalog, x.Effects = w.live.Catalog().Version, w.machine.Witnessed(); w.player.Dirty {
		x.Outcome = explain.Changed
	}
	x.Quests = w.machine.Findings(false, in.wallMs)
	in.trace.found = x
}

func (e *Engine) traceTold(in *input) {
	x, req, ev := in.trace.found, in.request, in.trace.event
	switch {
	case req != nil && (in.answer.Err != nil || x == nil):
		x = e.newExplanation(req.Player, in.wallMs, nil)
	case in.answer.Err != nil || in.outcome == call.Duplicate:
		x = e.newExplanation(ev.Player, in.wallMs, ev)
		x.Outcome = explain.Duplicate
	case x == nil:
		e.traceByExplaining(ev) // its profile ruled every quest out
		return
	}
	if in.answer.Err != nil {
		x.Outcome, x.Refusal = explain.Refused, in.answer.Err
	}
	if req != nil {
		if classes[req.Op] != lanes.Request && len(x.Moves) == 0 {
			return // a query or a timer is worth an entry only if it moved something
		}
		x.Request = spell(req)
	}
	x.Summarize()
	e.book().Add(x)
}

func spell(req *call.Request) string {
	switch op := string(req.Op); {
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

func (e *Engine) serveTrace(ctx context.Context, req *call.Request) ([]byte, error) {
	if req.Op == call.DeleteTrace {
		return emptyBody, e.book().Delete(ctx, req.Player)
	}
	if req.Op == call.SetTrace {
		if err := e.book().Set(ctx, req.Player, req.TraceFor); err != nil {
			return nil, err
		}
	}
	trace, err := e.book().Get(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	return jsonout.Must(trace), nil
}
