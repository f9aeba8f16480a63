package registry

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/def"
)

// maxChanges bounds a report; nobody reads more.
const maxChanges = 1000

// changes is what a publish means for players.
type changes struct {
	said  []string
	count int
	// reconcile is set when records that nobody touches are affected: something in them is gone
	// or back, or a timer may be missing or wrong. When in doubt it is set, which only costs time.
	reconcile bool
}

func (c *changes) say(subject, format string, args ...any) {
	if c.count++; c.count <= maxChanges {
		c.said = append(c.said, subject+": "+fmt.Sprintf(format, args...))
	}
}

// note reports a field if it differs, and says whether it did.
func (c *changes) note(subject, field, before, after, effect string) bool {
	if before != after {
		c.say(subject, "%s changed (%s → %s); %s", field, before, after, effect)
	}
	return before != after
}

func (c *changes) reconcileIf(needed bool) { c.reconcile = c.reconcile || needed }

func (c *changes) lines() []string {
	lines := append([]string{}, c.said...)
	if c.count > maxChanges {
		lines = append(lines, fmt.Sprintf("and %d more changes", c.count-maxChanges))
	}
	return lines
}

func compare(before, after *def.Catalog, past lineage) *changes {
	c := &changes{}
	// Removals come first, so that a report that is cut short still shows them.
	for _, old := range before.Quests {
		if after.Quest(old.ID) == nil {
			c.reconcile = true
			c.say(questName(old), "removed; %s", settlement(old))
		}
	}
	reordered, last := false, -1
	for _, q := range after.Quests {
		old, ran := before.Quest(q.ID), q.Epoch <= past[q.ID]
		switch {
		case old == nil && ran:
			c.say(questName(q), "brought back; players resume the progress that they had at epoch %d", q.Epoch)
		case old == nil:
			c.say(questName(q), "added; it starts for each player at the first touch")
		case old.Epoch != q.Epoch && (ran || q.Epoch < old.Epoch):
			c.say(questName(q), "goes back to epoch %d, and players resume the progress that they had then; at epoch %d, %s", q.Epoch, old.Epoch, settlement(old))
		case old.Epoch != q.Epoch:
			c.say(questName(q), "restarted at epoch %d; %s, progress starts at 0, and rewards can be earned again", q.Epoch, settlement(old))
		default:
			c.quest(old, q)
		}
		if old == nil {
			c.reconcileIf(past[q.ID] > 0)
			continue
		}
		c.reconcileIf(old.Epoch != q.Epoch)
		reordered, last = reordered || old.Index < last, old.Index
	}
	if reordered {
		c.say("quests", "reordered; progress is kept")
	}
	c.attrs(before, after)
	c.boxes(before, after)
	return c
}

func questName(q *def.Quest) string {
	if q.Name == "" {
		return fmt.Sprintf("quest %d", q.ID)
	}
	return fmt.Sprintf("quest %d %q", q.ID, q.Name)
}

func settlement(old *def.Quest) string {
	if old.Drop {
		return "what is claimable is dropped"
	}
	return "what is claimable is paid"
}

// questFields are those that bear on timers.
var questFields = []struct {
	name   string
	spell  func(*def.Quest) string
	effect string
}{
	{"calendar", spellCalendar, "deadlines move, and no period comes twice"},
	{"reset", spellReset, "deadlines move"},
	{"window", spellWindow, "deadlines move"},
	{"unclaimed", spellUnclaimed, "it applies from the next reset or end of claims"},
	{"model", spellModel, "what is claimable or done stays so"},
	{"audience", spellAudience, "players who fall outside it count nothing more, and can still claim"},
	{"prerequisites", spellRequires, "they are judged at the next touch"},
	{"need", spellNeed, "it is judged at the next touch, and a finished quest stays done"},
}

func (c *changes) quest(old, q *def.Quest) {
	name := questName(q)
	for _, field := range questFields {
		c.reconcileIf(c.note(name, field.name, field.spell(old), field.spell(q), field.effect))
	}
	c.reconcileIf(old.Acts != q.Acts)
	c.note(name, "finish rewards", spellActions(old.Finish), spellActions(q.Finish), "those who have finished are not paid again")
	if old.Name != q.Name || old.Class != q.Class || old.Area != q.Area || !bytes.Equal(old.Meta, q.Meta) {
		c.say(name, "name, class, area or meta changed; progress is kept")
	}

	for _, t := range old.Tasks {
		if q.Task(t.ID) == nil {
			c.reconcile = true
			c.say(taskName(q, t), "removed; %s", settlement(old))
		}
	}
	reordered, last := false, -1
	for _, t := range q.Tasks {
		was := old.Task(t.ID)
		if was == nil {
			c.reconcile = true // it may be one that is brought back
			c.say(taskName(q, t), "added; it counts only events from now on")
			continue
		}
		c.task(q, was, t)
		reordered, last = reordered || was.Index < last, was.Index
	}
	if reordered {
		c.reconcile = true // in a sequence, another task's clock may start
		c.say(name, "tasks reordered; progress is kept")
	}
}

