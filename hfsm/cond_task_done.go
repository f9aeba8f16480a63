package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "task_done", Doc: "How many of these tasks of the same quest have been done in this period.",
			Arg: def.TasksArg, Fields: []string{"at_least"}, Drive: def.ByTasks,
		},
		progress: func(t task, c *def.Cond) effect.Progress {
			_, inTime := t.q.tasksDone(c)
			return progressOf(inTime, c.AtLeast)
		},
		fails: func(t task, c *def.Cond) bool {
			done, _ := t.q.tasksDone(c)
			return done < c.AtLeast
		},
	})
}

// tasksDone counts the listed tasks that have been done, and those of them that a late event may build on.
func (q *quest) tasksDone(c *def.Cond) (done, inTime int64) {
	for _, d := range c.Tasks {
		rec := &q.rec.Tasks[d.Index]
		if !rec.WasDone {
			continue
		}
		done++
		if !rec.ClaimedLate || q.seesLateClaims(c.In) {
			inTime++
		}
	}
	return done, inTime
}

// seesLateClaims reports whether a rule may rest on a claim that was made at or after the period's end. In a replay,
// such a claim begins no run, and completes a task only if it was made at the very instant of the end.
func (q *quest) seesLateClaims(name def.RuleName) bool {
	if q.replay == nil || q.rec.Phase != record.Open {
		return true
	}
	return name != def.Accept && name != def.Loop && q.replay.untilMs == q.replay.claimsMs
}
