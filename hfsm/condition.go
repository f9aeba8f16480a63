package hfsm

import (
	"math"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// always is a due time that has passed whatever the clock says.
const always int64 = math.MinInt64

func (t task) progress(c *def.Cond) effect.Progress { return conditions[c.Kind.Index].progress(t, c) }

func (t task) holds(c *def.Cond) bool {
	kind := conditions[c.Kind.Index]
	if kind.holds != nil {
		return kind.holds(t, c)
	}
	p := kind.progress(t, c)
	return p.N == p.Target
}

// due is when c will hold if no input comes: always, a time, or def.Never.
func (t task) due(c *def.Cond) int64 {
	switch kind := conditions[c.Kind.Index]; {
	case kind.due != nil:
		return kind.due(t, c)
	case t.holds(c):
		return always
	default:
		return def.Never
	}
}

// progressOf keeps progress between 0 and its target.
func progressOf(n, target int64) effect.Progress {
	return effect.Progress{N: min(max(n, 0), target), Target: target}
}

// progressIf is the progress of a condition that has no scale.
func progressIf(met bool) effect.Progress {
	if met {
		return progressOf(1, 1)
	}
	return progressOf(0, 1)
}

// counterProgress serves every condition whose counter is its progress.
func counterProgress(t task, c *def.Cond) effect.Progress {
	return progressOf(t.rec.Count(c.Key), c.AtLeast)
}

// summing makes a condition that adds up what `amount` reads from each event.
func summing(name, doc string, amount func(delta int64) int64) *condition {
	return &condition{
		CondKind: def.CondKind{
			Name: name, Doc: doc, Arg: def.AttrArg, Drive: def.ByEvents, Sums: true,
			Fields: []string{"at_least", "where", "max_per_day", "reset_on"},
		},
		amount:   amount,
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
				if more, inTime = t.capByDay(c, n, ev, more); !inTime {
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

// capByDay lets through what the event's day has room for. The latest day and the one before it are remembered.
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

// saturatingAdd stops at the limits of int64.
func saturatingAdd(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}
