package hfsm

import (
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// restart begins the quest's period again. What it has unlocked stays unlocked.
func (q *quest) restart(rewardsAgain bool) *fault.Error {
	rec := q.rec
	if q.eligible && !q.paused {
		q.enterPeriod()
	}
	reopens := rewardsAgain && q.ownWindow() && rec.Opened != 0
	switch {
	case !rec.Begun() && !reopens && (!rewardsAgain || !wasRestarted(rec)):
		return nil
	case rec.Phase != record.Open && !reopens:
		return q.notOpenError()
	}
	if !rewardsAgain {
		for i := range rec.Tasks {
			if t := &rec.Tasks[i]; t.Persistent {
				rec.NotePaid(paidBy(t))
			}
		}
	}
	paid, paidFinish, rewarded := rec.Paid, rec.PaidFinish || rec.Done, rec.Rewarded
	hand, carried := q.freshHand(), rec.Carried
	q.m.logMove(q.origin(byOperator), q.state(), "reset")
	q.clear()
	if rewardsAgain {
		rec.Restarts++
	} else {
		rec.Paid, rec.PaidFinish, rec.Rewarded = paid, paidFinish, rewarded
	}
	if reopens {
		rec.Opened, rec.Phase = q.today(), record.Open
	} else { // another deal would take held tasks away, or pay other tasks in the place of those that have paid
		rec.Carried = carried
		for _, dealt := range hand {
			rec.Tasks[q.def.Task(dealt.ID).Index] = dealt
		}
	}
	q.markDirty()
	q.m.acted = true
	q.advanceToNow()
	for t := range q.tasks {
		if t.rec.State == record.Available && t.acceptsSilently() {
			t.enter(record.Active)
		}
	}
	return nil
}
