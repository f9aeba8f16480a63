package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "largest", Doc: "The largest delta of one event.",
			Arg: def.AttrArg, Fields: []string{"at_least", "where", "of"}, Drive: def.ByEvents, Statistic: true,
			Amount: func(delta int64) int64 { return max(delta, 0) },
		},
		progress: counterProgress,
		count: func(_ task, c *def.Cond, n *record.Counter, ev *event.Event) bool {
			n.N = max(n.N, c.Measure(ev))
			return true
		},
	})
}
