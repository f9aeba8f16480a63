package hfsm

import (
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// This file lets an operator act in a period that has ended. It goes the way of a late event, so what is paid has
// the ids that it would have had on time, and the period's record keeps it from being paid twice.

// periodNamed returns the quest in the period that holds a date: the one that ended last, or the present one.
// A date on which one ended and the other began means the first, since no date means the present one.
func (q *quest) periodNamed(date string) (*quest, *fault.Error) {
	if date == "" {
		return q, nil
	}
	day, _ := def.ParseDay(date) // Operation.Check has seen it
	past, dawnMs := q.latestEnded(), q.calendar.Start(day)
	if past == nil || !past.holdsDay(day) {
		if q.holdsDay(day) && (dawnMs >= q.startsAt() || !q.recurredAt(dawnMs)) {
			return q, nil
		}
		return nil, fault.New(fault.WrongState, "%s is not in the present period of quest %d alone, nor in the one that "+
			"ended last and is still on record, so nothing tells whether it was paid", day, q.def.ID)
	}
	if until, _ := past.ends(); q.def.AddedMs >= until {
		return nil, fault.New(fault.WrongState, "quest %d was published after its period of %s", q.def.ID, day)
	}
	return past, nil
}

func (q *quest) holdsDay(day def.Day) bool {
	until, _ := q.ends()
	inWindow := q.firstDay() <= day && q.calendar.Start(day) < until
	return inWindow && (q.def.Reset == def.NoReset || q.calendar.Period(q.def.Reset, day) == q.rec.Period)
}

// advanceAtItsEnd acts at the last instant of an ended period, which then ends again and settles what is unclaimed.
func (q *quest) advanceAtItsEnd(op *call.Operation, result *explain.ActionResult) (refusal *fault.Error) {
	if op.Task != nil && q.rec.Tasks[q.def.Task(*op.Task).Index].WasDone {
		return nil // it was not missed, and one that loops would pay a further run
	}
	q.replayEnd(record.Open, reading{}, func() {
		q.holdFirstHand()
		refusal = q.advance(op, result)
	})
	return refusal
}

// noteMadeGood is for explanations, which show only the present period.
func (q *quest) noteMadeGood(date string) {
	q.rec.MadeGood, _ = def.ParseDay(date)
	q.markDirty()
}
