package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// count gives an event to the counters of the rules that can take the task out of its state.
func (t task) count(attr *def.Attr, ev *event.Event) {
	if t.q.m.late(ev) && t.endedAfter(ev) && t.wants(attr, ev) {
		t.q.noteTooLate()
	}
	if t.beganAfter(ev) {
		return
	}
	if t.openedAfterEnd() {
		// Had the event come on time, the task would have been claimable, and then only a carry counts.
		if t.def.Carry && !t.rec.OpenedLate {
			t.countFor(def.Complete, attr, ev)
		}
		return
	}
	for _, name := range t.exitRules() {
		if t.rec.Deferred || t.inForce(name) {
			t.countFor(name, attr, ev)
		}
	}
	if !t.unfinished() && t.q.running() && t.q.scorer.collects(t) {
		t.countFor(def.Complete, attr, ev)
	}
}

// beganAfter reports whether the event's time is before the task was accepted, opened or dealt.
func (t task) beganAfter(ev *event.Event) bool {
	if ev.TimeMs < t.rec.FromMs {
		return true
	}
	m := t.q.m
	if !m.late(ev) {
		return false
	}
	beforeTheDeal := t.q.def.Hold > 0 && ev.TimeMs < t.rec.DealtMs // the time stays if a publish ends the holding
	return beforeTheDeal || ev.TimeMs < t.opensAt() && t.opensAt() <= m.calendarMs()
}

// endedAfter reports whether the event is from a run that a timeout, an abandon or a race has ended since.
func (t task) endedAfter(ev *event.Event) bool {
	rules := t.def.Rules
	switch t.rec.State {
	case record.Abandoned, record.Expired:
		return !t.rec.Interrupted && ev.TimeMs < t.rec.SinceMs
	default:
		retried := t.rec.Loops > 0 && !t.rec.WasDone && rules[def.Accept].When.Kind.Drive == def.Always
		return retried && !t.def.ReadsTime(def.Loop) && ev.TimeMs < t.rec.FromMs
	}
}

// wants reports whether the task's `complete` counts events like this one.
func (t task) wants(attr *def.Attr, ev *event.Event) bool {
	return slices.ContainsFunc(t.def.Rules[def.Complete].Counters, func(c *def.Cond) bool {
		return c.Attr == attr && c.Where.MatchEvent(ev)
	})
}

func (t task) countFor(name def.RuleName, attr *def.Attr, ev *event.Event) {
	m, rule := t.q.m, t.def.Rules[name]
	if rule == nil || t.q.rec.Phase != record.Open && name != def.Claim || ev.TimeMs < rule.AddedMs {
		return
	}
	for _, c := range rule.Counters {
		resets := c.ResetOn != nil && c.ResetOn.Attr == attr && c.ResetOn.Where.MatchEvent(ev)
		if !resets && (c.Attr != attr || !c.Where.MatchEvent(ev)) {
			if m.explainer != nil {
				m.explainer.missed(t.q.def, t.def, name, c, attr, ev)
			}
			continue
		}
		before := t.rec.Counter(c.Key)
		after := &m.scratch // a local variable would escape to the heap
		*after = before
		inTime := true
		if resets {
			t.applyLoss(c, after, ev)
		} else {
			inTime = conditions[c.Kind.Index].count(t, c, after, ev)
		}
		if m.explainer != nil {
			m.explainer.counted(t, c, ev, &before, after, resets, inTime)
		}
		if !inTime {
			t.q.noteTooLate()
		}
		if after.Equal(&before) {
			continue
		}
		t.rec.SetCounter(*after)
		t.persist()
		if progressed(&before, after) {
			m.log.Counts++
		}
		if name == def.Complete && after.N > before.N {
			t.noteStarted(after.N)
			t.q.noteProgress()
			t.q.scorer.counted(t, after.N-before.N)
		}
	}
}

// progressed tells a change that the player would see from one that only notes a time.
func progressed(before, after *record.Counter) bool {
	return after.N != before.N || after.Day != before.Day || after.Days != before.Days
}

// dayFor is the day on which a counter counts an event. A later event never gets an earlier day, even if the
// player's zone or the start of the day has moved in between.
func (t task) dayFor(n *record.Counter, ev *event.Event) def.Day {
	day := t.q.calendar.DayOf(ev.TimeMs)
	if ev.TimeMs >= n.AtMs {
		return max(day, n.Day)
	}
	return min(day, n.Day)
}
