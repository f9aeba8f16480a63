package httpapi

import (
	"encoding/json"
	"net/http"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/fault"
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
	IDs []string `json:"ids"`
}

type acknowledged struct {
	Acknowledged int `json:"acknowledged" doc:"How many of the ids were pending."`
}

type pageInput struct {
	Cursor string `query:"cursor" doc:"The previous page's next."`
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
		summary: "Acknowledge grants that have been handed over", body: jsonOf[ackRequest](), answer: jsonOf[acknowledged](),
	}, ackGrants)
	handle(a, route{
		role: Ingest, id: "list-all-grants", pattern: "GET /v1/grants",
		summary: "Everyone's pending grants, paged", answer: jsonOf[grantPage](),
	}, a.allGrants)
}

func ackGrants(x *exchange, in *PlayerPath) error {
	var body ackRequest
	if err := x.decode(&body); err != nil {
		return err
	}
	if body.IDs == nil {
		return fault.New(fault.InvalidRequest, `the body must be {"ids": [...]}`)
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
		if page.Next = next; next == "" {
			break
		}
	}
	return x.reply(http.StatusOK, page)
}
