// Package edit says what a publish means. It compares two catalogs, and gives the newer one what it inherits
// from those before it. The state machines act on that, and the publish report puts it into words.
package edit

import (
	"cmp"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// keepWeekMoves is how long a move of `week_starts` can bear on a week that is running or still open.
const keepWeekMoves = 3 * 7 * 24 * time.Hour

// Follow gives `next`, which is freshly linked and has its Version, all that it inherits, and says how it differs.
//
// `old` is the live catalog: nil, or version 0, before the first. `rolledBackTo` is nil but for a rollback.
// `former` are the versions in which returning quests and tasks last ran, newest first. Without them, these
// return as they were in `rolledBackTo`.
func Follow(old, next, rolledBackTo *def.Catalog, nowMs int64, former ...*def.Catalog) *Comparison {
	first := old == nil || old.Version == 0 && len(old.Quests) == 0
	none := &def.Catalog{}
	s := succession{
		old: cmp.Or(old, none), target: cmp.Or(rolledBackTo, none),
		first: first, version: next.Version, nowMs: nowMs,
	}
	s.past = slices.Concat([]*def.Catalog{s.old}, former, []*def.Catalog{s.target})
	for _, attr := range next.Attrs {
		s.attr(attr)
		s.statistic(attr)
		s.dated(attr)
	}
	for _, q := range next.Quests {
		s.quest(q)
	}

	c := s.compare(next)
	next.Reconcile, next.ReconcileMs, next.Rearm = s.old.Reconcile, s.old.ReconcileMs, s.old.Rearm
	if first {
		return c
	}
	if c.Rearms() {
		next.Rearm = next.Version
	}
	if c.Reconciles() {
		next.Reconcile, next.ReconcileMs = next.Version, nowMs
	}
	return c
}

// succession is one publish.
type succession struct {
	old, target *def.Catalog   // empty where there is none
	past        []*def.Catalog // all that are known, newest first
	first       bool
	version     int64
	nowMs       int64
}

// lastRun finds the quest, at this epoch, as it was last live. It is nil for one that is new.
func (s *succession) lastRun(q *def.Quest) *def.Quest {
	for _, c := range s.past {
		if was := c.QuestOfField(q.Field); was != nil {
			return was
		}
	}
	return nil
}

func (s *succession) attr(attr *def.Attr) {
	for _, c := range s.past {
		was := c.Attr(attr.Name)
		if was == nil {
			continue
		}
		attr.IDsFromMs, attr.FormerDedupe = was.IDsFromMs, was.FormerDedupe
		if attr.Dedupe <= was.Dedupe {
			return
		}
		attr.IDsFromMs, attr.FormerDedupe = s.nowMs, was.Dedupe
		// An earlier growth still matters while the window that it led to reaches back before it.
		if was.IDsFromMs != 0 && s.nowMs-was.IDsFromMs < was.Dedupe.Milliseconds() {
			attr.FormerDedupe = min(was.Dedupe, was.FormerDedupe)
		}
		return
	}
}

// statistic lets one go on from the count that it had, by the rule that holds for a counting part of a task.
func (s *succession) statistic(attr *def.Attr) {
	if attr.Statistic == nil {
		return
	}
	for _, c := range []*def.Catalog{s.old, s.target} {
		was := c.Attr(attr.Name)
		if was != nil && was.Statistic != nil && was.Statistic.MeasuresLike(attr.Statistic) &&
			overlap(was.Statistic.Where, attr.Statistic.Where) {
			attr.Field, attr.DatedFromMs = was.Field, was.DatedFromMs
			return
		}
	}
	attr.Field = attr.StatisticField(s.version)
	if !s.first {
		attr.DatedFromMs = s.nowMs
	}
}

// dated notes since when the time of each of the attribute's events has been kept.
func (s *succession) dated(attr *def.Attr) {
	if s.first || !attr.Recorded() || attr.Statistic != nil {
		return
	}
	attr.DatedFromMs = s.nowMs
	was := s.old.Attr(attr.Name)
	// A mistake that is undone within a day must not start every player's absence again.
	undoneSoon := s.target.Version == s.old.Version-1 && s.nowMs-s.old.ReconcileMs < (24*time.Hour).Milliseconds()
	if undoneSoon && (was == nil || !was.Recorded()) {
		was = s.target.Attr(attr.Name)
	}
	if was != nil && was.Recorded() {
		attr.DatedFromMs = was.DatedFromMs
	}
}

func (s *succession) quest(q *def.Quest) {
	was, back := s.lastRun(q), s.target.QuestOfField(q.Field)
	q.OtherEpochs = otherEpochs(q, cmp.Or(s.old.Quest(q.ID), was))
	if was == nil {
		if !s.first {
			q.AddedMs = s.nowMs
		}
		return
	}
	q.AddedMs, q.EditedIn = cmp.Or(back, was).AddedMs, was.EditedIn
	q.Calendar.WeekMoves = s.weekMoves(was, q)
	s.rounds(was, q, back)
	for _, t := range q.Tasks {
		s.task(t, was.Task(t.ID), taskOf(back, t.ID))
		t.Raises = s.raises(q, t)
	}
	s.tiers(was, q)
	if edited(was, q) {
		q.EditedIn = s.version
	}
}

// tiers notes how far back each task's count reaches.
func (s *succession) tiers(was, q *def.Quest) {
	var added []*def.Task
	for _, t := range q.Tasks {
		if before := was.Task(t.ID); before != nil {
			t.CountsSince = before.CountsSince
		} else {
			t.CountsSince, added = s.version, append(added, t)
		}
	}
	for _, t := range added {
		for _, tier := range q.Tiers(t, s.old) {
			t.CountsSince = min(t.CountsSince, tier.CountsSince)
		}
	}
}

// otherEpochs carries on the epochs of the quest that q replaces, if there is one.
func otherEpochs(q, replaced *def.Quest) []int64 {
	if replaced == nil {
		return nil
	}
	if replaced.Epoch == q.Epoch {
		return replaced.OtherEpochs
	}
	epochs := append(slices.Clone(replaced.OtherEpochs), replaced.Epoch)
	return slices.DeleteFunc(epochs, func(epoch int64) bool { return epoch == q.Epoch })
}

func taskOf(q *def.Quest, id uint32) *def.Task {
	if q == nil {
		return nil
	}
	return q.Task(id)
}

func ruleOf(t *def.Task, name def.RuleName) *def.Rule {
	if t == nil {
		return nil
	}
	return t.Rules[name]
}

// task fills in a task from the one that it replaces and the one that it returns to. Either may be nil.
func (s *succession) task(t, was, back *def.Task) {
	t.AddedMs = s.nowMs
	if known := cmp.Or(back, was); known != nil {
		t.AddedMs = known.AddedMs
	}
	for name := range def.RuleCount {
		if rule := t.Rules[name]; rule != nil {
			rekey(name, rule, ruleOf(was, name), ruleOf(back, name), s.version)
			rule.AddedMs = s.ruleAddedMs(name, t, was, back)
		}
	}
}

func (s *succession) ruleAddedMs(name def.RuleName, t, was, back *def.Task) int64 {
	switch {
	case ruleOf(back, name) != nil:
		return back.Rules[name].AddedMs
	case was == nil || name != def.Timeout && name != def.Abandon:
		return 0
	case was.Rules[name] == nil || t.ReadsTime(name) && !was.ReadsTime(name):
		return s.nowMs
	default:
		return was.Rules[name].AddedMs
	}
}

// raises never forgets one, not even in a rollback: each names a part of the team's sum.
func (s *succession) raises(q *def.Quest, t *def.Task) []def.Raise {
	for _, c := range s.past {
		wasQuest := c.QuestOfField(q.Field)
		was := taskOf(wasQuest, t.ID)
		switch {
		case was == nil:
		case raisesTeamGoal(wasQuest, q, was, t):
			goal := was.Rules[def.Complete].When
			return append(slices.Clone(was.Raises), def.Raise{
				Version: s.version, Key: goal.Key, Target: goal.AtLeast, MinContribution: wasQuest.MinContribution,
			})
		default:
			return was.Raises
		}
	}
	return nil
}

func raisesTeamGoal(wasQuest, q *def.Quest, was, t *def.Task) bool {
	higher := t.Rules[def.Complete].When.AtLeast > was.Rules[def.Complete].When.AtLeast
	return wasQuest.Model.Shared && q.Model.Shared && (higher || q.MinContribution > wasQuest.MinContribution)
}

func (s *succession) weekMoves(was, q *def.Quest) []def.WeekMove {
	moves := slices.Clone(was.Calendar.WeekMoves)
	if was.Weekly && was.Calendar.WeekStarts != q.Calendar.WeekStarts {
		moves = append(moves, def.WeekMove{AtMs: s.nowMs, Was: was.Calendar.WeekStarts})
	}
	for len(moves) > 1 && moves[0].AtMs < s.nowMs-keepWeekMoves.Milliseconds() {
		moves = moves[1:]
	}
	return moves
}

// edited reports whether stored progress may now meet a condition that it did not, or the reverse.
func edited(was, q *def.Quest) bool {
	if was.Need != q.Need || was.MinContribution != q.MinContribution || !bothOrNeither(was.Unlock, q.Unlock, sameCond) {
		return true
	}
	return slices.ContainsFunc(q.Tasks, func(t *def.Task) bool {
		old := was.Task(t.ID)
		return old != nil && !slices.EqualFunc(old.Rules[:], t.Rules[:], sameWhen)
	})
}
