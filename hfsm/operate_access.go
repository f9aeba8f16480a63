package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
)

// This file lets an operator open a quest to one player.

// admittedByOperator reports whether the player has the quest, whatever its audience.
func (m *Machine) admittedByOperator(d *def.Quest) bool {
	return slices.Contains(m.player.Admitted, d.ID)
}

// admit puts the player into the quest's audience for good, through publishes and changes of profile.
func (q *quest) admit() *fault.Error {
	m := q.m
	if !q.scorer.admits(q) {
		return q.notOpenError()
	}
	if q.admitted() {
		return nil
	}
	if q.def.Reset != def.NoReset || q.def.Window != nil {
		q.noteEligibility() // so that a late event does not count in a period that the player was outside of
	}
	m.player.Admitted = append(m.player.Admitted, q.def.ID)
	m.logMove(q.origin(byOperator), "outside", "admitted")
	m.acted = true
	q.markDirty()
	q.playedMs = m.nowMs
	q.evaluate()
	return nil
}

// unlockForPlayer waives the quest's prerequisites and `unlock`. The quests that it required stay as they are.
func (q *quest) unlockForPlayer() {
	if !q.locked {
		return
	}
	q.locked, q.rec.Unlocked, q.rec.UnlockedMs, q.rec.Waived = false, true, q.m.nowMs, true
	q.m.logMove(q.origin(byOperator), "locked", q.state())
	q.m.acted = true
	q.markDirty()
	q.evaluate()
}

// fixes lists what operators have done that the quest's state does not show.
func (q *quest) fixes() (fixes []explain.Cause) {
	if q.m.admittedByOperator(q.def) {
		fixes = append(fixes, cause("admitted", "An operator admitted the player, whatever its audience."))
	}
	if q.rec.Waived {
		fixes = append(fixes, cause("unlocked", "An operator unlocked it at %s.", formatTime(q.rec.UnlockedMs)))
	}
	if q.rec.Rewarded {
		fixes = append(fixes, cause("rewarded", "An operator granted its reward, which playing it does not pay again."))
	}
	if q.rec.MadeGood != 0 {
		fixes = append(fixes, cause("made_good", "An operator made good its period of %s.", q.rec.MadeGood))
	}
	return fixes
}
