package httpapi

import (
	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
)

type boxList struct {
	Boxes []client.Box `json:"boxes"`
}

type boxInput struct {
	PlayerPath
	Repeatable
	Box string `path:"box"`
}

func (a *api) boxRoutes() {
	handle(a, route{
		role: Display, id: "list-boxes", pattern: "GET /v1/players/{player}/boxes",
		summary: "A player's boxes", answer: jsonOf[boxList](),
	}, func(x *exchange, in *PlayerPath) error {
		return x.call(&call.Request{Op: call.Boxes, Player: in.Player})
	})
	handle(a, route{
		role: Display, id: "open-box", pattern: "POST /v1/players/{player}/boxes/{box}/open",
		summary: "Grant a box's content and empty it", answer: jsonOf[grantList](),
	}, func(x *exchange, in *boxInput) error {
		return x.call(&call.Request{Op: call.OpenBox, Player: in.Player, Box: in.Box, Key: in.Key})
	})
}
