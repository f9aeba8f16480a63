package hfsm

import (
	"cmp"

	"github.com/questd/questd/internal/model/def"
)

// WakeMs is when the player's timer should fire, or 0 if it need not.
func (m *Machine) WakeMs() int64 {
	p, at := m.player, def.Never
	if p.DueMs != 0 {
		at = p.DueMs + graceMs
	}
	if m.stalled {
		at = max(at, m.wallMs+stallMs)
	}
	if p.AgainMs != 0 {
		at = min(at, max(p.AgainMs, p.ReleaseMs)) // deferred runs wait until earlier rewards have been released
	}
	if p.ReleaseMs != 0 {
		at = min(at, p.ReleaseMs)
	}
	if p.SweepMs != 0 {
		at = min(at, p.SweepMs+graceMs)
	}
	return toRecordMs(at)
}

// setTimers works out when the player's timer is next due. If the input opened only some of the quests, the others
// may still need the stored time, so it can only become earlier.
func (m *Machine) setTimers() {
	p := m.player
	dueMs, againMs := def.Never, def.Never
	if m.allRecords {
		m.openBegun()
	} else {
		dueMs, againMs = fromRecordMs(p.DueMs), fromRecordMs(p.AgainMs)
	}
	for _, q := range m.opened {
		againMs = min(againMs, q.nextPollMs())
		if q.paused {
			dueMs = min(dueMs, q.pausedDue())
			continue
		}
		if !q.stalled {
			q.playedMs = m.nowMs // a deadline has passed for good, even if its rule's other parts were unmet
		}
		if q.def.HasEffects {
			_, timerMs := q.deadlines()
			dueMs = min(dueMs, timerMs)
		}
		m.stalled = m.stalled || q.stalled
	}
	if p.AgainMs != 0 && againMs != def.Never {
		againMs = min(againMs, p.AgainMs) // only tick may postpone a poll
	}
	if toRecordMs(dueMs) != p.DueMs || toRecordMs(againMs) != p.AgainMs {
		p.DueMs, p.AgainMs, p.Dirty = toRecordMs(dueMs), toRecordMs(againMs), true
	}
}

// toRecordMs and fromRecordMs convert between the two ways to say "no time": 0 in a record, def.Never elsewhere.
func toRecordMs(ms int64) int64 {
	if ms == def.Never {
		return 0
	}
	return ms
}

func fromRecordMs(ms int64) int64 { return cmp.Or(ms, def.Never) }

// tick is the timer's own work: it resumes deferred runs and checks teams' sums. begin has already played the
// deadlines.
func (m *Machine) tick() {
	nowMs := m.nowMs
	for _, q := range m.openBegun() {
		q.recount()
		if q.resumeDeferred() || q.awaitsTeam() {
			// Deferred runs were earned before the deadlines that waited for them, so they run at an earlier time.
			nextMs, _ := q.deadlines()
			m.nowMs = min(nowMs, nextMs-1)
			q.resume()
			m.nowMs = nowMs
			q.catchUp()
			q.recount()
		}
	}
	m.runQueued()
	m.changed = m.changed || m.player.AgainMs != 0
	m.player.AgainMs = 0
}

// resumeDeferred lets deferred runs go on, and reports whether there were any.
func (q *quest) resumeDeferred() (held bool) {
	if q.m.player.ReleaseMs != 0 {
		return false // earlier rewards still wait (see Ration), and more runs would add to them
	}
	for t := range q.tasks {
		if t.rec.Deferred {
			t.rec.Deferred, held = false, true
			q.markDirty()
		}
	}
	return held
}
