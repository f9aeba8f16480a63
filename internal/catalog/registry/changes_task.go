package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

func taskName(change edit.Change) string {
	return fmt.Sprintf("task %d/%d", change.Quest.Is.ID, cmp.Or(change.Task.Is, change.Task.Was).ID)
}

// taskFields are the changes whose effect is always told in the same words.
var taskFields = map[edit.Kind]struct {
	name   string
	spell  func(*def.Task) string
	effect string
}{
	edit.Options: {
		"claim options",
		func(t *def.Task) string { return spellOptions(t.Options) },
		"it applies to claims from now on",
	},
	edit.OpensDay: {"opens_day", func(t *def.Task) string { return fmt.Sprint(max(t.OpensDay, 1)) }, "deadlines move"},
	edit.Runs:     {"loop", spellLoop, "runs that have ended still count"},
	edit.TaskShow: {
		"show",
		func(t *def.Task) string { return t.Show.String() },
		"progress is kept, and counts while it is hidden",
	},
	edit.Weight: {
		"weight",
		func(t *def.Task) string { return fmt.Sprint(t.Weight) },
		"it applies to tasks dealt from now on",
	},
}

func (t *reportWriter) task(change edit.Change) {
	name := taskName(change)
	switch change.Kind {
	case edit.TaskRemoved:
		t.retire(change.Quest.Was, name, "removed", change.Task.Was)
	case edit.TaskAdded:
		t.say(name, "added; %s; it has %s", t.startOf(change), introduceTask(change.Task.Is))
	case edit.TaskResumed:
		goesOn := "players resume the progress that they had in this period"
		if len(change.Quest.Is.Tiers(change.Task.Is, t.Old)) > 0 {
			goesOn = t.startOf(change)
		}
		t.say(name, "brought back; %s; what was dropped is claimable again, and what was paid stays done", goesOn)
	case edit.Condition:
		t.condition(change)
	case edit.Rewards:
		field := change.Rule.String() + " rewards"
		t.say(name, "%s", changed(field, change.Rules(), spellDo, "it applies from now on, and nothing is paid again"))
	case edit.TaskLabels:
		t.say(name, "name, description or meta changed; progress is kept")
	default:
		if field, told := taskFields[change.Kind]; told {
			t.say(name, "%s", changed(field.name, change.Task, field.spell, field.effect))
		}
	}
}

// startOf says where a task that is added starts from.
func (t *reportWriter) startOf(change edit.Change) string {
	tiers := change.Quest.Is.Tiers(change.Task.Is, t.Old)
	if len(tiers) == 0 {
		return "it counts only events from now on"
	}
	ids := def.ListWords(tiers, func(tier *def.Task) string { return fmt.Sprintf("%d/%d", change.Quest.Is.ID, tier.ID) })
	return "it starts from the highest count among its tiers (" + ids + "), and may be complete at once"
}

func (t *reportWriter) condition(change edit.Change) {
	field := change.Rule.String() + " condition"
	if change.OnlyTargets() {
		field = change.Rule.String() + " target"
	}
	counts := t.Counts(change)
	timing, endsNow := t.timing(change)
	effects := slices.DeleteFunc(
		[]string{spellCounts(counts), timing, t.earned(change)},
		func(s string) bool { return s == "" },
	)
	line := changed(field, change.Rules(), spellWhen, strings.Join(effects, "; "))
	if endsNow || t.barsClaims(change) || change.Rule == def.Complete && counts.Dropped > 0 && counts.Fresh+counts.Restored > 0 {
		t.alert(taskName(change), "%s", line)
	} else {
		t.say(taskName(change), "%s", line)
	}
}

const formerCount = "the count that players had before comes back, in place of the present one"

func spellCounts(counts edit.Counts) string {
	switch {
	case counts.Fresh+counts.Restored == 0 && counts.Kept > 0:
		return "progress is kept"
	case counts.Kept+counts.Restored == 0 && counts.Fresh > 0:
		return "its count starts at 0"
	case counts.Kept+counts.Fresh == 0 && counts.Restored > 0:
		return formerCount
	}
	var parts []string
	for _, some := range []struct {
		count int
		start string
	}{{counts.Kept, "kept"}, {counts.Restored, "back as it was before"}, {counts.Fresh, "from 0"}} {
		if some.count > 0 {
			parts = append(parts, fmt.Sprintf("%s for %d", some.start, some.count))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "of its parts, the count is " + strings.Join(parts, ", ")
}

// timing says from when the changed rule applies, and whether that can end a task at once.
func (t *reportWriter) timing(change edit.Change) (text string, endsNow bool) {
	rule, timed := change.Rules(), change.Task.Is.ReadsTime(change.Rule)
	switch {
	case rule.Is == nil:
		return "it no longer fires", false
	case change.EndsTask() && rule.Is.AddedMs == t.NowMs:
		return "it counts only from this publish", false
	case change.EndsTask() && change.Sooner():
		return "active tasks that already meet it end now", true
	case change.Rule == def.Loop && rule.Was == nil && timed:
		return "it counts from when the task ended", false
	case timed:
		return "deadlines move", false
	default:
		return "it is judged before the player's next input", false
	}
}

// barsClaims reports whether players may no longer be able to claim what they have earned.
func (t *reportWriter) barsClaims(change edit.Change) bool {
	return change.Rule == def.Claim && claimHasCondition(change.Task.Is) && change.Later() &&
		t.hasPlayers(change.Quest.Was)
}

// earned says what a changed rule leaves to those who had reached the old goal.
func (t *reportWriter) earned(change edit.Change) string {
	switch {
	case t.barsClaims(change):
		return "what is claimable now can be claimed only once this holds"
	case change.Rule != def.Complete:
		return ""
	case len(change.Task.Is.Raises) > len(change.Task.Was.Raises):
		return "members who had qualified for the old goal can still claim"
	case change.Task.Is.Carry && change.OnlyTargets():
		return "a run that is already claimable has used its own target, and carries the rest"
	default:
		return "what is claimable or done stays so"
	}
}
