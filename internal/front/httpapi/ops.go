package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/admin/tracebook"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
)

const (
	defaultTraceSpan = 15 * time.Minute
	maxProgressBytes = 16 << 20
)

// Ops is what these routes drive.
type Ops = *ops.Desk

type explainInput struct {
	PlayerPath
	Quest uint32 `query:"quest" doc:"Show only this quest."`
}

type actionInput struct {
	PlayerPath
	Repeatable
}

type exportInput struct {
	PlayerPath
	Partial bool `query:"partial" doc:"Name the places that cannot be reached under left_out, rather than fail."`
}

type progressInput struct {
	DryRun    bool   `query:"dry_run"`
	DateOrder string `query:"date_order" enum:"dmy,mdy" doc:"How to read a period such as 01/02/2027."`
}

func (a *api) opsRoutes() {
	handle(a, route{
		role: ReadOnly, id: "explain", pattern: "POST /v1/admin/players/{player}/explain",
		summary: "What an event would do to a player or, with no body, why each quest stands as it does",
		body:    jsonOf[pushedEvent](), bodyOptional: true, answer: jsonOf[explain.Explanation](),
	}, explainPlayer)

	handle(a, route{
		role: Support, id: "act", pattern: "POST /v1/admin/players/{player}/actions", dryRun: inBody,
		summary: "Advance, reset, unlock, admit to or reward a quest, reissue a grant, retry a delivery, or erase",
		body:    jsonOf[call.Operation](), answer: jsonOf[explain.ActionResult](),
	}, func(x *exchange, in *actionInput) error {
		var op call.Operation
		if err := x.decode(&op); err != nil {
			return err
		}
		need := access.Support
		if op.Action == call.ErasePlayer {
			need = access.Operator
		}
		if err := x.allow(need, op.DryRun); err != nil {
			return err
		}
		// Under any other name, the row would count as something that is still stored about the player.
		if record, ok := x.w.(*audited); ok && op.Action == call.ErasePlayer && !op.DryRun {
			record.action.What = "erase-player"
		}
		return answerWith(x, func(ctx context.Context) (*explain.ActionResult, error) {
			result, err := a.Ops.Act(ctx, in.Player, op, in.Key)
			if err == nil && result.Unknown && op.DryRun {
				x.auditWithoutPlayer("/v1/admin/players/{player}/actions")
			}
			return result, err
		})
	})

	handle(a, route{
		role: Support, id: "export-player", pattern: "POST /v1/admin/players/{player}/export",
		summary: "All that is stored about a player, with a record in the audit", answer: content{jsonType: freeObject},
	}, exportPlayer)

	handle(a, route{
		role: Operator, id: "import-progress", pattern: "POST /v1/admin/progress", dryRun: inQuery,
		summary: "Import progress from another system, without paying its rewards again",
		body:    content{"text/csv": plainText, "application/jsonl": plainText}, answer: jsonOf[ops.ImportReport](),
	}, func(x *exchange, in *progressInput) error {
		body, err := x.read(maxProgressBytes)
		if err != nil {
			return err
		}
		rows := intake.Progress(bytes.NewReader(body), intake.Options{DateOrder: in.DateOrder})
		return answerWith(x, func(ctx context.Context) (*ops.ImportReport, error) {
			return a.Ops.Import(ctx, rows, in.DryRun)
		})
	})

	a.traceRoutes()
	a.jobRoutes()
	a.modeRoutes()
}

// answerWith replies with the result of work that may be long.
func answerWith[T any](x *exchange, work func(context.Context) (T, error)) error {
	return x.job(func(ctx context.Context) error {
		answer, err := work(ctx)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, answer)
	})
}

func exportPlayer(x *exchange, in *exportInput) error {
	err := x.export(in.Player, in.Partial)
	if err != nil {
		x.auditWithoutPlayer("/v1/admin/players/{player}/export")
	}
	return err
}

func explainPlayer(x *exchange, in *explainInput) error {
	req := &call.Request{Op: call.Explain, Player: in.Player}
	if x.r.URL.Query().Get("quest") != "" { // 0 is an id too
		req.Quest = &in.Quest
	}
	var fields map[string]json.RawMessage
	if err := x.decode(&fields); err != nil {
		return err
	}
	if len(fields) > 0 {
		if fields["player"] == nil {
			fields["player"] = jsonout.Must(in.Player)
		}
		ev, refusal := intake.ParseEvent(jsonout.Must(fields))
		if refusal != nil {
			return refusal
		}
		req.Event = &ev
		if ev.Player != in.Player {
			return fault.New(fault.InvalidRequest, "the event is of player %q, and the path names %q", ev.Player, in.Player)
		}
	}
	return x.call(req)
}

func (a *api) traceRoutes() {
	const path = " /v1/admin/players/{player}/trace"
	handle(a, route{
		role: ReadOnly, id: "get-trace", pattern: "GET" + path,
		summary: "What a traced player's latest inputs did, on all nodes", answer: jsonOf[explain.Trace](),
	}, func(x *exchange, in *PlayerPath) error {
		return x.call(&call.Request{Op: call.GetTrace, Player: in.Player})
	})

	handle(a, route{
		role: Support, id: "put-trace", pattern: "PUT" + path, summary: "Trace a player for a while",
		body: jsonOf[TraceRequest](), bodyOptional: true, answer: jsonOf[explain.Trace](),
	}, func(x *exchange, in *PlayerPath) error {
		body := TraceRequest{For: defaultTraceSpan.String()}
		if err := x.decode(&body); err != nil {
			return err
		}
		length, err := span.Parse(body.For)
		if err != nil {
			return fault.New(fault.InvalidRequest, "for must be a span such as 90s, 15m or 2h, not %.32q", body.For)
		}
		return x.call(&call.Request{Op: call.SetTrace, Player: in.Player, TraceFor: length})
	})

	handle(a, route{
		role: Support, id: "delete-trace", pattern: "DELETE" + path,
		summary: "End a player's trace and forget its entries", answer: content{jsonType: freeObject},
	}, func(x *exchange, in *PlayerPath) error {
		return x.call(&call.Request{Op: call.DeleteTrace, Player: in.Player})
	})

	handle(a, route{
		role: ReadOnly, id: "list-traces", pattern: "GET /v1/admin/traces",
		summary: "The players who are or were lately traced", answer: jsonOf[TraceList](),
	}, func(x *exchange, _ *struct{}) error {
		return answerWith(x, func(ctx context.Context) (list TraceList, err error) {
			list.Traces, err = tracebook.List(ctx, a.Store, a.Registry.Now().UnixMilli())
			return list, err
		})
	})
}
