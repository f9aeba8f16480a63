package httpapi

import (
	"context"
	"net/http"

	"github.com/questd/questd/internal/facts/profiles"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

func (a *api) profileRoutes() {
	profile := content{jsonType: freeObject}
	handle(a, route{
		role: Display, id: "get-profile", pattern: "GET /v1/players/{player}/profile",
		summary: "A player's profile", answer: profile,
	}, func(x *exchange, in *PlayerPath) error {
		return x.call(&call.Request{Op: call.GetProfile, Player: in.Player})
	})
	// A profile decides audiences and teams, so a player's own screen may not write it.
	handle(a, route{
		role: Ingest, id: "put-profile", pattern: "PUT /v1/players/{player}/profile",
		summary: "Replace a player's profile", body: profile, answer: profile,
	}, writeProfile(call.PutProfile))
	handle(a, route{
		role: Ingest, id: "patch-profile", pattern: "PATCH /v1/players/{player}/profile",
		summary: "Set some fields of a profile; null removes one", body: profile, answer: profile,
	}, writeProfile(call.PatchProfile))
	handle(a, route{
		role: Operator, id: "warm-profiles", pattern: "POST /v1/admin/profiles/warm",
		summary: "Read players' profiles from MySQL into the cache", body: jsonOf[WarmProfiles](),
		validated: true, answer: jsonOf[profiles.Warmed](),
	}, a.warmProfiles)
}

func writeProfile(op call.Op) func(*exchange, *PlayerPath) error {
	return func(x *exchange, in *PlayerPath) error {
		var profile *event.Tags
		if err := x.decode(&profile); err != nil {
			return err
		}
		if profile == nil {
			return fault.New(fault.InvalidRequest, `the body must be a flat object, such as {"platform": "ios"}`)
		}
		return x.call(&call.Request{Op: op, Player: in.Player, Profile: *profile})
	}
}

// Profiles is the cache of the profiles in MySQL.
type Profiles interface {
	Warm(ctx context.Context, players []string) (profiles.Warmed, error)
}

// MaxWarmPlayers bounds one request.
const MaxWarmPlayers = 1000

// WarmProfiles names the players whose profiles will soon be needed.
type WarmProfiles struct {
	Players []string `json:"players" nullable:"false" maxItems:"1000"`
}

func (a *api) warmProfiles(x *exchange, _ *struct{}) error {
	var body WarmProfiles
	switch err := x.decode(&body); {
	case err != nil:
		return err
	case len(body.Players) > MaxWarmPlayers:
		return fault.New(fault.LimitExceeded, "%d players; the limit is %d a request", len(body.Players), MaxWarmPlayers)
	case a.Profiles == nil:
		return fault.New(fault.WrongState, "this server has no --mysql, so its profiles are in the store and need no cache")
	}
	for i, player := range body.Players {
		if err := event.CheckPlayer(player); err != nil {
			return fault.New(err.Code, "players[%d]: %s", i, err.Detail)
		}
	}
	return x.job(func(ctx context.Context) error {
		warmed, err := a.Profiles.Warm(ctx, body.Players)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, warmed)
	})
}
