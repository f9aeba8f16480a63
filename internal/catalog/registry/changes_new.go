package registry

import (
	"fmt"
	"strings"

	"github.com/questd/questd/internal/model/def"
)

// maxToldTasks is how many of a new quest's tasks its line names. The diff has them all.
const maxToldTasks = 5

// introduce says when a new quest runs, for whom, what it asks and what it pays.
func introduce(q *def.Quest) string {
	parts := []string{"always open"}
	if q.Window != nil {
		parts[0] = "open " + spellWindow(q)
	}
	if q.Reset != def.NoReset {
		parts = append(parts, "resets each "+spellReset(q))
	}
	if q.Window != nil || q.Reset != def.NoReset {
		parts[len(parts)-1] += " (" + spellCalendar(q) + ")"
	}
	if q.Audience != nil {
		parts = append(parts, "for "+spellAudience(q))
	}
	if requires := spellRequires(q); requires != none {
		parts = append(parts, "needs "+requires)
	}
	for _, t := range q.Tasks[:min(len(q.Tasks), maxToldTasks)] {
		parts = append(parts, fmt.Sprintf("task %d has %s", t.ID, introduceTask(t)))
	}
	if more := len(q.Tasks) - maxToldTasks; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more tasks", more))
	}
	if len(q.Finish) > 0 {
		parts = append(parts, "finishing gives "+def.ActionWords(q.Finish))
	}
	return strings.Join(parts, "; ")
}

// introduceTask names a task's goal and reward.
func introduceTask(t *def.Task) string {
	var rewards []string
	for name := range def.RuleCount {
		switch rule := t.Rules[name]; {
		case rule == nil || len(rule.Do) == 0:
		case name == def.Claim:
			rewards = append(rewards, spellDo(rule))
		default:
			rewards = append(rewards, fmt.Sprintf("%s on %s", spellDo(rule), name))
		}
	}
	if len(t.Options) > 0 {
		rewards = append(rewards, "a choice of "+spellOptions(t.Options))
	}
	goal := "the goal " + spellWhen(t.Rules[def.Complete])
	if len(rewards) == 0 {
		return goal + ", and no reward"
	}
	return goal + ", and the reward " + strings.Join(rewards, ", ")
}
