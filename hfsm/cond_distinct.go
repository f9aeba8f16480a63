package hfsm

import (
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "distinct", Doc: "How many different values a tag has had.",
			Arg: def.AttrArg, Fields: []string{"at_least", "where", "tag"}, Drive: def.ByEvents,
			Statistic: true, MaxTarget: def.MaxDistinct,
		},
		progress: counterProgress,
		count: func(_ task, c *def.Cond, n *record.Counter, ev *event.Event) bool {
			if seen, isNew := n.Seen.With(def.TagOf(ev, c.Tag)); isNew {
				n.Seen, n.N = seen, capped.Add(n.N, 1)
			}
			return true
		},
	})
}
