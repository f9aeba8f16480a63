package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// summing makes a condition that adds up an amount from each event. It takes at_least, where and the given fields.
func summing(name, doc string, amount func(delta int64) int64, fields ...string) *condition {
	return &condition{
		CondKind: def.CondKind{
			Name: name, Doc: doc, Arg: def.AttrArg, Drive: def.ByEvents, Amount: amount, Sums: true,
			Statistic: true, Fields: append([]string{"at_least", "where"}, fields...),
		},
		progress: counterProgress,
		count: func(t task, c *def.Cond, n *record.Counter, ev *event.Event) (inTime bool) {
			more := amount(c.Measure(ev))
			if more == 0 {
				return true
			}
			if c.ResetOn != nil && ev.TimeMs < n.ResetMs {
				return false
			}
			if c.MaxPerDay > 0 || c.MaxPerWeek > 0 {
				more, inTime = t.withinLimits(c, n, ev, more)
				if !inTime {
					return false
				}
			}
			if c.ResetOn != nil && more > 0 {
				noteWin(n, record.Win{AtMs: ev.TimeMs, N: more})
			}
			n.N = capped.Add(n.N, more)
			return true
		},
	}
}

// withinLimits returns how much of an amount fits under `max_per_day` and `max_per_week`, and notes it there.
// A counter remembers its latest day and week, and the one before each; for an older event inTime is false.
func (t task) withinLimits(c *def.Cond, n *record.Counter, ev *event.Event, more int64) (allowed int64, inTime bool) {
	type limit struct {
		most  int64
		added *int64
	}
	day := t.dayFor(n, ev)
	limits := make([]limit, 0, 2)
	if c.MaxPerDay > 0 {
		limits = append(limits, limit{c.MaxPerDay, addedOn(n, day)})
	}
	if c.MaxPerWeek > 0 {
		limits = append(limits, limit{c.MaxPerWeek, addedInWeek(n, &t.q.calendar, day)})
	}
	n.Day, allowed = max(n.Day, day), more
	for _, l := range limits {
		if l.added == nil {
			return 0, false
		}
		allowed = min(allowed, max(l.most-*l.added, 0))
	}
	for _, l := range limits {
		*l.added += allowed
	}
	if allowed > 0 {
		n.AtMs = max(n.AtMs, ev.TimeMs)
	}
	return allowed, true
}

// addedOn finds what a day has added, moving the counter on if the day is new. It is nil for a forgotten day.
func addedOn(n *record.Counter, day def.Day) *int64 {
	switch {
	case day < n.Day-1:
		return nil
	case day == n.Day-1:
		return &n.Yesterday
	case day == n.Day+1:
		n.Today, n.Yesterday = 0, n.Today
	case day > n.Day:
		n.Today, n.Yesterday = 0, 0
	}
	return &n.Today
}

// addedInWeek is addedOn for the week that holds the day.
func addedInWeek(n *record.Counter, calendar *def.Calendar, day def.Day) *int64 {
	week, following := calendar.Period(def.Weekly, day), calendar.NextPeriod(def.Weekly, n.Week)
	switch {
	case calendar.NextPeriod(def.Weekly, day) < n.Week:
		return nil
	case day < n.Week:
		return &n.LastWeek
	case week == following:
		n.Week, n.ThisWeek, n.LastWeek = week, 0, n.ThisWeek
	case week > following:
		n.Week, n.ThisWeek, n.LastWeek = week, 0, 0
	}
	return &n.ThisWeek
}

// maxWins is how many of its latest events a counter with `reset_on` remembers. A late reset keeps those that came
// after it.
const maxWins = 16

// applyLoss handles a `reset_on` event. Only what was counted after the event's time remains.
func (t task) applyLoss(c *def.Cond, n *record.Counter, loss *event.Event) {
	if loss.TimeMs < n.ResetMs {
		return
	}
	var left int64
	if c.In == def.Complete && t.reached() {
		left = t.used(c) // the goal stays met; only the carry is lost
	}
	n.Wins = n.Wins[winsUpTo(n.Wins, loss.TimeMs):]
	for _, win := range n.Wins {
		left = capped.Add(left, win.N)
	}
	n.N, n.ResetMs = min(n.N, left), loss.TimeMs
}

// noteWin remembers what an event added, in case a `reset_on` event with an earlier time arrives later.
func noteWin(n *record.Counter, win record.Win) {
	wins := slices.Insert(slices.Clone(n.Wins), winsUpTo(n.Wins, win.AtMs), win)
	n.Wins = wins[max(len(wins)-maxWins, 0):]
}

// winsUpTo counts the wins that are no later than a time.
func winsUpTo(wins []record.Win, ms int64) int {
	if i := slices.IndexFunc(wins, func(win record.Win) bool { return win.AtMs > ms }); i >= 0 {
		return i
	}
	return len(wins)
}
