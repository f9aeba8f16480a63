package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/explain"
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
			box.Amount = max(box.Amount, min(saturatingAdd(box.Amount, a.Amount), a.Box.Cap))
			m.changed, m.log.Boxes = true, true
			if m.explainer != nil {
				m.explainer.paid(at.origin, explain.Payout{Item: a.Box.Item, Amount: box.Amount - before, Box: a.Box.Name})
			}
		},
	})
}
