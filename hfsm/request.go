package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// Reply is what a request shows. It lasts until the machine's next input.
type Reply struct {
	Quests []effect.QuestView
	Grants []effect.Grant
	Result *explain.ActionResult // of an operator's action
	// Refusal says why the request did nothing. What came before it, such as a reset, still stands.
	Refusal *fault.Error
}

// Request handles a query, a player's or an operator's request, or a timer. After an error the records are half
// changed: discard them, and run again without this request.
func (m *Machine) Request(req *call.Request, wallMs int64) (Reply, *fault.Error) {
	atMs := wallMs
	if req.Op == call.Settle {
		atMs -= graceMs
	}
	var reply Reply
	if m.begin(atMs, wallMs, req.Op != call.Quest && req.Op != call.Peek && req.Op != call.Boxes) {
		earlier := len(m.log.Grants)
		if req.Op == call.Operate {
			reply.Result, reply.Refusal = m.operate(req)
		} else {
			reply.Quests, reply.Refusal = m.handle(req)
		}
		reply.Grants = m.log.Grants[earlier:]
	}
	return reply, m.end()
}

func (m *Machine) handle(req *call.Request) ([]effect.QuestView, *fault.Error) {
	if refusal := m.catalog.CheckProfile(req.Profile); refusal != nil {
		return nil, refusal
	}
	switch req.Op {
	case call.Quests, call.Badges, call.Peek:
		return m.lobby(req), nil
	case call.Quest, call.Accept, call.Claim, call.Abandon, call.Reroll:
		return m.onQuest(req)
	case call.ClaimAll:
		return nil, m.claimAll(req)
	case call.OpenBox:
		return nil, m.openBox(req.Box)
	case call.PutProfile:
		return nil, m.setProfile(event.Tags(nil).Merge(req.Profile))
	case call.PatchProfile:
		return nil, m.setProfile(m.player.Profile.Merge(req.Profile))
	case call.Refresh:
		return nil, m.refresh(req.Attr)
	case call.Settle:
		m.tick()
	default:
	}
	return nil, nil
}

// openRequested opens the quests that a request's filters pick, fires their rules, and returns the visible ones.
func (m *Machine) openRequested(req *call.Request) []*quest {
	defs := m.catalog.Quests
	if req.Quest != nil || req.Only != nil {
		ids := req.Only
		if req.Quest != nil {
			ids = []uint32{*req.Quest}
		}
		defs = nil
		for _, id := range ids {
			if d := m.catalog.Quest(id); d != nil {
				defs = append(defs, d)
			}
		}
	} else if !m.player.Whole {
		m.need.Whole = true
		return nil
	}
	quests, filter := make([]*quest, 0, len(defs)), req.Filter()
	for _, d := range defs {
		if filter.Picks(d.Class, d.Area) {
			q := m.open(d)
			q.evaluate()
			quests = append(quests, q)
		}
	}
	m.runQueued()
	return slices.DeleteFunc(quests, func(q *quest) bool { return !q.visible() })
}

func (m *Machine) lobby(req *call.Request) []effect.QuestView {
	quests := m.openRequested(req)
	if countsNamed := req.Only != nil && m.facts.ShowAll; !countsNamed {
		quests = slices.DeleteFunc(quests, func(q *quest) bool { return q.rec.Phase == record.Over && !q.previewed() })
	}
	return m.views(quests)
}

func notFound(req *call.Request) *fault.Error {
	if req.Quest == nil {
		return fault.New(fault.InvalidRequest, "quest is missing")
	}
	return fault.New(fault.NotFound, "this player has no quest %d", *req.Quest)
}

func (m *Machine) onQuest(req *call.Request) ([]effect.QuestView, *fault.Error) {
	if req.Quest == nil {
		return nil, notFound(req)
	}
	quests := m.openRequested(&call.Request{Quest: req.Quest})
	if len(quests) == 0 {
		return nil, notFound(req)
	}
	if req.Op != call.Quest {
		if refusal := quests[0].handleTaskRequest(req); refusal != nil {
			return nil, refusal
		}
		quests[0].resume()
		m.runQueued()
	}
	return m.views(quests), nil
}

func (m *Machine) claimAll(req *call.Request) *fault.Error {
	quests := m.openRequested(req)
	if req.Quest != nil && len(quests) == 0 {
		return notFound(req)
	}
	for claimed := true; claimed && m.refusal == nil; {
		claimed = false
		for _, q := range quests {
			for t := range q.tasks {
				if len(t.def.Options) == 0 && !q.stalled && t.claimForPlayer("claim") {
					claimed = true
					q.resume()
					m.runQueued()
				}
			}
		}
		if claimed && len(m.opened) > len(quests) {
			quests = m.openRequested(req) // an emit may have opened a window
		}
	}
	return nil
}

func (m *Machine) refresh(name string) *fault.Error {
	attr := m.catalog.Attr(name)
	if attr == nil || attr.Source == "" {
		return fault.New(fault.InvalidRequest, "%q is not an attribute with a data service as its source", name)
	}
	for _, d := range attr.Watchers {
		q := m.open(d)
		q.evaluate()
		if q.stale {
			m.refuseStale(q)
		}
	}
	m.runQueued()
	return nil
}
