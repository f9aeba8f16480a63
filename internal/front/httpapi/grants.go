package httpapi

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
)

// owedPerPage is small because each player costs a round trip, and may have many grants.
const owedPerPage = 100

type grantList struct {
	Grants []client.Grant `json:"grants"`
}

type grantPage struct {
	Grants []readyGrant `json:"grants"`
	Next   string       `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// readyGrant is a client.Grant that is in JSON already.
type readyGrant struct{ json.RawMessage }

type ackRequest struct {
	IDs []string `json:"ids" nullable:"false"`
}

type acknowledged struct {
	Acknowledged int `json:"acknowledged" doc:"How many of the ids were pending."`
}

type pageInput struct {
	Cursor string `query:"cursor" doc:"The previous page's next."`
}

type owedInput struct {
	Cursor string `query:"cursor" doc:"The previous page's next."`
	ops.OwedFilter
}

func (a *api) grantRoutes() {
	alias[readyGrant, client.Grant](a)
	handle(a, route{
		role: Display, id: "list-grants", pattern: "GET /v1/players/{player}/grants",
		summary: "A player's pending grants", answer: jsonOf[grantList](),
	}, func(x *exchange, in *PlayerPath) error {
		return x.call(&call.Request{Op: call.Grants, Player: in.Player})
	})
	handle(a, route{
		role: Ingest, id: "ack-grants", pattern: "POST /v1/players/{player}/grants/ack",
		summary: "Acknowledge grants that have been handed over", body: jsonOf[ackRequest](),
		validated: true, answer: jsonOf[acknowledged](),
	}, ackGrants)
	handle(a, route{
		role: Ingest, id: "list-all-grants", pattern: "GET /v1/grants",
		summary: "Everyone's pending grants, paged", answer: jsonOf[grantPage](),
	}, a.allGrants)

	handle(a, route{
		role: ReadOnly, id: "list-owed", pattern: "GET /v1/admin/owed",
		summary: "The players with pending grants, and how their delivery stands, paged", answer: jsonOf[ops.OwedPage](),
	}, func(x *exchange, in *owedInput) error {
		return answerWith(x, func(ctx context.Context) (ops.OwedPage, error) {
			return a.Ops.ListOwed(ctx, in.OwedFilter, in.Cursor)
		})
	})
	handle(a, route{
		role: ReadOnly, id: "total-owed", pattern: "GET /v1/admin/owed/total",
		summary: "The pending grants, added up", answer: jsonOf[ops.OwedTotal](),
	}, func(x *exchange, in *ops.OwedFilter) error {
		return answerWith(x, func(ctx context.Context) (ops.OwedTotal, error) { return a.Ops.TotalOwed(ctx, *in) })
	})
	handle(a, route{
		role: ReadOnly, id: "get-owed", pattern: "GET /v1/admin/players/{player}/owed",
		summary: "How the delivery of one player's pending grants stands", answer: jsonOf[ops.OwedPlayer](),
	}, func(x *exchange, in *PlayerPath) error {
		return answerWith(x, func(ctx context.Context) (ops.OwedPlayer, error) { return a.Ops.Owed(ctx, in.Player) })
	})
	handle(a, route{
		role: Operator, id: "retry-owed", pattern: "POST /v1/admin/owed/retry", dryRun: inBody,
		summary: "Deliver pending grants now, under their ids, to all players or those that a filter picks",
		body:    jsonOf[RetryRequest](), bodyOptional: true, answer: jsonOf[ops.OwedTotal](),
	}, a.retryOwed)
}

func (a *api) retryOwed(x *exchange, _ *struct{}) error {
	var req RetryRequest
	err := x.decode(&req)
	// The search is left out of the audit, since it may be a player's id.
	gist := map[string]any{"failing": req.Failing, "dry_run": req.DryRun}
	x.auditAs(gist)
	if err == nil {
		err = x.allow(access.Operator, req.DryRun)
	}
	if err != nil {
		return err
	}
	return answerWith(x, func(ctx context.Context) (ops.OwedTotal, error) {
		total, err := a.Ops.RetryOwed(ctx, req.OwedFilter, req.DryRun)
		gist["players"] = total.Players
		return total, err
	})
}

func ackGrants(x *exchange, in *PlayerPath) error {
	var body ackRequest
	if err := x.decode(&body); err != nil {
		return err
	}
	return x.call(&call.Request{Op: call.AckGrants, Player: in.Player, IDs: body.IDs})
}

func (a *api) allGrants(x *exchange, in *pageInput) error {
	ctx, cancel := x.quick()
	defer cancel()
	page := grantPage{Grants: []readyGrant{}, Next: in.Cursor}
	for players := 0; players < owedPerPage; {
		owed, next, err := a.Store.ListOwed(ctx, page.Next, owedPerPage)
		if err != nil {
			return err
		}
		for _, one := range owed {
			pending, err := a.Store.Pending(ctx, one.Player)
			if err != nil {
				return err
			}
			for _, grant := range pending {
				page.Grants = append(page.Grants, readyGrant{grant.JSON})
			}
		}
		players += len(owed)
		page.Next = next
		if next == "" {
			break
		}
	}
	return x.reply(http.StatusOK, page)
}
