package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

func (q *quest) today() def.Day { return q.calendar.DayOf(q.m.calendarMs()) }

func (q *quest) periodAt(ms int64) def.Day {
	return q.calendar.Period(q.def.Reset, q.calendar.DayOf(ms))
}

// period names the current period: by its reset, or else by the first day of its round or the player's own window.
func (q *quest) period() def.Day {
	switch {
	case q.def.Reset != def.NoReset:
		return q.rec.Period
	case q.def.Recurs():
		return q.rec.RoundDay
	default:
		return q.rec.Opened
	}
}

func (q *quest) ownWindow() bool { return q.def.Window != nil && q.def.Window.FromEvent != nil }

// started reports whether the quest's window has begun.
func (q *quest) started() bool {
	switch w := q.def.Window; {
	case w == nil:
		return true
	case q.ownWindow():
		return q.rec.Opened != 0
	case q.def.Recurs():
		s, round := q.schedule(), q.presentRound()
		return s.Takes(round) && s.Start(round) <= q.m.calendarMs()
	default:
		return q.calendar.At(w.From, always) <= q.m.calendarMs()
	}
}

// firstDay is day 1 of the window.
func (q *quest) firstDay() def.Day {
	if q.ownWindow() {
		return q.rec.Opened
	}
	return q.calendar.DayOf(max(q.startsAt(), 0))
}

// ends returns when the window ends, and when its claims do.
func (q *quest) ends() (untilMs, claimsMs int64) {
	untilMs, claimsMs = q.windowEnds()
	endMs := fromRecordMs(q.rec.EndMs)
	return min(untilMs, endMs), min(claimsMs, endMs)
}

func (q *quest) windowEnds() (untilMs, claimsMs int64) {
	switch w := q.def.Window; {
	case w == nil || q.ownWindow() && q.rec.Opened == 0:
		return def.Never, def.Never
	case q.ownWindow():
		end := q.rec.Opened + def.Day(w.Days)
		return q.calendar.Start(end), q.calendar.Start(end + def.Day(w.ClaimDays))
	case q.def.Recurs():
		return q.roundEnds()
	default:
		untilMs = q.calendar.At(w.Until, def.Never)
		claimsMs = q.calendar.At(w.ClaimUntil, untilMs)
		return min(untilMs, claimsMs), claimsMs
	}
}

// resetsAt is when the stored period ends, unless the window ends first.
func (q *quest) resetsAt() int64 {
	if q.def.Reset == def.NoReset || q.rec.Period == 0 || q.rec.Phase != record.Open || q.current != nil {
		return def.Never
	}
	at := q.calendar.Start(q.calendar.NextPeriod(q.def.Reset, q.rec.Period))
	if until, _ := q.ends(); at >= until {
		return def.Never
	}
	return at
}

// endsAt is when the stored period ends, by a reset or by the window.
func (q *quest) endsAt() int64 {
	until, _ := q.ends()
	return min(q.resetsAt(), until)
}

// enterPeriod moves a quest that has not begun straight to the present period and phase. One that has begun gets
// there by playing its deadlines.
func (q *quest) enterPeriod() {
	if q.def.Recurs() {
		q.enterRound()
	}
	if q.def.Reset != def.NoReset || q.def.Window != nil {
		q.followCalendar()
	}
}

// followCalendar is enterPeriod within the record's window.
func (q *quest) followCalendar() {
	rec, nowMs := q.rec, q.m.calendarMs()
	period, phase := rec.Period, rec.Phase
	until, claims := q.ends()
	if q.def.Reset != def.NoReset {
		q.skipTo(q.periodAt(min(nowMs, until-1)))
	}
	if !rec.Begun() && nowMs >= until {
		if rec.Phase == record.Open {
			rec.Team = "" // the player may have left it while nothing happened here
		}
		rec.Phase = max(rec.Phase, record.ClaimsOnly)
		if nowMs >= claims {
			rec.Phase = record.Over
		}
	}
	if rec.Period != period || rec.Phase != phase {
		q.noteNewPeriod()
	}
}

// noteNewPeriod stores that the quest has moved on, unless it has no record or is locked, and so has nothing to show
// for any period. A publish may remove the reset and so fix the period for good, so then a locked one is stored too.
func (q *quest) noteNewPeriod() {
	if (q.rec.Stored || q.rec.Dirty) && (!q.locked || q.m.migratingTo != nil) {
		q.markDirty()
	}
}

// skipTo jumps to a later period, if the quest has not begun in its stored one.
func (q *quest) skipTo(period def.Day) {
	switch rec := q.rec; {
	case period <= rec.Period:
	case !rec.Begun():
		if rec.Period != 0 && wasRestarted(rec) {
			// An operator's reset has emptied it, and a late event must not pay it again.
			q.archivePeriod(q.calendar.Start(q.calendar.NextPeriod(q.def.Reset, rec.Period)))
		}
		q.clear()
		rec.Period = period
	case rec.Period == 0: // a publish has added the reset
		rec.Period, rec.Played = period, period-1
	}
}

// wasRestarted reports whether an operator's reset has left rewards that this period must not pay again.
func wasRestarted(rec *record.Quest) bool { return len(rec.Paid) > 0 || rec.PaidFinish }

// clear makes every task begin again.
func (q *quest) clear() {
	rec := q.rec
	rec.Tasks, rec.Data, rec.Done, rec.Rerolls, rec.AddedMs = rec.Tasks[:0], nil, false, 0, 0
	rec.Paid, rec.PaidFinish, rec.Rewarded, rec.Carried = nil, false, false, 0
	rec.LastMs, rec.Summed, rec.Outside = 0, false, false
	rec.StartedSec, rec.Completed = 0, false
	rec.Align(q.def.Tasks)
}

// openWindow opens the player's own window, if this is the event that the quest waits for. It opens on the event's
// day, not today: reward ids depend on that day, so an event that is sent again after a restore earns the same
// ids.
func (q *quest) openWindow(attr *def.Attr, ev *event.Event, previousMs int64) {
	w, rec := q.def.Window, q.rec
	if w == nil || w.FromEvent != attr || q.paused || !q.admitted() || !q.isComeback(ev, previousMs) {
		return
	}
	day := q.calendar.DayOf(ev.TimeMs)
	if rec.Opened != 0 {
		q.catchUp()
		_, claims := q.ends()
		if !w.Repeat || ev.TimeMs < claims || rec.Phase != record.Over && rec.Begun() {
			return
		}
		q.enterPeriod()
		q.archivePeriod(claims)
		q.clear()
	}
	rec.Opened, rec.Phase = max(day, rec.Opened+1), record.Open
	q.m.logMove(q.origin("window"), "hidden", "active")
	if q.m.explainer != nil {
		q.m.explainer.note(q.def, cause("window_opened", "The event opens the player's window, of %d days.", w.Days))
	}
	q.markDirty()
}

// isComeback reports whether the event comes as long after the previous one as `after_gap` asks, if it asks.
func (q *quest) isComeback(ev *event.Event, previousMs int64) bool {
	w := q.def.Window
	if w.AfterGap == 0 {
		return true
	}
	// Events went unnoticed for as long as no catalog asked for their times.
	gapMs := ev.TimeMs - max(previousMs, w.FromEvent.DatedFromMs)
	if previousMs != 0 && gapMs >= w.AfterGap.Milliseconds() {
		return true
	}
	if q.m.explainer != nil {
		q.m.explainer.noGap(q.def, previousMs)
	}
	return false
}
