package simulate

import (
	"math"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

const (
	// sessionGapMs without an event ends a session.
	sessionGapMs = 30 * 60 * 1000
	// maxRounds ends a visit to tasks that a player could accept and claim for ever.
	maxRounds = 8
)

// manner lists the rules that wait for the player to ask.
type manner struct {
	accepts, claims map[*def.Task]bool
	gates           map[*def.Attr]bool // that such a rule needs besides the asking, as a pass needs premium
}

func mannerOf(catalog *def.Catalog) manner {
	m := manner{map[*def.Task]bool{}, map[*def.Task]bool{}, map[*def.Attr]bool{}}
	for _, q := range catalog.Quests {
		for _, t := range q.Tasks {
			m.accepts[t], m.claims[t] = asks(t.Rules[def.Accept]) || asks(t.Rules[def.Loop]), asks(t.Rules[def.Claim])
			for _, rule := range t.Rules {
				if asks(rule) {
					rule.When.Walk(func(c *def.Cond) { m.gates[c.Attr.SentAs()] = true })
				}
			}
		}
	}
	return m
}

func asks(rule *def.Rule) (manual bool) {
	if rule != nil {
		rule.When.Walk(func(c *def.Cond) { manual = manual || c.Kind.Drive == def.ByPlayer })
	}
	return manual
}

// luck depends on nothing that a catalog could change, so that two catalogs meet the same players.
func (w *world) luck(p *player, salt uint64) *rand.Rand {
	return rand.New(rand.NewPCG(w.opts.Behaviour.Seed^xxhash.Sum64String(p.id), uint64(w.nowMs)^salt<<48))
}

// act plays one event, and what its player does around it: events say nothing of queries and claims.
func (w *world) act(p *player, s *step) {
	if p.lastMs == 0 || w.nowMs-p.lastMs > sessionGapMs {
		p.claims = w.luck(p, 0).Float64() < w.opts.Behaviour.Claims
		w.visit(p)
	} else if w.nowMs >= p.staleMs {
		w.visit(p) // or attempts would depend on whether some reward happened to lead to the lobby
	}
	p.lastMs = w.nowMs
	if !w.push(p, s) || !p.claims {
		return
	}
	if log, _ := w.machine.Effects(); w.beckons(log, w.index.Attr(&s.Event)) {
		w.visit(p)
	} else if log.Boxes {
		for _, req := range w.openings(nil) {
			w.request(p, req)
		}
	}
}

// beckons reports whether the last event may have given the player something to do. A visit after every
// event would come to the same, at many times the cost.
func (w *world) beckons(log *effect.Log, attr *def.Attr) bool {
	for i := range log.Moves {
		move := &log.Moves[i]
		t := w.catalog.Quest(move.Quest).Task(move.Task)
		if move.From == "locked" || move.To == "claimable" && w.claims[t] || move.To == "available" && w.accepts[t] {
			return true
		}
	}
	return w.gates[attr]
}

// visit opens the lobby and, in a session with claims, takes all that it offers.
func (w *world) visit(p *player) {
	for range maxRounds {
		lobby := w.request(p, &call.Request{Op: call.Quests}).Quests
		p.staleMs = math.MaxInt64
		for i := range lobby {
			for _, atMs := range []int64{lobby[i].ResetsAtMs, lobby[i].StartsAtMs} {
				if atMs > w.nowMs {
					p.staleMs = min(p.staleMs, atMs)
				}
			}
		}
		w.tally.show(&p.tracks, lobby, w.nowMs)
		if !p.claims {
			return
		}
		moved := false
		for _, req := range w.wishes(p, lobby) {
			if w.request(p, req).Refusal == nil {
				log, _ := w.machine.Effects()
				moved = moved || len(log.Moves)+len(log.Grants) > 0
			}
		}
		if !moved {
			return
		}
	}
}

// wishes are the requests that a lobby invites. The record is still that of the lobby's query.
func (w *world) wishes(p *player, lobby []effect.QuestView) (wishes []*call.Request) {
	claimAll := false
	for i := range lobby {
		quest := &lobby[i].Def.ID
		for j := range lobby[i].Tasks {
			view := &lobby[i].Tasks[j]
			switch t, state := view.Def, view.State; {
			case state == record.Claimable && len(t.Options) > 0:
				option := t.Options[w.luck(p, uint64(t.ID)+1).IntN(len(t.Options))]
				wishes = append(wishes, &call.Request{Op: call.Claim, Quest: quest, Task: t.ID, Option: option.Name})
			case state == record.Claimable:
				claimAll = true
			case state == record.Active && asks(t.Rules[def.Complete]):
				wishes = append(wishes, &call.Request{Op: call.Claim, Quest: quest, Task: t.ID, Option: firstOption(t)})
			case state == record.Available && asks(t.Rules[def.Accept]), state >= record.Done && asks(t.Rules[def.Loop]):
				wishes = append(wishes, &call.Request{Op: call.Accept, Quest: quest, Task: t.ID})
			}
		}
	}
	if claimAll {
		wishes = append(wishes, &call.Request{Op: call.ClaimAll})
	}
	return w.openings(wishes)
}

// openings appends a request for each box of the loaded record that the player would open.
func (w *world) openings(wishes []*call.Request) []*call.Request {
	for _, box := range w.catalog.Boxes {
		if w.opts.Behaviour.Boxes.opens(box, w.record.Holds(box.Name)) {
			wishes = append(wishes, &call.Request{Op: call.OpenBox, Box: box.Name})
		}
	}
	return wishes
}

func firstOption(t *def.Task) string {
	if len(t.Options) == 0 {
		return ""
	}
	return t.Options[0].Name
}
