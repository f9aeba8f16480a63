package hfsm

import (
	"github.com/questd/questd/internal/def"
)

func init() {
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "emit", Doc: "A further event for this player, handled once the rules have come to rest.",
			Arg: def.AttrArg, Fields: []string{"delta"},
		},
		do: func(at place, a *def.Action) {
			// By name, since the action may come from a catalog that has been replaced.
			m := at.q.m
			if attr := m.catalog.Attr(a.Attr.Name); attr != nil {
				m.queue = append(m.queue, followUp{attr: attr, delta: a.Amount})
			}
		},
	})
}
