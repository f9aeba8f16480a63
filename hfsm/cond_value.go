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
				return progressIf(known && c.AtLeast <= n && n <= c.AtMost)
			case !known || n > c.AtMost:
				return progressOf(0, c.AtLeast)
			default:
				return progressOf(n, c.AtLeast)
			}
		},
		due: func(t task, c *def.Cond) int64 {
			// A remote value may have changed by the deadline, so it is read only then.
			if c.Attr.Source != "" || t.holds(c) {
				return always
			}
			return def.Never
		},
	})
}
