package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// This file handles an event whose time is in a period that has ended. The period is rewound to its last
// instant, counts the event, and then ends again. That is called a replay.

// replay holds what is needed while the end of a period is played again.
type replay struct {
	untilMs, claimsMs int64
	lateValue         reading // the late event's own value
}

// isPast reports whether the event belongs to an earlier period or phase than the record's.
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
	case q.def.Recurs():
		return q.schedule().Start(q.rec.Round)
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
		if last.Round == q.rec.Round && q.calendar.NextPeriod(q.def.Reset, last.Period) >= q.rec.Period {
			return ms < last.EndMs
		}
	}
	return q.periodAt(ms) < q.periodAt(q.m.calendarMs())
}

// receiveLate counts an event in the ended period that it belongs to, if that still takes late events.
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
	case ev.TimeMs >= q.startsAt() || q.recurredAt(ev.TimeMs) ||
		q.ownWindow() && (q.def.Window.Repeat || attr == q.def.Window.FromEvent):
		q.noteClosed(attr, ev)
	default:
		q.m.explainer.noteAt(q.def, "too_late", "The event's time, %s, is before the quest's window.", ev.TimeMs)
	}
}

// wasOpenAt reports, for an ended period, whether the player was in the audience and had unlocked the quest in
// time for an event at ms.
func (q *quest) wasOpenAt(ms int64) bool {
	until, _ := q.ends()
	unlockedByTheEnd := q.rec.UnlockedMs >= until-1 && ms < q.rec.UnlockedMs
	return !q.rec.Outside && !unlockedByTheEnd
}

// countLate replays the end of this period with a late event, unless it is more than lateMs ago.
func (q *quest) countLate(attr *def.Attr, ev *event.Event) {
	until, claims := q.ends()
	var given reading
	if ev.HasValue {
		given = reading{attr, ev.Value}
	}
	take := func() {
		q.m.explainer.noteAt(q.def, "ended_period",
			"The event's time, %s, is in the period that has ended, which is still open to it.", ev.TimeMs)
		q.holdFirstHand()
		q.countEvent(attr, ev)
	}
	if ev.TimeMs < until {
		if q.m.wallMs < until+lateMs {
			q.replayEnd(record.Open, given, take)
			return
		}
		q.noteClosed(attr, ev)
	}
	// Even if it is too late for the goal, it can still meet a claim condition.
	switch {
	case q.rec.Phase == record.ClaimsOnly:
		q.countEvent(attr, ev)
	case ev.TimeMs < claims && q.m.wallMs < claims+lateMs:
		q.replayEnd(record.ClaimsOnly, given, take)
	case ev.TimeMs >= until:
		q.m.explainer.noteAt(q.def, "window_ended", "The event's time, %s, is between two of its windows.", ev.TimeMs)
	}
}

// replayEnd rewinds an ended period to the last instant of a phase, calls act there, and plays the end again.
func (q *quest) replayEnd(phase record.Phase, given reading, act func()) {
	m, rec := q.m, q.rec
	present, phaseNow, eligible := m.instant, rec.Phase, q.eligible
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
	if rec.Phase != phaseNow { // the player has moved to a zone in which the window is still open
		q.markDirty()
	}
	q.replay, q.eligible, q.repaired = nil, eligible, q.repaired[:0]
	q.saveEnded()
}

// openedAfterEnd reports whether a replay must skip the task, because only a claim at or after the period's end
// opened this run. An event that came on time would not have found it. Events emitted by the end's own automatic
// claims do count.
func (t task) openedAfterEnd() bool {
	replay := t.q.replay
	if replay == nil || !t.rec.ClaimedLate && !t.rec.OpenedLate {
		return false
	}
	return !t.q.m.autoClaiming || replay.untilMs < replay.claimsMs
}

// noteClosed reports an event whose period no longer takes late events, if it would have counted there.
func (q *quest) noteClosed(attr *def.Attr, ev *event.Event) {
	if q.holdsTaskFrom(ev.TimeMs) {
		return
	}
	q.m.explainer.noteAt(q.def, "too_late", "The event's time, %s, is in a period that has closed.", ev.TimeMs)
	wanted := q.ownWindow() && q.def.Window.FromEvent == attr && q.def.Window.AfterGap == 0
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