func taskName(q *def.Quest, t *def.Task) string { return fmt.Sprintf("task %d/%d", q.ID, t.ID) }

func (c *changes) task(q *def.Quest, old, t *def.Task) {
	name := taskName(q, t)
	timed := old.Timed || t.Timed
	for i, rule := range t.Rules {
		was, ruleName := old.Rules[i], def.RuleName(i)
		// These rules decide whether a reset or the end of a window pays.
		atDeadline := (q.Reset != def.NoReset || q.Window != nil) && (ruleName == def.Claim || q.Model.Shared)
		if before, after := spellWhen(was), spellWhen(rule); before != after {
			field, effect := conditionChange(was, rule)
			c.note(name, ruleName.String()+" "+field, before, after, effect)
			c.reconcileIf(timed || atDeadline)
		}
		if c.note(name, ruleName.String()+" rewards", spellDo(was), spellDo(rule), "it applies from now on, and nothing is paid again") {
			c.reconcileIf((timed || atDeadline) && (spellDo(was) == none || spellDo(rule) == none))
		}
		c.reconcileIf((was != nil && was.Leads) != (rule != nil && rule.Leads))
	}
	c.note(name, "claim options", spellOptions(old.Options), spellOptions(t.Options), "it applies to claims from now on")
	c.reconcileIf(c.note(name, "opens_day", fmt.Sprint(max(old.OpensDay, 1)), fmt.Sprint(max(t.OpensDay, 1)), "deadlines move"))
	if c.note(name, "loop", spellLoop(old), spellLoop(t), "runs that have ended still count") {
		c.reconcileIf(timed)
	}
	c.note(name, "weight", fmt.Sprint(old.Weight), fmt.Sprint(t.Weight), "it applies to tasks dealt from now on")
	if old.Name != t.Name || !bytes.Equal(old.Meta, t.Meta) {
		c.say(name, "name or meta changed; progress is kept")
	}
}

func spellLoop(t *def.Task) string {
	if t.Times == 0 {
		return fmt.Sprintf("unlimited, carry %t", t.Carry)
	}
	return fmt.Sprintf("%d times, carry %t", t.Times, t.Carry)
}

// conditionChange tells a new target from a new thing to count, by the keys of the stored counters.
func conditionChange(was, rule *def.Rule) (field, effect string) {
	if was == nil || rule == nil {
		return "condition", "it is judged at the next touch"
	}
	kept := 0
	for _, counter := range rule.Counters {
		if slices.ContainsFunc(was.Counters, func(old *def.Cond) bool { return old.Key == counter.Key }) {
			kept++
		}
	}
	switch {
	case kept == 0 && len(rule.Counters) > 0:
		return "condition", "its counter starts at 0"
	case kept < len(rule.Counters):
		return "condition", "the counters of its new parts start at 0, and the others are kept"
	case readsTime(was) || readsTime(rule):
		return "condition", "deadlines move, and progress is kept"
	case kept > 0 && kept == len(was.Counters):
		return "target", "progress is kept, and judged at the next touch"
	default:
		return "condition", "it is judged at the next touch"
	}
}

func readsTime(rule *def.Rule) (timed bool) {
	rule.When.Walk(func(c *def.Cond) { timed = timed || c.Kind.Drive == def.ByTime })
	return timed
}

func (c *changes) attrs(before, after *def.Catalog) {
	for _, old := range before.Attrs {
		if after.Attr(old.Name) == nil {
			c.say("attribute "+old.Name, "removed; its events are ignored")
		}
	}
	for _, attr := range after.Attrs {
		if old := before.Attr(attr.Name); old == nil {
			c.say("attribute "+attr.Name, "added")
		} else {
			c.note("attribute "+attr.Name, "definition", spellAttr(old), spellAttr(attr), "it applies to events from now on")
		}
	}
}

func (c *changes) boxes(before, after *def.Catalog) {
	for _, old := range before.Boxes {
		if after.Box(old.Name) == nil {
			c.say("box "+old.Name, "removed; players can no longer open it")
		}
	}
	for _, box := range after.Boxes {
		if old := before.Box(box.Name); old == nil {
			c.say("box "+box.Name, "added")
		} else {
			c.note("box "+box.Name, "definition", spellBox(old), spellBox(box), "it applies to what players have saved as well")
		}
	}
}
