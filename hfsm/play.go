package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// playDeadlines moves the player's clock to toMs, playing the deadlines of all quests in time order.
func (m *Machine) playDeadlines(toMs int64) {
	quests := m.openBegun()
	for _, q := range quests {
		q.catchUp()
	}
	m.runQueued()
	// Few quests move at each instant, so next caches their deadlines. Only those in m.affected are recomputed.
	next := make(map[*quest]int64, len(quests))
	m.affected = append(m.affected[:0], quests...)
	for m.refusal == nil {
		for _, q := range m.affected {
			next[q], _ = q.deadlines()
			if next[q] > toMs || q.stalled || q.paused {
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
		m.affected = m.affected[:0]
		for q, due := range next {
			if due == at {
				m.affected = append(m.affected, q)
			}
		}
		m.nowMs = max(m.nowMs, at)
		m.playInstant()
	}
	m.nowMs, m.claimedOnce = toMs, nil
}

// playInstant plays the deadlines at nowMs for the quests in m.affected, and for those that their emits reach.
// Rules and automatic claims run first, with justBefore set, so that all that follows from them counts in the
// periods that are ending. Only then do the periods change.
func (m *Machine) playInstant() {
	m.justBefore = true
	for _, q := range m.affectedInOrder() {
		q.fireDeadlines()
	}
	m.runQueued()
	m.autoClaiming = true
	for claimed := true; claimed && m.refusal == nil; {
		claimed = false
		for _, q := range m.affectedInOrder() {
			if q.nextBoundary() <= m.nowMs && q.autoClaim() {
				claimed = true
				m.runQueued()
			}
		}
	}
	m.justBefore, m.autoClaiming = false, false
	for _, q := range m.affectedInOrder() {
		q.crossBoundary()
	}
	m.runQueued()
}

func (m *Machine) affectedInOrder() []*quest {
	slices.SortFunc(m.affected, byCatalogOrder)
	m.affected = slices.DeleteFunc(slices.Compact(m.affected), func(q *quest) bool { return q.paused })
	return slices.Clone(m.affected)
}

// catchUp plays this quest's overdue deadlines, each at its own time. Normally they pay nothing, or the timer
// would have been due and playDeadlines would have played them. If they do emit, that is queued as a late event.
func (q *quest) catchUp() {
	m := q.m
	present, toMs := m.instant, m.calendarMs()
	q.caughtUp = true
	for !q.stalled && !q.paused && q.rec.Begun() {
		at, _ := q.deadlines()
		if q.replay == nil {
			at = max(at, m.publishMs)
		}
		if at > toMs {
			break
		}
		m.instant = instant{nowMs: at, justBefore: true}
		q.fireDeadlines()
		m.autoClaiming = true
		for q.nextBoundary() <= at && q.autoClaim() { // each round claims what the last one unlocked
		}
		m.instant = instant{nowMs: at}
		q.crossBoundary()
	}
	m.instant = present
}

// fireDeadlines fires the rules whose time has come. It also checks a team's sum, before the period ends.
func (q *quest) fireDeadlines() {
	fire := false
	for t := range q.tasks {
		fire = fire || q.scorer.awaits(t)
		for _, name := range t.exitRules() {
			if t.def.ReadsTime(name) && t.inForce(name) && t.due(t.def.Rules[name].When) <= q.m.nowMs {
				fire = true
				q.stalled = q.stalled || t.lacksRemoteValue(name)
			}
		}
	}
	if fire {
		q.resume()
	}
}

// resume fires rules in a quest that has begun, without moving it to another period.
func (q *quest) resume() {
	q.startTasks()
	q.fireRules(nil)
}

// startTasks brings the tasks of a running quest to their opening states.
func (q *quest) startTasks() {
	if q.running() {
		q.model.prepare(q)
		for t := range q.tasks {
			t.start()
		}
	}
}

// autoClaim claims for the player what a reset or the end of claims is about to take away, unless the quest says
// `unclaimed: drop`. It reports whether it claimed anything.
func (q *quest) autoClaim() (claimed bool) {
	_, claims := q.ends()
	if q.def.Drop || q.stalled || min(q.resetsAt(), claims) > q.m.nowMs {
		return false
	}
	for t := range q.tasks {
		hadItsClaim := q.replay != nil && t.def.Endless && t.rec.ClaimedLate
		claimed = !hadItsClaim && t.claimForPlayer("unclaimed") || claimed
	}
	if claimed {
		q.resume()
	}
	for t := range q.tasks {
		t.asked = true
		q.stalled = q.stalled || !claimed && t.rec.State == record.Claimable && t.lacksRemoteValue(def.Claim)
	}
	return claimed
}

// claimForPlayer claims a task as if the player had asked, and reports whether it could. A task that could be
// claimed without end is claimed only once.
func (t task) claimForPlayer(reason string) bool {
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

// crossBoundary moves the quest into the period or phase that begins now, and unlocks the tasks that open today.
func (q *quest) crossBoundary() {
	if q.stalled {
		return
	}
	nowMs := q.m.nowMs
	for q.nextBoundary() <= nowMs {
		switch {
		case q.resetsAt() <= nowMs:
			q.reset()
		case q.rec.Phase == record.Open:
			q.closeWindow()
		default:
			q.dropUnclaimed("unclaimed")
			q.rec.Phase = record.Over
		}
		q.markDirty()
	}
	for t := range q.tasks {
		justDealt := t.rec.DealtMs >= max(t.opensAt(), 1) // and a period with no touch must pay nothing
		if t.rec.Persistent && !justDealt && q.running() && t.unlockable() {
			q.resume()
			break
		}
	}
	q.playedMs = nowMs
}

func (q *quest) dropUnclaimed(reason string) {
	for t := range q.tasks {
		if t.rec.State == record.Claimable {
			t.interrupt(reason)
		}
	}
}

// reset archives the period that ends, for late events, and begins the next.
func (q *quest) reset() {
	q.dropUnclaimed("reset")
	held, allHeld := q.heldTasks()
	if !allHeld {
		q.m.logMove(q.origin("reset"), q.state(), "reset")
	}
	q.rec.Outside = !q.eligible
	q.archivePeriod(q.resetsAt())
	q.clear()
	q.rec.Period = q.calendar.NextPeriod(q.def.Reset, q.rec.Period)
	q.dealBeside(held)
}

// closeWindow expires the unfinished tasks. From then on the quest takes only claims.
func (q *quest) closeWindow() {
	before, reason := q.state(), "window"
	if q.current != nil {
		reason = "" // history shows that the whole period has ended
	}
	for t := range q.tasks {
		switch {
		case t.unfinished() && t.rec.Persistent:
			t.interrupt(reason)
		case t.rec.State != record.Claimable:
			t.stopClock()
		}
	}
	q.rec.Phase, q.rec.Outside = record.ClaimsOnly, !q.eligible
	if after := q.state(); after != before && q.replay == nil {
		q.m.logMove(q.origin("window"), before, after)
	}
}
