package catalog

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// These warnings are about a task that nobody can get to: because it is hidden, waits for itself, or never loops.

func (p *parser) lintShow(q *quest) {
	if q.Show == def.ShowUnlocked && !q.Locks() {
		p.warnf(q.at.near("show"), "nothing locks the quest, so it is always shown")
	}
	if q.Show != def.ShowAlways && q.Window != nil && !q.Window.Preview.IsZero() {
		p.warnf(q.at.near("window", "preview"), "preview does nothing beside `show: %s`, which hides the quest", q.Show)
	}
	stuck := func(t *task) bool { return t.waitsForRequest(q.Show) }
	if !slices.ContainsFunc(q.tasks, func(t *task) bool { return !stuck(t) }) {
		p.warnf(q.at.near("show"), "the quest is never shown: its tasks wait for a request, and a hidden quest takes none")
	}
	for _, t := range q.tasks {
		if t.waitsForRequest(t.Show) {
			p.warnf(t.at.near("show"), "the task is never shown: it waits for a request, and a hidden task takes none")
		}
	}
}

// waitsForRequest reports whether the task cannot get as far as `show` asks without the player's own request.
func (t *task) waitsForRequest(show def.Show) bool {
	unasked := func(c *def.Cond) bool { return c.Kind.Drive != def.ByPlayer }
	switch show {
	case def.ShowStarted:
		return !t.can(def.Accept, unasked) || t.Rules[def.Complete].When.Kind.Drive == def.ByPlayer
	case def.ShowCompleted:
		return !t.can(def.Accept, unasked) || !t.can(def.Complete, unasked)
	default:
		return false
	}
}

// lintOrder warns of tasks that wait, by task_done, for themselves or for each other.
func (p *parser) lintOrder(q *quest) {
	doable := make([]bool, len(q.tasks))
	possible := func(c *def.Cond) bool {
		var n int64
		for _, other := range c.Tasks {
			if doable[other.Index] {
				n++
			}
		}
		return c.Kind.Drive != def.ByTasks || n >= c.AtLeast
	}
	waiting := slices.Clone(q.tasks)
	for before := 0; before != len(waiting); {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(t *task) bool {
			doable[t.Index] = t.can(def.Accept, possible) && t.can(def.Complete, possible) && t.can(def.Claim, possible)
			return doable[t.Index]
		})
	}
	if len(waiting) > 0 {
		p.warnf(waiting[0].at, "task_done goes round in a cycle, so this can never be done: task %s",
			join(waiting, ", ", func(t *task) string { return fmt.Sprint(t.ID) }))
	}
}

func (p *parser) lintLoopFrom(t *task) {
	at := t.at.near("loop", "from")
	if t.Rules[def.Loop] == nil || t.Final == [def.RuleCount]bool{} {
		return
	}
	happens := func(name def.RuleName) bool {
		return !t.Final[name] && (t.Rules[name] != nil || name == def.Abandon && t.quest.Model.OneWinner)
	}
	if !slices.ContainsFunc(endings[:], happens) {
		p.warnf(at, "the task has no timeout or abandon that leads to these states, so it never loops")
	}
	if t.Carry && t.Final[def.Claim] {
		p.warnf(at, "carry does nothing unless the task loops from done")
	}
}
