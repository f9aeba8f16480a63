package edit

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// Reconciles reports whether stored progress means something else now, so that each player's records must be gone
// through before their next input.
func (c *Comparison) Reconciles() bool {
	return slices.ContainsFunc(c.Changes, Change.reconciles) || c.Rearms()
}

// Rearms reports whether players who are away must be visited too: a deadline of theirs may have come earlier or
// have no timer, or a removed task is to be paid. When in doubt it is true, which only costs time.
func (c *Comparison) Rearms() bool {
	return slices.ContainsFunc(c.Changes, func(change Change) bool { return change.rearms(c.NowMs) })
}

func (c Change) reconciles() bool {
	switch c.Kind {
	case QuestAdded:
		return c.Quest.Is.Locks()
	case QuestsReordered, HasEffects, FinishRewards, QuestLabels, Rewards, NeedsTimer, Options, Weight, TaskLabels,
		QuestShow, TaskShow, Language, BoxChanged:
		return false
	case AttrChanged:
		return c.Attr.Was != nil && c.Attr.Is != nil && c.Attr.Was.Source != c.Attr.Is.Source
	default:
		return true
	}
}

func (c Change) rearms(nowMs int64) bool {
	switch c.Kind {
	case QuestRemoved, QuestRestarted, QuestResumed, TaskAdded, TaskRemoved, TaskResumed, TasksReordered,
		Days, WeekStart, Reset, Unclaimed, Model, Audience, Requires, Need, OpensDay:
		return true
	case Window:
		// A player who is away runs on the old catalog up to the latest publish. Its end must not stop a clock.
		return !onlyExtended(c.Quest.Was, c.Quest.Is, nowMs) || keepsTime(c.Quest.Is)
	case HasEffects:
		return c.Quest.Is.HasEffects
	case NeedsTimer:
		rule := c.Rules().Is
		return rule != nil && rule.NeedsTimer && c.Task.Is.Timed
	case Condition:
		// A timeout or an abandon that comes later may let the task reach a deadline that had no timer.
		return c.Quest.Is.Model.Shared || c.hasDeadline() && (c.Sooner() || c.EndsTask())
	case Rewards:
		return c.hasDeadline() && len(actionsOf(c.Rules().Was)) == 0
	case Runs:
		return c.hasDeadline()
	default:
		return false
	}
}

func (c Change) hasDeadline() bool {
	return c.Task.Is.Timed || c.Quest.Is.Reset != def.NoReset || c.Quest.Is.Window != nil
}

// keepsTime reports whether time moves the quest even while its window stays open.
func keepsTime(q *def.Quest) bool {
	return q.Reset != def.NoReset || slices.ContainsFunc(q.Tasks, func(t *def.Task) bool { return t.Timed })
}

// onlyExtended reports whether a fixed window that has not ended for anyone now ends no sooner.
// Timers set for the old end then fire early, and set themselves again.
func onlyExtended(was, q *def.Quest, nowMs int64) bool {
	if was.Window == nil || q.Window == nil || was.Window.FromEvent != nil || q.Window.FromEvent != nil {
		return false
	}
	if was.Recurs() || q.Recurs() {
		return false
	}
	noSooner := func(before, after def.Moment) bool {
		return after.Time.IsZero() ||
			!before.Time.IsZero() && before.Local == after.Local && !after.Time.Before(before.Time)
	}
	before, after := was.Window, q.Window
	return nowMs < Ends(was).FirstMs && sameMoment(before.From, after.From) &&
		noSooner(before.Until, after.Until) && noSooner(before.ClaimUntil, after.ClaimUntil)
}
