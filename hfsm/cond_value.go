package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "value", Doc: "The attribute's current value, whenever it was reached.",
			Arg: def.AttrArg, Fields: []string{"at_least", "at_most"}, Drive: def.ByValue,
		},
		progress: func(t task, c *def.Cond) effect.Progress {
			n, known := t.valueFor(c)
			switch {
			case c.AtLeast <= 0:
				return progressIf(known && c.Admits(n))
			case !known || n > c.AtMost:
				return progressOf(0, c.AtLeast)
			default:
				return progressOf(n, c.AtLeast)
			}
		},
		fails: func(t task, c *def.Cond) bool {
			n, known := t.valueFor(c)
			return known && !c.Admits(n)
		},
		due: standingDue,
	})
}

// standingDue leaves a remote value to be read at the deadline, since it may have changed by then.
func standingDue(t task, c *def.Cond) int64 {
	if readsRemote(c) || t.holds(c) {
		return always
	}
	return def.Never
}
