package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// Most of a veteran's quests are finished, and most of a newcomer's are locked. A caller that keeps a player
// between inputs gives the machine a set, Facts.Idle, in which to note those, and events then pass them by unread.

// isIdle reports whether the quest is known to be one that no event can move.
func (m *Machine) isIdle(d *def.Quest) bool {
	idle := m.facts.Idle
	return idle != nil && idle.Test(uint(d.Index)) && m.byIndex[d.Index] == nil && m.explainer == nil
}

// noteIdle goes only by what is stored, so that what it notes holds also if this run is never committed.
func (q *quest) noteIdle() {
	m := q.m
	if m.facts.Idle == nil || m.catalog == m.facts.Old {
		return
	}
	stands := !q.rec.Dirty && !m.need.Whole && !q.paused && !q.shadow && !q.ownWindow()
	m.facts.Idle.SetTo(uint(q.def.Index), stands && (q.locked || q.finishedForGood()))
}

// finishedForGood reports whether every task has been reached for good, and waits at most for the player's claim.
func (q *quest) finishedForGood() bool {
	if q.def.Reset != def.NoReset || q.def.Window != nil || q.def.Model.Shared || q.def.Pick > 0 {
		return false
	}
	for t := range q.tasks {
		waits := t.rec.State == record.Claimable && t.def.Rules[def.Claim].When.Kind.Drive == def.ByPlayer
		if t.rec.State != record.Done && !waits || t.def.Rules[def.Loop] != nil {
			return false
		}
	}
	return true
}
