package engine

import (
	"sync"
	"sync/atomic"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/lanes"
)

// The requests that the state machines answer.
func init() {
	define(operation{
		onLane: throughRules(renderBadges), class: lanes.Query, query: true, admit: admitLobby,
	}, call.Badges)
	define(operation{
		onLane: throughRules(renderPeek), class: lanes.Notice, query: true, notByPlayer: true, untraced: true,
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

func renderPeek(r *rules, req *call.Request, reply *hfsm.Reply) []byte {
	return r.views(req).Render(reply.Quests).Peek()
}

func renderBadges(_ *rules, _ *call.Request, reply *hfsm.Reply) []byte {
	return view.Badges(reply.Quests)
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

// prepared is what views need that is the same for all players of one catalog.
type prepared struct {
	catalog *def.Catalog
	json    *view.Catalog
	deps    *hfsm.ViewDeps
	drifts  map[uint32]bool // deps.Drifting
}

// preparedViews keeps that for the catalog that was last asked for.
type preparedViews struct {
	mu     sync.Mutex // held while one is prepared
	latest atomic.Pointer[prepared]
}

func (p *preparedViews) of(catalog *def.Catalog) *prepared {
	if latest := p.latest.Load(); latest != nil && latest.catalog == catalog {
		return latest
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	latest := p.latest.Load()
	if latest == nil || latest.catalog != catalog {
		latest = &prepared{catalog, view.Prepare(catalog), hfsm.NewViewDeps(catalog), map[uint32]bool{}}
		for _, id := range latest.deps.Drifting {
			latest.drifts[id] = true
		}
		p.latest.Store(latest)
	}
	return latest
}
