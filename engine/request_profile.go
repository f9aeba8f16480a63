package engine

import (
	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/lanes"
)

func init() {
	get := func(r *rules, in *input) *fault.Error {
		in.answer.Body = renderProfile(r, nil, nil)
		return nil
	}
	set := throughRules(renderProfile)
	define(operation{onLane: get, class: lanes.Query, query: true, readsProfile: true}, call.GetProfile)
	define(operation{onLane: set, class: lanes.Request, writesProfile: true}, call.PatchProfile)
	define(operation{onLane: set, class: lanes.Request, writesProfile: true, repairs: true}, call.PutProfile)
}

func renderProfile(r *rules, _ *call.Request, _ *hfsm.Reply) []byte {
	return jsonout.Must(r.player.Profile)
}
