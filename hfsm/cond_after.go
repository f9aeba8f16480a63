package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "after", Doc: "Time since the task entered its state, such as 90s, 10m, 8h or 7d.",
			Arg: def.DurationArg, Drive: def.ByTime,
		},
		due:   afterDue,
		holds: func(t task, c *def.Cond) bool { return t.q.m.nowMs >= afterDue(t, c) },
		progress: func(t task, c *def.Cond) effect.Progress {
			seconds := max((c.After.Milliseconds()+999)/1000, 1)
			if t.rec.SinceMs == 0 {
				return progressOf(0, seconds)
			}
			left := afterDue(t, c) - t.q.m.nowMs
			return progressOf(seconds-(left+999)/1000, seconds)
		},
	})
}

func afterDue(t task, c *def.Cond) int64 {
	if t.rec.SinceMs == 0 {
		return def.Never
	}
	return max(t.rec.SinceMs, t.def.Rules[c.In].AddedMs) + c.After.Milliseconds()
}
