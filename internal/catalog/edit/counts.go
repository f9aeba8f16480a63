package edit

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// Counts says how many of a changed rule's counting parts start from where.
type Counts struct {
	Kept     int // from the count that was running
	Restored int // from the count of the version that a rollback returns to
	Fresh    int // from 0
	Dropped  int // old parts whose count no part takes over
}

// Counts reads, for a change of kind Condition, the keys that Follow gave out.
func (c *Comparison) Counts(change Change) (counts Counts) {
	rule := change.Rules()
	olds, parts := rule.Was.Counting(), rule.Is.Counting()
	continues := func(part, old *def.Cond) bool { return part.Key == old.Key || part.SharedIn(c.Old.Version) == old.Key }
	for _, part := range parts {
		switch {
		case slices.ContainsFunc(olds, func(old *def.Cond) bool { return continues(part, old) }):
			counts.Kept++
		case len(part.Splits) == 0 && part.Key == part.FreshKey(change.Rule, c.Next.Version):
			counts.Fresh++
		default:
			counts.Restored++
		}
	}
	for _, old := range olds {
		if !slices.ContainsFunc(parts, func(part *def.Cond) bool { return continues(part, old) }) {
			counts.Dropped++
		}
	}
	return counts
}

// OnlyTargets reports whether a change of kind Condition leaves all as it was but for `at_least` and `at_most`.
func (c Change) OnlyTargets() bool {
	var same func(a, b *def.Cond) bool
	same = func(a, b *def.Cond) bool {
		return sameShape(a, b) && a.After == b.After && slices.EqualFunc(a.Parts, b.Parts, same)
	}
	rule := c.Rules()
	return rule.Was != nil && rule.Is != nil && same(rule.Was.When, rule.Is.When)
}

// Sooner reports whether a change of kind Condition may make the rule fire sooner than it would have.
func (c Change) Sooner() bool {
	rule := c.Rules()
	return rule.Is != nil && (rule.Was == nil || !noEasier(rule.Was.When, rule.Is.When))
}

// Later reports whether a change of kind Condition may make the rule fire later than it would have, or never.
func (c Change) Later() bool {
	rule := c.Rules()
	return rule.Was != nil && (rule.Is == nil || !noEasier(rule.Is.When, rule.Was.When))
}

// EndsTask reports whether the rule that changed is one that ends a task unpaid.
func (c Change) EndsTask() bool { return c.Rule == def.Timeout || c.Rule == def.Abandon }
