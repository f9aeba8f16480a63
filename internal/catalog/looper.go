package catalog

import (
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// laps are the three ways round a task.
var laps = [...][]def.RuleName{
	{def.Accept, def.Complete, def.Claim, def.Loop},
	{def.Accept, def.Timeout, def.Loop},
	{def.Accept, def.Abandon, def.Loop},
}

// looper is a task that has a loop.
type looper struct {
	*task
	laps  []lap
	emits [def.RuleCount][]*def.Action
}

// lap is a way round whose rules all exist.
type lap struct {
	rules  []def.RuleName
	bounds map[*def.Attr]bound // what its value conditions demand between them
	idle   bool                // a retry: it completes nothing and does nothing
}

// bound is a range of values. It is empty when no single value suits all the rules of a lap.
type bound struct{ least, most int64 }

func (b bound) empty() bool { return b.least > b.most }

func newLooper(t *task) *looper {
	l := &looper{task: t}
	for name := range def.RuleCount {
		l.emits[name] = emits(t.actions(name))
	}
	for _, rules := range laps {
		if slices.ContainsFunc(rules, func(name def.RuleName) bool { return t.Rules[name] == nil || t.Final[name] }) {
			continue
		}
		way := lap{rules: rules, bounds: map[*def.Attr]bound{}, idle: true}
		for _, name := range rules {
			narrow(way.bounds, t.Rules[name].When)
			way.idle = way.idle && name != def.Complete && len(t.Rules[name].Do) == 0
		}
		l.laps = append(l.laps, way)
	}
	return l
}

// narrow adds the value conditions that must hold for c to; those under an `any` need not.
func narrow(bounds map[*def.Attr]bound, c *def.Cond) {
	within := func(attr *def.Attr, least, most int64) {
		b, ok := bounds[attr]
		if !ok {
			b = bound{math.MinInt64, math.MaxInt64}
		}
		bounds[attr] = bound{max(b.least, least), min(b.most, most)}
	}
	switch c.Kind.Drive {
	case def.ByValue:
		within(c.Attr, c.AtLeast, c.AtMost)
	case def.ByAllParts:
		for _, part := range c.Parts {
			narrow(bounds, part)
		}
	case def.ByOpposite: // the opposite of a bound on one side is one on the other
		switch part := c.Parts[0]; {
		case part.Kind.Drive != def.ByValue || (part.AtLeast == math.MinInt64) == (part.AtMost == math.MaxInt64):
		case part.AtMost == math.MaxInt64:
			within(part.Attr, math.MinInt64, part.AtLeast-1)
		default:
			within(part.Attr, part.AtMost+1, math.MaxInt64)
		}
	default:
	}
}

// spins reports whether a lap can repeat for ever within one input. Emits cannot stop it,
// since they are delivered only once no rule can fire.
func (l *looper) spins() bool {
	return slices.ContainsFunc(l.laps, func(way lap) bool {
		for _, b := range way.bounds {
			if b.empty() {
				return false
			}
		}
		return !slices.ContainsFunc(way.rules, func(name def.RuleName) bool {
			return !l.can(name, func(leaf *def.Cond) bool { return leaf.Kind.Drive.Standing() })
		})
	})
}

func (l *looper) claimedByHand() bool {
	return l.mentions(def.Complete, def.ByPlayer) || l.mentions(def.Claim, def.ByPlayer)
}

// runs is how often in a round the task can go round, and how often each rule fires on the way.
func (l *looper) runs(w *weighing) (total float64, byRule [def.RuleCount]float64) {
	for _, way := range l.laps {
		rate := math.Inf(1)
		for _, name := range way.rules {
			rate = min(rate, w.rate(l.task, name, l.Rules[name].When))
		}
		for attr, b := range way.bounds {
			rate = min(rate, l.valueAllows(w, way, attr, b))
		}
		if way.idle {
			continue // it emits nothing, and nobody can tell how often it ran
		}
		total += rate
		for _, name := range way.rules {
			byRule[name] += rate
		}
	}
	return total, byRule
}

// valueAllows is how often a lap can run before a value that it needs is out of bounds for good.
func (l *looper) valueAllows(w *weighing, way lap, attr *def.Attr, b bound) float64 {
	if attr.Source != "" { // emits do not move it
		if b.empty() {
			return 0
		}
		return math.Inf(1)
	}
	allowed := math.Inf(1)
	for _, side := range []struct {
		bounded bool
		inward  float64
	}{{b.least > math.MinInt64, 1}, {b.most < math.MaxInt64, -1}} {
		back := func(delta int64) float64 { return max(float64(delta)*side.inward, 0) }
		if b.empty() {
			// The value must swing both ways in each run.
			allowed = min(allowed, w.sum(attr, func(delta int64) float64 { return min(back(delta), 1) }))
		}
		if spent := l.spends(way, attr, side.inward); side.bounded && spent > 0 {
			// A hand-in: what each run takes must be put back.
			allowed = min(allowed, w.sum(attr, back)/spent)
		}
	}
	return allowed
}

// spends is how far each run of a lap is sure to push a value against the inward direction.
func (l *looper) spends(way lap, attr *def.Attr, inward float64) (spent float64) {
	var sure func(do []*def.Action) float64
	sure = func(do []*def.Action) (total float64) {
		for _, a := range do {
			total += max(-float64(emittedChange(a, attr))*inward, 0)
			total += leastOf(a.Branches, func(b def.Branch) float64 { return sure(b.Do) })
		}
		return total
	}
	for _, name := range way.rules {
		spent += sure(l.Rules[name].Do)
		if name == def.Claim {
			spent += leastOf(l.Options, func(o def.Option) float64 { return sure(o.Do) })
		}
	}
	return spent
}

func leastOf[T any](choices []T, worth func(T) float64) (least float64) {
	for i, choice := range choices {
		if n := worth(choice); i == 0 || n < least {
			least = n
		}
	}
	return least
}

// share is the part of a counter's target that one emitted event brings. Such an event has no tags.
func share(c *def.Cond, delta int64) float64 {
	needsTag := c.Tag != "" && c.Tag != def.DeltaTag
	if needsTag || !c.Where.MatchEvent(&event.Event{HasDelta: true, Delta: delta}) || daysNeeded(c) > 1 {
		return 0
	}
	switch {
	case c.Kind.Amount == nil:
		return 1 // the safe guess
	case c.Kind.Sums:
		return float64(max(c.Kind.Amount(delta), 0)) / float64(c.AtLeast)
	case c.Kind.Amount(delta) >= c.AtLeast:
		return 1
	default:
		return 0
	}
}

// daysNeeded is the fewest days on which a counter must see events to reach its target.
func daysNeeded(c *def.Cond) int64 {
	if c.Kind.ByDay {
		return c.AtLeast
	}
	days := int64(1)
	if c.MaxPerDay > 0 {
		days = (c.AtLeast-1)/c.MaxPerDay + 1
	}
	if c.MaxPerWeek > 0 && c.AtLeast > c.MaxPerWeek {
		// The last day of one week and the first of another, and whole weeks between them.
		between := min((c.AtLeast-1)/c.MaxPerWeek-1, maxDays)
		days = max(days, 2+7*between)
	}
	return days
}
