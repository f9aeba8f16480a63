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
		at = min(at, max(p.AgainMs, p.ReleaseMs)) // held runs wait for the rewards of earlier ones
	}
	if p.ReleaseMs != 0 {
		at = min(at, p.ReleaseMs)
	}
	if p.SweepMs != 0 {
		at = min(at, p.SweepMs+graceMs)
	}
	return toRecordMs(at)
}

// setTimers works out the player's next deadline. Having seen only some quests it can only bring it forward.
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
			q.playedMs = m.nowMs // a rule whose time came and found its other parts unmet waits for those
		}
		if q.def.HasEffects {
			_, armedMs := q.deadlines()
			dueMs = min(dueMs, armedMs)
		}
		m.stalled = m.stalled || q.stalled
	}
	if p.AgainMs != 0 && againMs != def.Never {
		againMs = min(againMs, p.AgainMs) // only the timer itself puts it off
	}
	if toRecordMs(dueMs) != p.DueMs || toRecordMs(againMs) != p.AgainMs {
		p.DueMs, p.AgainMs, p.Dirty = toRecordMs(dueMs), toRecordMs(againMs), true
	}
}

// toRecordMs and unstored convert between the two spellings of "no time": 0 in a record, def.Never elsewhere.
func toRecordMs(ms int64) int64 {
	if ms == def.Never {
		return 0
	}
	return ms
}

func fromRecordMs(ms int64) int64 { return cmp.Or(ms, def.Never) }

// tick goes on with held runs and looks at teams' sums. The deadlines were played by begin.
func (m *Machine) tick() {
	nowMs := m.nowMs
	for _, q := range m.openBegun() {
		q.recount()
		if q.resumeDeferred() || q.awaitsTeam() {
			// Held runs belong before the deadlines that waited for them.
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

// resumeDeferred lets held runs go on, and reports whether there were any.
func (q *quest) resumeDeferred() (held bool) {
	if q.m.player.ReleaseMs != 0 {
		return false // they would only add to the rewards that wait
	}
	for t := range q.tasks {
		if t.rec.Deferred {
			t.rec.Deferred, held = false, true
			q.markDirty()
		}
	}
	return held
}
