package hfsm

import (
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// countFast is the fast path for most events. If the quest only adds up, and the event brings no task to its
// target, no rule can fire, so it just adds to the counters. Otherwise it changes nothing and reports false.
func (q *quest) countFast(attr *def.Attr, ev *event.Event) bool {
	m, rec := q.m, q.rec
	underWay := q.def.OnlyAddsUp && !q.ownWindow() && q.running() && !q.wasLocked && !q.paused && !q.shadow && rec.Begun()
	lacksPeriod := q.def.Reset != def.NoReset && rec.Period == 0
	if !underWay || lacksPeriod || m.explainer != nil || q.def.Timed && q.isPast(ev) {
		return false
	}
	amounts := m.amounts[:0]
	var amount int64
	for i, d := range q.def.Tasks {
		goal, t := d.Rules[def.Complete].When, &rec.Tasks[i]
		if !goal.SameAsPrevious {
			amount = amountFor(goal, attr, ev)
		}
		switch {
		case t.State == record.Done, t.State == record.Claimable && d.Rules[def.Claim].When.Kind.Drive == def.ByPlayer:
			amounts = append(amounts, 0)
		case t.Persistent && t.State != record.Active, t.Undealt, t.Deferred, t.FromMs != 0:
			return false
		case capped.Add(t.Count(goal.Key), amount) >= goal.AtLeast:
			return false
		default:
			amounts = append(amounts, amount)
		}
	}

	m.amounts, m.eventMs = amounts, ev.TimeMs
	for i, amount := range amounts {
		t := q.task(i)
		if !t.rec.Persistent {
			t.rec.State = record.Active
		}
		if amount > 0 {
			t.rec.AddCount(t.goal().Key, amount)
			m.log.Counts++
			t.persist()
			q.noteProgress()
		}
	}
	m.eventMs = 0
	return true
}

func amountFor(c *def.Cond, attr *def.Attr, ev *event.Event) int64 {
	if c.Attr != attr {
		return 0
	}
	return c.Worth(ev)
}
