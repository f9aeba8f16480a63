package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// settle plays every deadline of the player up to toMs, in time order.
func (m *Machine) settle(toMs int64) {
	quests := m.begun()
	for _, q := range quests {
		q.catchUp()
	}
	m.drain()
	// Deadlines are cached, since few quests move at each moment. One that an emit reached is in m.touched.
	next := make(map[*quest]int64, len(quests))
	m.touched = append(m.touched[:0], quests...)
	for m.refusal == nil {
		for _, q := range m.touched {
			if next[q], _ = q.deadlines(); next[q] > toMs || q.stalled || q.paused {
				delete(next, q)
			}
		}
		at := def.Never
		for _, due := range next {
			at = min(at, due)
		}
		if at == def.Never {
			break
		}
		m.touched = m.touched[:0]
		for q, due := range next {
			if due == at {
				m.touched = append(m.touched, q)
			}
		}
		m.nowMs = max(m.nowMs, at)
		m.moment()
	}
	m.nowMs, m.claimedOnce = toMs, nil
}

// moment plays one instant for the quests in m.touched, and those that they reach. Rules and last claims
// run on its eve, so that all that follows from them lands in the periods that are ending.
func (m *Machine) moment() {
	m.eve = true
	for _, q := range m.touchedInOrder() {
		q.fireDeadlines()
	}
	m.drain()
	m.closing = true
	for claimed := true; claimed && m.refusal == nil; {
		claimed = false
		for _, q := range m.touchedInOrder() {
			if q.boundary() <= m.nowMs && q.lastClaims() {
				claimed = true
				m.drain()
			}
		}
	}
	m.eve, m.closing = false, false
	for _, q := range m.touchedInOrder() {
		q.cross()
	}
	m.drain()
}

func (m *Machine) touchedInOrder() []*quest {
	slices.SortFunc(m.touched, byFileOrder)
	m.touched = slices.DeleteFunc(slices.Compact(m.touched), func(q *quest) bool { return q.paused })
	return slices.Clone(m.touched)
}

// catchUp plays one quest's overdue deadlines, each at its own time. As a rule they pay nothing, or
// settle would have played them; what they emit all the same waits in the queue, as a late event.
func (q *quest) catchUp() {
	m := q.m
	present, toMs := m.instant, m.calendarMs()
	q.caughtUp = true
	for !q.stalled && !q.paused && q.rec.Begun() {
		at, _ := q.deadlines()
		if q.visit == nil {
			at = max(at, m.floorMs)
		}
		if at > toMs {
			break
		}
		m.instant = instant{nowMs: at, eve: true}
		q.fireDeadlines()
		m.closing = true
		for q.boundary() <= at && q.lastClaims() { // each round claims what the last one unlocked
		}
		m.instant = instant{nowMs: at}
		q.cross()
	}
	m.instant = present
}

// fireDeadlines fires the rules whose time has come, and judges a team's tasks before its period ends.
func (q *quest) fireDeadlines() {
	fire := false
	for t := range q.tasks {
		fire = fire || q.model.awaits(t)
		for _, name := range t.leaves() {
			if t.def.ReadsTime(name) && t.may(name) && t.due(t.def.Rules[name].When) <= q.m.nowMs {
				fire = true
				q.stalled = q.stalled || t.unsure(name)
			}
		}
	}
	if fire {
		q.resume()
	}
}

// resume fires rules in a quest that has begun, without moving it to another period.
func (q *quest) resume() {
	q.primeTasks()
	q.rest(nil)
}

// primeTasks brings the tasks of a running quest to their opening states.
func (q *quest) primeTasks() {
	if q.running() {
		q.model.prepare(q)
		for t := range q.tasks {
			t.prime()
		}
	}
}

// lastClaims claims for the player what a reset or the end of claims is about to take away.
// It reports whether it claimed anything.
func (q *quest) lastClaims() (claimed bool) {
	_, claims := q.ends()
	if q.def.Drop || q.stalled || min(q.resetsAt(), claims) > q.m.nowMs {
		return false
	}
	for t := range q.tasks {
		hadItsClaim := q.visit != nil && t.def.Endless && t.rec.ClaimedLate
		claimed = !hadItsClaim && t.claimFor("unclaimed") || claimed
	}
	if claimed {
		q.resume()
	}
	for t := range q.tasks {
		t.asked = true
		q.stalled = q.stalled || !claimed && t.rec.State == record.Claimable && t.unsure(def.Claim)
	}
	return claimed
}

// claimFor claims a task as if the player had asked, and reports whether it could.
func (t task) claimFor(reason string) bool {
	t.asked = true
	if t.rec.State != record.Claimable || !t.ready(def.Claim) {
		return false
	}
	if m := t.q.m; t.def.Endless {
		if slices.Contains(m.claimedOnce, t.def) {
			return false
		}
		m.claimedOnce = append(m.claimedOnce, t.def)
	}
	t.fire(def.Claim, reason, nil)
	return true
}

// cross takes the quest over the present instant: into its next period or phase, and to the tasks of a new day.
func (q *quest) cross() {
	if q.stalled {
		return
	}
	nowMs := q.m.nowMs
	for q.boundary() <= nowMs {
		switch {
		case q.resetsAt() <= nowMs:
			q.reset()
		case q.rec.Phase == record.Open:
			q.close()
		default:
			q.dropUnclaimed("unclaimed")
			q.rec.Phase = record.Over
		}
		q.change()
	}
	for t := range q.tasks {
		if t.rec.Kept && q.running() && t.unlockable() {
			q.resume()
			break
		}
	}
	q.settledMs = nowMs
}

func (q *quest) dropUnclaimed(reason string) {
	for t := range q.tasks {
		if t.rec.State == record.Claimable {
			t.cut(reason)
		}
	}
}

// reset begins the next period, and keeps the one that ends for late events.
func (q *quest) reset() {
	q.dropUnclaimed("reset")
	q.m.logMove(q.origin("reset"), q.state(), "reset")
	q.rec.Outside = !q.inside
	q.keepEnded(q.resetsAt())
	q.clear()
	q.rec.Period = q.calendar.NextPeriod(q.def.Reset, q.rec.Period)
}

// close ends the window.
func (q *quest) close() {
	before, reason := q.state(), "window"
	if q.live != nil {
		reason = "" // history shows that the whole period has ended
	}
	for t := range q.tasks {
		switch {
		case t.unfinished() && t.rec.Kept:
			t.cut(reason)
		case t.rec.State != record.Claimable:
			t.stopClock()
		}
	}
	q.rec.Phase, q.rec.Outside = record.ClaimsOnly, !q.inside
	if after := q.state(); after != before && q.visit == nil {
		q.m.logMove(q.origin("window"), before, after)
	}
}
