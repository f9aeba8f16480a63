package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/questd/questd/client"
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
	Cursor  string `query:"cursor" doc:"The previous page's next."`
	Failing bool   `query:"failing" doc:"Only those whose last delivery failed. A page may then be empty and still have a next."`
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
		summary: "The players with pending grants, and how their delivery stands, paged", answer: jsonOf[OwedPage](),
	}, func(x *exchange, in *owedInput) error {
		return answerWith(x, func(ctx context.Context) (OwedPage, error) { return a.listOwed(ctx, in) })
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

func (a *api) listOwed(ctx context.Context, in *owedInput) (OwedPage, error) {
	const shownGrants, maxScanned = 20, 100 * owedPerPage
	page := OwedPage{Owed: []OwedPlayer{}, Next: in.Cursor}
	for scanned := 0; len(page.Owed) < owedPerPage && scanned < maxScanned; scanned += owedPerPage {
		owed, next, err := a.Store.ListOwed(ctx, page.Next, owedPerPage)
		if err != nil {
			return page, err
		}
		for _, one := range owed {
			if in.Failing && one.Tries == 0 {
				continue
			}
			pending, err := a.Store.Pending(ctx, one.Player)
			grants := make([]client.Grant, min(len(pending), shownGrants))
			for i := range grants {
				err = cmp.Or(err, json.Unmarshal(pending[i].JSON, &grants[i]))
			}
			if err != nil {
				return page, err
			}
			page.Owed = append(page.Owed, OwedPlayer{
				one.Player, time.UnixMilli(one.DueMs).UTC(), one.Tries, one.Refusal, len(pending), grants,
			})
		}
		page.Next = next
		if next == "" {
			break
		}
	}
	return page, nil
}
