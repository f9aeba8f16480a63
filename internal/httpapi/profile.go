package httpapi

import (
	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/fault"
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

// Profiles is what these routes drive.
type Profiles interface{}
