package def

import "slices"

// Tiers lists the tasks whose count a task takes over that was added to the quest since the old catalog.
// They are the tiers that stay, as they are now, and those that have been removed, as they were.
// It is empty unless one stays, or had handed its count on before it went.
func (q *Quest) Tiers(added *Task, old *Catalog) []*Task {
	counting, before := q.tierCounting(added), old.QuestOfField(q.Field)
	if counting == "" || before == nil {
		return nil
	}
	var staying, removed []*Task
	for _, was := range before.Tasks {
		is := q.Task(was.ID)
		switch {
		case is != nil && q.tierCounting(is) == counting:
			staying = append(staying, is)
		case is == nil && before.tierCounting(was) == counting:
			removed = append(removed, was)
		}
	}
	if len(staying) == 0 && added.CountsSince > old.Version {
		return nil
	}
	return append(staying, removed...)
}

// tierCounting says what the task counts, if it is a tier: one that counts one thing from the period's start.
func (q *Quest) tierCounting(t *Task) string {
	goal := t.Rules[Complete].When
	startsAtOnce := t.Rules[Accept].When.Kind.Drive == Always && t.OpensDay <= 1
	if !q.Model.Independent || goal.Kind.Drive != ByEvents || !startsAtOnce || t.Rules[Loop] != nil {
		return ""
	}
	return goal.counting()
}

// linkAddingUp sets OnlyAddsUp and, if that holds, SameAsPrevious.
func (q *Quest) linkAddingUp() {
	q.OnlyAddsUp = q.Model.Independent && q.Show != ShowStarted &&
		!slices.ContainsFunc(q.Tasks, func(t *Task) bool { return !t.onlyAddsUp() })
	for i := 1; q.OnlyAddsUp && i < len(q.Tasks); i++ {
		goal, before := q.Tasks[i].Rules[Complete].When, q.Tasks[i-1].Rules[Complete].When
		goal.SameAsPrevious = goal.MeasuresLike(before) && goal.Where.same(before.Where)
	}
}

func (t *Task) onlyAddsUp() bool {
	accept, goal, claim := t.Rules[Accept], t.Rules[Complete].When, t.Rules[Claim].When
	return accept.When.Kind.Drive == Always && len(accept.Do) == 0 && t.OpensDay <= 1 &&
		goal.Kind.Sums && !goal.Kind.Falls() && goal.MaxPerDay == 0 && goal.MaxPerWeek == 0 && goal.ResetOn == nil &&
		(claim.Kind.Drive == Always || claim.Kind.Drive == ByPlayer) &&
		t.Rules[Timeout] == nil && t.Rules[Abandon] == nil && t.Rules[Loop] == nil
}
