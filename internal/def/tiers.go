package def

// Tiers lists the tasks whose count a task takes over when a publish adds it to the quest that was `before`.
// They are the tiers that stay, as they are now, and those that the same publish removes, as they were.
// It is empty unless one stays.
func (q *Quest) Tiers(added *Task, before *Quest) []*Task {
	counting := q.tierCounting(added)
	if counting == "" {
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
	if len(staying) == 0 {
		return nil
	}
	return append(staying, removed...)
}

// tierCounting says what the task counts, if it is a tier: one that counts one thing from the period's start.
func (q *Quest) tierCounting(t *Task) string {
	goal := t.Rules[Complete].When
	startsAtOnce := t.Rules[Accept].When.Kind.Drive == Always && t.OpensDay <= 1
	if q.Model.Name != "parallel" || goal.Kind.Drive != ByEvents || !startsAtOnce || t.Rules[Loop] != nil {
		return ""
	}
	return goal.counting()
}
