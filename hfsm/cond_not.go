package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "not", Doc: "The opposite of a condition that is made only of value, done, completed and task_done.",
			Arg: def.PartArg, Drive: def.ByOpposite,
		},
		progress: func(t task, c *def.Cond) effect.Progress { return progressIf(t.fails(c.Parts[0])) },
		fails:    func(t task, c *def.Cond) bool { return t.holds(c.Parts[0]) },
		due:      standingDue,
	})
}
