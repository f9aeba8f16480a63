package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// summing makes a condition that adds up an amount from each event's delta.
func summing(name, doc string, amount func(delta int64) int64) *condition {
	return &condition{
		CondKind: def.CondKind{
			Name: name, Doc: doc, Arg: def.AttrArg, Drive: def.ByEvents, Amount: amount, Sums: true,
			Fields: []string{"at_least", "where", "max_per_day", "reset_on"},
		},
		progress: counterProgress,
		count: func(t task, c *def.Cond, n *record.Counter, ev *event.Event) (inTime bool) {
			more := amount(ev.Change())
			if more == 0 {
				return true
			}
			if c.ResetOn != nil && ev.TimeMs < n.ResetMs {
				return false
			}
			if c.MaxPerDay > 0 {
				more, inTime = t.capByDay(c, n, ev, more)
				if !inTime {
					return false
				}
			}
			if c.ResetOn != nil && more > 0 {
				noteWin(n, record.Win{AtMs: ev.TimeMs, N: more})
			}
			n.N = saturatingAdd(n.N, more)
			return true
		},
	}
}

// capByDay returns how much of an amount fits under `max_per_day` on the event's day. A counter remembers its
// latest day and the one before; for an older event inTime is false.
func (t task) capByDay(c *def.Cond, n *record.Counter, ev *event.Event, more int64) (allowed int64, inTime bool) {
	day := t.dayFor(n, ev)
	added := &n.Today
	switch {
	case day < n.Day-1:
		return 0, false
	case day == n.Day-1:
		added = &n.Yesterday
	case day == n.Day+1:
		n.Day, n.Today, n.Yesterday = day, 0, n.Today
	case day > n.Day:
		n.Day, n.Today, n.Yesterday = day, 0, 0
	}
	allowed = min(more, max(c.MaxPerDay-*added, 0))
	if allowed > 0 {
		*added += allowed
		n.AtMs = max(n.AtMs, ev.TimeMs)
	}
	return allowed, true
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
		left = saturatingAdd(left, win.N)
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
