package hfsm

import (
	"math"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// condition is one kind of condition. It may read the task and the player, and changes only its own counter.
type condition struct {
	def.CondKind

	// count, for a condition that counts events, applies one that passed its `where` to the counter n.
	// It reports false if the event would have counted, but came too late.
	count func(t task, c *def.Cond, n *record.Counter, ev *event.Event) (inTime bool)
	// progress reaches its target exactly when the condition holds.
	progress func(t task, c *def.Cond) effect.Progress
	// holds is optional. It gives the same answer as progress, without the cost of building that.
	holds func(t task, c *def.Cond) bool
	// fails, for a standing condition whose answer may be unknown, reports whether it surely does not hold.
	fails func(t task, c *def.Cond) bool
	// due, for a condition that time can change, is when it will hold if no input comes.
	due func(t task, c *def.Cond) int64
}

func addCondition(c *condition) {
	c.Index = len(conditions)
	conditions = append(conditions, c)
}

// always is a due time before every other: the condition holds already.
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

// fails is the opposite of holds, except that both are false where something is unknown: a remote value that
// could not be fetched or, in a replay, whatever has changed since the period ended.
func (t task) fails(c *def.Cond) bool {
	if kind := conditions[c.Kind.Index]; kind.fails != nil {
		return kind.fails(t, c)
	}
	return !t.holds(c)
}

// unmet lists the parts of a condition that keep it from holding, without the `all` and `any` around them.
func (t task) unmet(c *def.Cond) (parts []*def.Cond) {
	switch {
	case t.holds(c):
		return nil
	case c.Kind.Arg != def.PartsArg:
		return []*def.Cond{c}
	}
	for _, part := range c.Parts {
		parts = append(parts, t.unmet(part)...)
	}
	return parts
}

// due is when c will hold if no input comes: `always` if it holds already, a time, or def.Never.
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

// progressOf is progress toward a target, kept between 0 and the target.
func progressOf(n, target int64) effect.Progress {
	return effect.Progress{N: min(max(n, 0), target), Target: target}
}

// progressIf is the progress of a condition that is simply met or not.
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
