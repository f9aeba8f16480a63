package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "days", Doc: "The number of distinct days with an event.",
			Arg: def.AttrArg, Fields: []string{"at_least", "where"}, Drive: def.ByEvents, ByDay: true,
		},
		progress: counterProgress,
		count: func(t task, _ *def.Cond, n *record.Counter, ev *event.Event) bool {
			_, isNew, inTime := t.markDay(n, ev)
			if isNew {
				n.N++
			}
			return inTime
		},
	})
}

// markDay adds the event's day to those that a counter has seen. inTime is false if the day is too old for it to
// remember.
func (t task) markDay(n *record.Counter, ev *event.Event) (day def.Day, isNew, inTime bool) {
	day = t.dayFor(n, ev)
	if t.beganOnLaterDay(ev) {
		return day, false, true
	}
	if day > n.Day {
		n.Day, n.Days = day, n.Days<<(day-n.Day)&record.AllDays
	}
	back := n.Day - day
	if back > record.DaysBack {
		return day, false, false
	}
	isNew = n.Days>>back&1 == 0
	n.Days |= 1 << back
	n.AtMs = max(n.AtMs, ev.TimeMs)
	return day, isNew, true
}

// beganOnLaterDay reports whether a loop or an unlock began this run only after the event's day.
func (t task) beganOnLaterDay(ev *event.Event) bool {
	calendar, beganMs := &t.q.calendar, max(t.rec.BeganMs, t.q.rec.UnlockedMs)
	return ev.TimeMs < beganMs && calendar.DayOf(ev.TimeMs) < calendar.DayOf(beganMs)
}
