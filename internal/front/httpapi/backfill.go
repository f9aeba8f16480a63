package httpapi

import (
	"context"
	"net/http"

	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// MaxBackfillPlayers bounds one request. A caller sets a lower rate by pacing its requests.
	MaxBackfillPlayers = 1000
	backfillPerSecond  = 5000
)

// Backfill asks for a remote value to be read again.
type Backfill struct {
	Attr    string   `json:"attr" minLength:"1" doc:"An attribute whose source is a data service."`
	Players []string `json:"players" nullable:"false" maxItems:"1000"`
}

type backfilled struct {
	Done int `json:"done"`
}

func (a *api) backfillRoutes() {
	handle(a, route{
		role: Operator, id: "backfill", pattern: "POST /v1/admin/backfill",
		summary: "Read an attribute from its data service, and judge the players' quests again",
		body:    jsonOf[Backfill](), validated: true, answer: jsonOf[backfilled](),
	}, a.backfill)
}

func (a *api) backfill(x *exchange, _ *struct{}) error {
	var body Backfill
	if err := x.decode(&body); err != nil {
		return err
	}
	if len(body.Players) > MaxBackfillPlayers {
		return fault.New(fault.LimitExceeded, "%d players; the limit is %d a request", len(body.Players), MaxBackfillPlayers)
	}
	for i, player := range body.Players {
		if err := event.CheckPlayer(player); err != nil {
			return fault.New(err.Code, "players[%d]: %s", i, err.Detail)
		}
	}
	players := func(yield func(string, error) bool) {
		for _, player := range body.Players {
			if !yield(player, nil) {
				return
			}
		}
	}
	return x.job(func(ctx context.Context) error {
		done, err := sources.Backfill(ctx, a.Service, players, body.Attr, backfillPerSecond, func(int) {})
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, backfilled{done})
	})
}
