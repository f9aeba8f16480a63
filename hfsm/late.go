package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// A late event is one from a period that has ended. That period runs again at its last instant,
// takes the event, and then ends again.

// replay is what a quest knows while a period that has ended runs again.
type replay struct {
	untilMs, claimsMs int64
	lateValue         reading // the late event's own value
}

// isPast reports whether the event is from a time that the quest's record has left behind.
func (q *quest) isPast(ev *event.Event) bool {
	if !q.m.late(ev) {
		return false
	}
	until, claims := q.ends()
	switch {
	case q.rec.Phase == record.ClaimsOnly && ev.TimeMs < until:
		return true
	case q.rec.Phase == record.Over && ev.TimeMs < claims:
		return true
	default:
		return q.beganAfter(ev.TimeMs)
	}
}

// startsAt is when the window begins.
func (q *quest) startsAt() int64 {
	switch {
	case q.def.Window == nil:
		return always
	case q.ownWindow():
		return q.calendar.Start(q.rec.Opened)
	default:
		return q.calendar.At(q.def.Window.From, always)
	}
}

// beganAfter reports whether the record's window or period began after this time.
func (q *quest) beganAfter(ms int64) bool {
	if ms < q.startsAt() {
		return true
	}
	if q.def.Reset == def.NoReset || q.periodAt(ms) >= q.rec.Period {
		return false
	}
	if q.current != nil {
		return true
	}
	// The calendar may have moved since the reset, so the reset's own time is asked first.
	if periods := q.m.ended(q.def).Periods; len(periods) > 0 {
		last := periods[len(periods)-1]
		if q.calendar.NextPeriod(q.def.Reset, last.Period) >= q.rec.Period {
			return ms < last.EndMs
		}
	}
	return q.periodAt(ms) < q.periodAt(q.m.calendarMs())
}

// receiveLate shows an event to the period that holds it, if that is still open.
func (q *quest) receiveLate(attr *def.Attr, ev *event.Event) {
	past := q.latestEnded()
	if past != nil && past.beganAfter(ev.TimeMs) {
		past = nil
	}
	switch {
	case q.shadow || ev.TimeMs < q.def.AddedMs || past != nil && !past.wasOpenAt(ev.TimeMs):
		q.m.explainer.noteAt(q.def, "too_late",
			"The event's time, %s, is from before the quest was open to the player.", ev.TimeMs)
	case past != nil:
		past.countLate(attr, ev)
	case ev.TimeMs >= q.startsAt() || q.ownWindow() && (q.def.Window.Repeat || attr == q.def.Window.FromEvent):
		q.noteClosed(attr, ev)
	default:
		q.m.explainer.noteAt(q.def, "too_late", "The event's time, %s, is before the quest's window.", ev.TimeMs)
	}
}

// wasOpenAt reports whether, in a period that has ended, the quest was the player's in time for an event.
func (q *quest) wasOpenAt(ms int64) bool {
	until, _ := q.ends()
	unlockedByTheEnd := q.rec.UnlockedMs >= until-1 && ms < q.rec.UnlockedMs
	return !q.rec.Outside && !unlockedByTheEnd
}

func (q *quest) countLate(attr *def.Attr, ev *event.Event) {
	until, claims := q.ends()
	var given reading
	if ev.HasValue {
		given = reading{attr, ev.Value}
	}
	take := func() {
		q.m.explainer.noteAt(q.def, "ended_period",
			"The event's time, %s, is in the period that has ended, which is still open to it.", ev.TimeMs)
		q.countEvent(attr, ev)
	}
	if ev.TimeMs < until {
		if q.m.wallMs < until+lateMs {
			q.replayEnd(record.Open, given, take)
			return
		}
		q.noteClosed(attr, ev)
	}
	// It can still meet a claim condition.
	switch {
	case q.rec.Phase == record.ClaimsOnly:
		q.countEvent(attr, ev)
	case ev.TimeMs < claims && q.m.wallMs < claims+lateMs:
		q.replayEnd(record.ClaimsOnly, given, take)
	}
}

// replayEnd puts an ended period back to the last instant of a phase, acts there, and plays its end again.
func (q *quest) replayEnd(phase record.Phase, given reading, act func()) {
	m, rec := q.m, q.rec
	present, phaseNow, inside := m.instant, rec.Phase, q.eligible
	until, claims := q.ends()
	lastMs := until
	if phase == record.ClaimsOnly {
		lastMs = claims
	}

	m.instant = instant{nowMs: lastMs, justBefore: true, autoClaiming: present.autoClaiming}
	q.replay, q.eligible, rec.Phase = &replay{until, claims, given}, true, phase
	for t := range q.tasks {
		t.rec.InterruptLogged = t.undoInterrupt()
	}
	q.startTasks()
	act()

	m.instant, q.playedMs = present, lastMs
	q.catchUp()
	if !rec.Begun() {
		rec.Phase = phaseNow
	}
	q.replay, q.eligible, q.repaired = nil, inside, q.repaired[:0]
	q.saveEnded()
}

// openedAfterEnd reports whether a late event must pass the task by, because on time it would not have found this run:
// only a claim at or after the period's end opened it. What the end's own claims emit does find it.
func (t task) openedAfterEnd() bool {
	visit := t.q.replay
	if visit == nil || !t.rec.ClaimedLate && !t.rec.OpenedLate {
		return false
	}
	return !t.q.m.autoClaiming || visit.untilMs < visit.claimsMs
}

// noteClosed hears of an event whose period has closed.
func (q *quest) noteClosed(attr *def.Attr, ev *event.Event) {
	q.m.explainer.noteAt(q.def, "too_late", "The event's time, %s, is in a period that has closed.", ev.TimeMs)
	wanted := q.ownWindow() && q.def.Window.FromEvent == attr
	for i := range q.def.Tasks {
		t := q.task(i)
		wasDone := q.rec.Phase != record.Open && t.rec.WasDone && t.def.Rules[def.Loop] == nil
		wanted = wanted || !wasDone && t.wants(attr, ev)
	}
	if wanted {
		q.noteTooLate()
	}
}

// noteTooLate records that the quest would have counted the event but for its lateness.
func (q *quest) noteTooLate() {
	m := q.m
	if q.loggedLate || q.shadow || m.inEmitted {
		return
	}
	if !m.tooLate {
		m.log.Late++
	}
	q.loggedLate, m.tooLate, m.changed = true, true, true
	m.logMove(q.origin("late"), "event", "late")
	m.explainer.noteAt(q.def, "late", "It would have counted the event, whose time is %s, had that come on time.",
		m.arrivedMs)
}
