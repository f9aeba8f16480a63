package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/explain"
)

func init() {
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "grant", Doc: "Pays the player an amount of an item.",
			Arg: def.TextArg, Fields: []string{"amount", "meta"}, Reward: true,
		},
		do: func(at actionSite, a *def.Action) {
			log := &at.q.m.log
			log.Grants = append(log.Grants, effect.Grant{
				Origin: at.origin, Source: at.source(), ID: at.id(), Item: a.Text, Amount: a.Amount, Meta: string(a.Meta),
			})
			at.notePaid(a.Text, "", a.Amount)
			if w := at.q.m.explainer; w != nil {
				w.paid(at.origin, explain.Payout{ID: at.id(), Item: a.Text, Amount: a.Amount})
			}
		},
	})
}
