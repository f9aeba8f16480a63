package engine

import (
	"sync"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/lanes"
)

// The requests that the state machines answer.
func init() {
	define(operation{
		onLane: throughRules(renderLobby), class: lanes.Query, query: true, admit: admitLobby,
	}, call.Quests)
	define(operation{
		onLane: throughRules(renderLobby), class: lanes.Notice, query: true, notByPlayer: true, untraced: true,
		narrow: func(req *call.Request) bool { return req.Only != nil },
	}, call.Peek)
	define(operation{
		onLane: throughRules(renderQuest), class: lanes.Query, query: true,
		narrow: func(req *call.Request) bool { return req.Quest != nil },
	}, call.Quest)
	define(operation{
		onLane: throughRules(renderBoxes), class: lanes.Query, query: true,
		narrow: func(*call.Request) bool { return true },
	}, call.Boxes)
	define(operation{
		onLane: throughRules(renderQuestAndGrants), class: lanes.Request,
	}, call.Accept, call.Claim, call.Abandon, call.Reroll)
	define(operation{
		onLane: throughRules(renderNewGrants), class: lanes.Request,
	}, call.ClaimAll, call.OpenBox)
	define(operation{
		onLane: throughRules(renderResult), class: lanes.Request, notByPlayer: true, runsAlone: true,
	}, call.Operate)
	define(operation{
		onLane: throughRules(renderNothing), class: lanes.Timer, notByPlayer: true,
	}, call.Refresh, call.Settle)
}

func renderLobby(r *rules, req *call.Request, reply *hfsm.Reply) []byte {
	return r.views(req).Lobby(reply.Quests)
}

func renderQuest(r *rules, req *call.Request, reply *hfsm.Reply) []byte {
	return r.views(req).AppendQuest(nil, &reply.Quests[0])
}

func renderBoxes(r *rules, _ *call.Request, _ *hfsm.Reply) []byte {
	return view.Boxes(r.live.Catalog(), &r.player)
}

func renderQuestAndGrants(r *rules, req *call.Request, reply *hfsm.Reply) []byte {
	body := r.views(req).AppendQuest([]byte(`{"quest":`), &reply.Quests[0])
	body = append(body, `,"grants":`...)
	body = jsonout.List(body, renderGrants(r.player.ID, reply.Grants))
	return append(body, '}')
}

func renderNewGrants(r *rules, _ *call.Request, reply *hfsm.Reply) []byte {
	return grantsBody(renderGrants(r.player.ID, reply.Grants))
}

func renderResult(_ *rules, _ *call.Request, reply *hfsm.Reply) []byte {
	return jsonout.Must(reply.Result)
}

func renderNothing(*rules, *call.Request, *hfsm.Reply) []byte { return emptyBody }

const (
	// A lobby that may pass largeLobbyBytes holds part of lobbyRoomBytes from when it is queued until it is answered.
	largeLobbyBytes = 1 << 20
	lobbyRoomBytes  = 64 << 20
)

var errLargeLobbies = fault.New(fault.Busy,
	"too many large lobbies are being made; ask again, or for one class or area")

// admitLobby refuses a large lobby before any lane works on it, so that a few cannot take a node's memory and time.
func admitLobby(e *Engine, in *input) *fault.Error {
	req := in.request
	if req.Quest != nil {
		return nil
	}
	size := e.views.of(e.opts.Catalogs.Live().Catalog()).LobbyBytes(req.Class, req.Area)
	if size <= largeLobbyBytes {
		return nil
	}
	in.room = new(e.lobbies.Hold())
	if !in.room.Try(size) {
		return errLargeLobbies
	}
	return nil
}

// preparedViews keeps the JSON that is the same for all players, for the catalog that was last asked for.
type preparedViews struct {
	mu      sync.Mutex
	catalog *def.Catalog
	views   *view.Catalog
}

func (p *preparedViews) of(catalog *def.Catalog) *view.Catalog {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.catalog != catalog {
		p.catalog, p.views = catalog, view.Prepare(catalog)
	}
	return p.views
}
