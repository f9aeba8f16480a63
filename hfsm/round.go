package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// A window that recurs is played in rounds: one for each occurrence, named by its number. A round ends as any window
// does, and the record stays with it until the first input of a later one.

func (q *quest) schedule() def.Schedule {
	return def.Schedule{Window: q.def.Window, Calendar: &q.calendar}
}

// presentRound never falls, even if a publish or the player's zone has moved the schedule later.
func (q *quest) presentRound() int64 { return max(q.rec.Round, q.schedule().Latest(q.m.calendarMs())) }

// nextRound is the first that has not begun.
func (q *quest) nextRound() int64 { return max(q.rec.Round, q.schedule().Latest(q.m.calendarMs())+1) }

func (q *quest) setRound(round int64) {
	q.rec.Round, q.rec.RoundDay = round, q.calendar.DayOf(q.schedule().Start(round))
}

// roundEnds is windowEnds for the record's round. One that a publish has struck from the schedule ends then.
func (q *quest) roundEnds() (untilMs, claimsMs int64) {
	s := q.schedule()
	if !s.Takes(q.rec.Round) {
		publishMs := max(q.m.catalog.ReconcileMs, 1)
		return publishMs, publishMs
	}
	occurrence := s.Occurrence(q.rec.Round)
	return occurrence.UntilMs, occurrence.ClaimsMs
}

// enterRound moves the record on to the present round, once its own is over.
func (q *quest) enterRound() {
	rec, s, present := q.rec, q.schedule(), q.presentRound()
	if present == rec.Round || !s.Takes(present) || rec.Begun() && rec.Phase != record.Over {
		return
	}
	if s.Takes(rec.Round) {
		q.followCalendar()
	}
	if rec.Begun() || wasRestarted(rec) || rec.Outside || rec.Team != "" {
		_, claims := q.ends()
		q.archivePeriod(claims)
		rec.PlayedRound = rec.Round
	}
	q.clear()
	q.setRound(present)
	rec.Phase, rec.Played, rec.Team = record.Open, 0, ""
	q.unlock() // progress from before a publish locked the quest has kept it open only until now
	q.noteNewPeriod()
}

// untouchedRound makes a record for the end of the previous round, if nothing happened there. Otherwise it is nil.
func (q *quest) untouchedRound() *record.Quest {
	s, round := q.schedule(), q.rec.Round-1
	if round <= q.rec.PlayedRound || !s.Takes(round) {
		return nil
	}
	occurrence := s.Occurrence(round)
	rec := &record.Quest{
		Round: round, RoundDay: q.calendar.DayOf(occurrence.StartMs), Opened: q.rec.Opened, Period: q.rec.Period,
		Restarts: q.rec.Restarts, Phase: record.Over, EndMs: occurrence.ClaimsMs,
	}
	if q.def.Reset != def.NoReset {
		rec.Period = q.periodAt(occurrence.UntilMs - 1)
	}
	return rec
}

// recurredAt reports whether the window recurs, and was open at this time.
func (q *quest) recurredAt(ms int64) bool {
	if !q.def.Recurs() {
		return false
	}
	s := q.schedule()
	round := s.Latest(ms)
	return s.Takes(round) && ms < s.Occurrence(round).UntilMs
}

// adoptRound puts progress from before a publish made the window recur into the round that is nearest to it: the one
// in which its old window ended or, if that was still open, the present or the first.
func (q *quest) adoptRound(oldUntilMs int64) {
	s := q.schedule()
	round := max(s.Latest(q.m.nowMs), s.First())
	if q.rec.Phase != record.Open {
		round = s.Latest(min(max(oldUntilMs, 1)-1, q.m.nowMs))
	}
	q.setRound(max(round, q.rec.Round, 0))
	q.rec.PlayedRound = max(q.rec.PlayedRound, q.rec.Round-1)
	q.markDirty()
}
