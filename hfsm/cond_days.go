package hfsm

import (
	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/record"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "days", Doc: "The number of distinct days with an event.",
			Arg: def.AttrArg, Fields: []string{"at_least", "where"}, Drive: def.ByEvents,
		},
		byDay:    true,
		progress: counterProgress,
		fold: func(_ *def.Cond, n *record.Counter, _ *event.Event, day def.Day) {
			if day > n.Day {
				n.N, n.Day = n.N+1, day
			}
		},
	})
}
