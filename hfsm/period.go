package hfsm

import (
	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/record"
)

func (q *quest) today() def.Day { return q.calendar.DayOf(q.m.calendarMs()) }

func (q *quest) periodAt(ms int64) def.Day {
	return q.calendar.Period(q.def.Reset, q.calendar.DayOf(ms))
}

// period names the current period: by its reset, or else by the player's own window.
func (q *quest) period() def.Day {
	if q.def.Reset != def.NoReset {
		return q.rec.Period
	}
	return q.rec.Opened
}

func (q *quest) ownWindow() bool { return q.def.Window != nil && q.def.Window.FromEvent != nil }

// started reports whether the quest's window has begun.
func (q *quest) started() bool {
	switch w := q.def.Window; {
	case w == nil:
		return true
	case q.ownWindow():
		return q.rec.Opened != 0
	default:
		return q.calendar.At(w.From, always) <= q.m.calendarMs()
	}
}

// firstDay is day 1 of the window.
func (q *quest) firstDay() def.Day {
	if q.ownWindow() {
		return q.rec.Opened
	}
	return q.calendar.DayOf(q.calendar.At(q.def.Window.From, 0))
}

// ends returns when the window ends, and when its claims do.
func (q *quest) ends() (untilMs, claimsMs int64) {
	switch w := q.def.Window; {
	case w == nil || q.ownWindow() && q.rec.Opened == 0:
		return def.Never, def.Never
	case q.ownWindow():
		end := q.rec.Opened + def.Day(w.Days)
		return q.calendar.Start(end), q.calendar.Start(end + def.Day(w.ClaimDays))
	default:
		untilMs = q.calendar.At(w.Until, def.Never)
		claimsMs = q.calendar.At(w.ClaimUntil, untilMs)
		return min(untilMs, claimsMs), claimsMs
	}
}

// resetsAt is when the stored period ends, unless the window ends first.
func (q *quest) resetsAt() int64 {
	if q.def.Reset == def.NoReset || q.rec.Period == 0 || q.rec.Phase != record.Open {
		return def.Never
	}
	at := q.calendar.Start(q.calendar.NextPeriod(q.def.Reset, q.rec.Period))
	if until, _ := q.ends(); at >= until {
		return def.Never
	}
	return at
}

// enterPeriod moves a record in which nothing has happened to the current period and phase.
// One that has begun gets there through its deadlines.
func (q *quest) enterPeriod() {
	if q.def.Reset == def.NoReset && q.def.Window == nil {
		return
	}
	m, rec := q.m, q.rec
	until, claims := q.ends()
	if q.def.Reset != def.NoReset {
		current := q.periodAt(min(m.calendarMs(), until-1))
		if current > rec.Period && (rec.Period == 0 || !rec.Begun()) {
			if !rec.Begun() {
				q.clear()
			}
			rec.Period = current
			// Either way the player must be seen to have moved on, or a late event would start the old period.
			if rec.Stored || rec.Dirty {
				q.change()
			} else if m.player.Stored && q.periodAt(m.player.ClockMs) < current {
				m.changed = true
			}
		}
	}
	if rec.Begun() || m.calendarMs() < until {
		return
	}
	phase := record.ClaimsOnly
	if m.calendarMs() >= claims {
		phase = record.Over
	}
	if phase > rec.Phase {
		if rec.Phase = phase; rec.Stored || rec.Dirty {
			q.change()
		}
	}
	m.changed = m.changed || m.player.Stored && m.player.ClockMs < until
}

// clear makes every task begin again.
func (q *quest) clear() {
	rec := q.rec
	rec.Tasks, rec.Data, rec.Done, rec.Rerolls, rec.AddedMs = rec.Tasks[:0], nil, false, 0, 0
	rec.Paid, rec.PaidFinish = nil, false
	rec.Align(q.def.Tasks)
}

// openWindow starts a per-player window, if this event is the one to do it.
func (q *quest) openWindow(attr *def.Attr, ev *event.Event) bool {
	w, rec := q.def.Window, q.rec
	if w == nil || w.FromEvent != attr || !q.admitted() {
		return false
	}
	day := q.today()
	if rec.Opened != 0 {
		q.catchUp()
		_, claims := q.ends()
		if !w.Repeat || ev.TimeMs < claims || rec.Phase != record.Over && rec.Begun() {
			return false
		}
		q.clear()
		day = max(day, rec.Opened+1)
	}
	rec.Opened, rec.Phase = day, record.Open
	q.m.logMove(q.origin("window"), "hidden", "active")
	if q.m.witness != nil {
		q.m.witness.note(q.def, cause("window_opened", "The event opens the player's window, of %d days.", w.Days))
	}
	q.change()
	return true
}

// tooLate reports whether the event belongs to a time that the quest has left behind.
func (q *quest) tooLate(ev *event.Event) bool {
	if !q.m.late(ev) {
		return false
	}
	switch w := q.def.Window; {
	case q.def.Reset != def.NoReset && q.periodAt(ev.TimeMs) < q.periodAt(q.m.calendarMs()):
		return true
	case w == nil:
		return false
	case q.ownWindow():
		return q.calendar.DayOf(ev.TimeMs) < q.rec.Opened
	default:
		return ev.TimeMs < q.calendar.At(w.From, always)
	}
}
