package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// Most of a veteran's quests are finished, and most of a newcomer's are locked: they are idle. A caller that keeps
// a player in memory can supply a set, Facts.Idle. The machine notes idle quests there, and later events skip them.

// isIdle reports whether the quest is known to be one that no event can move.
func (m *Machine) isIdle(d *def.Quest) bool {
	idle := m.facts.Idle
	return idle != nil && idle.Test(uint(d.Index)) && m.byIndex[d.Index] == nil && m.explainer == nil
}

// noteIdle records in Facts.Idle whether any event can move the quest. It goes only by what is already stored, so
// the note stays true even if this input is never committed.
func (q *quest) noteIdle() {
	m := q.m
	if m.facts.Idle == nil || m.catalog == m.facts.Old {
		return
	}
	final := !q.rec.Dirty && !m.need.Whole && !q.paused && !q.shadow && !q.ownWindow()
	m.facts.Idle.SetTo(uint(q.def.Index), final && (q.lockedUntilTold() || q.finishedForGood()))
}

// lockedUntilTold reports whether the quest is locked, and will be opened by whatever unlocks it.
func (q *quest) lockedUntilTold() bool {
	return q.locked && (q.def.Unlock == nil || !readsRemote(q.def.Unlock))
}

// finishedForGood reports whether every task is done, or waits only for the player's claim, and none can begin
// again.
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
