package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// awaitsTeam reports whether a task of the running period may complete with no input from this player.
func (q *quest) awaitsTeam() bool {
	for t := range q.tasks {
		if q.running() && q.scorer.awaits(t) {
			return true
		}
	}
	return false
}

// awaitsLastSum reports whether a team may yet turn out to have reached its target in a period that has ended.
func (q *quest) awaitsLastSum() bool {
	if !q.def.Model.Shared || q.rec.Phase == record.Open || q.rec.Summed || q.rec.Outside || q.shadow {
		return false
	}
	for t := range q.tasks {
		if q.scorer.awaits(t) {
			return true
		}
	}
	return false
}

// sumFinalAt is when the last contribution to the period will have been committed.
func (q *quest) sumFinalAt() int64 {
	until, _ := q.ends()
	return until + lateMs + graceMs
}

// recountEnded recounts each of a team quest's periods that has ended.
func (q *quest) recountEnded() {
	q.recount()
	if (q.def.Reset != def.NoReset || q.def.Recurs()) && q.m.player.SweepMs != 0 {
		for _, rec := range q.m.ended(q.def).Periods {
			q.openEnded(rec).recount()
		}
	}
}

// recount completes a team's tasks in a period that has ended, if late contributions have brought the sum to the
// target.
func (q *quest) recount() {
	if q.paused || q.stalled || !q.awaitsLastSum() {
		return
	}
	reached := false
	for t := range q.tasks {
		reached = q.scorer.awaits(t) && q.scorer.completes(t) || reached
	}
	if reached {
		q.replayEnd(record.Open, reading{}, func() { q.fireRules(nil) })
	}
	if q.m.facts.SummedMs >= q.sumFinalAt() {
		q.rec.Summed = true
		q.markDirty()
		q.saveEnded()
	}
}

// awaitSums asks the caller to run again once the teams' sums include every contribution from before ms.
func (m *Machine) awaitSums(ms int64) {
	ms = min(ms, m.wallMs)
	if m.facts.SummedMs < ms {
		m.need.SummedMs = max(m.need.SummedMs, ms)
	}
}
