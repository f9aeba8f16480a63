package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(countingQuests("done", "How many of these quests have ever been done.", everDone))
	addCondition(countingQuests("completed",
		"How many of these quests have ever had enough tasks claimable; no claim is needed.", everCompleted))
}

func countingQuests(name, doc string, which milestone) *condition {
	// The quests that have reached the milestone, and those of them that had by the time of a replay.
	count := func(t task, c *def.Cond) (byNow, byThen int64) {
		for _, d := range c.Quests {
			reached, atMs := t.q.sees(d, which)
			if !reached {
				continue
			}
			byNow++
			if t.q.replay == nil || atMs <= t.q.m.calendarMs() {
				byThen++
			}
		}
		return byNow, byThen
	}
	return &condition{
		CondKind: def.CondKind{Name: name, Doc: doc, Arg: def.QuestsArg, Fields: []string{"at_least"}, Drive: def.ByQuests},
		progress: func(t task, c *def.Cond) effect.Progress {
			_, byThen := count(t, c)
			return progressOf(byThen, c.AtLeast)
		},
		fails: func(t task, c *def.Cond) bool {
			byNow, _ := count(t, c)
			return byNow < c.AtLeast
		},
	}
}
