package hfsm

import (
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
)

func init() {
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "deposit", Doc: "Adds to a box; what passes its cap is lost.",
			Arg: def.BoxArg, Fields: []string{"amount"}, Reward: true,
		},
		do: func(at actionSite, a *def.Action) {
			m := at.q.m
			box := m.player.Box(a.Box.Name)
			before := box.Amount
			// A cap that was lowered takes nothing out.
			box.Amount = max(box.Amount, min(capped.Add(box.Amount, a.Amount), a.Box.Cap))
			m.changed, m.log.Boxes = true, true
			at.notePaid(a.Box.Item, a.Box.Name, box.Amount-before)
			if m.explainer != nil {
				m.explainer.paid(at.origin, explain.Payout{Item: a.Box.Item, Amount: box.Amount - before, Box: a.Box.Name})
			}
		},
	})
}

func (m *Machine) openBox(name string) *fault.Error {
	d := m.catalog.Box(name)
	if d == nil {
		return fault.New(fault.NotFound, "there is no box %q", name)
	}
	held := m.player.Holds(name)
	if held < max(d.OpensFrom, 1) {
		return fault.New(fault.ConditionUnmet, "box %q holds %d, and opens from %d", name, held, d.OpensFrom)
	}
	box := m.player.Box(name)
	m.log.Grants = append(m.log.Grants, effect.Grant{
		Origin: effect.Origin{TimeMs: m.nowMs, Reason: "box"},
		ID:     afterErasures(makeID(m.player.ID, "box/"+name, box.Openings), m.player.Erasures),
		Item:   d.Item, Amount: held, Box: name,
	})
	if g := m.log.Grants[len(m.log.Grants)-1]; m.explainer != nil {
		m.explainer.paid(g.Origin, explain.Payout{ID: g.ID, Item: g.Item, Amount: held, Box: name})
	}
	box.Amount, box.Openings = 0, box.Openings+1
	m.changed, m.log.Boxes = true, true
	return nil
}
