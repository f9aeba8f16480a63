package edit

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// This file tells which edits may take a quest, or its progress, from some of those who have it.

// ResetsSooner reports whether progress is now cleared that would have lasted longer.
func ResetsSooner(q Versions[def.Quest]) bool {
	return q.Is.Reset != def.NoReset && (q.Was.Reset == def.NoReset || q.Is.Reset < q.Was.Reset)
}

// NarrowsAudience reports whether someone whom the old audience admits may be outside the new one.
func NarrowsAudience(q Versions[def.Quest]) bool {
	if q.Is.Audience == nil {
		return false
	}
	was, is := cmp.Or(q.Was.Audience, &def.Audience{}), q.Is.Audience
	asksMore := func(test def.Test) bool {
		return !slices.ContainsFunc(was.Profile, func(old def.Test) bool { return implies(&old, &test) })
	}
	return is.List != "" && is.List != was.List ||
		!takesBuckets(is.Experiment, was.Experiment) ||
		slices.ContainsFunc(is.Profile, asksMore)
}

// takesBuckets reports whether one experiment admits all whom another does. None admits everyone.
func takesBuckets(wide, narrow *def.Experiment) bool {
	if wide == nil || wide.From == 0 && wide.Until == def.Buckets {
		return true
	}
	return narrow != nil && wide.Name == narrow.Name && wide.From <= narrow.From && narrow.Until <= wide.Until
}

// implies reports whether every value that passes one test surely passes another.
func implies(a, b *def.Test) bool {
	isRange := func(t *def.Test) bool { return len(t.OneOf) == 0 }
	switch {
	case a.Tag != b.Tag:
		return false
	case isRange(a):
		low := !b.AtLeast.IsNumber() || a.AtLeast.IsNumber() && a.AtLeast.Compare(b.AtLeast) >= 0
		high := !b.AtMost.IsNumber() || a.AtMost.IsNumber() && a.AtMost.Compare(b.AtMost) <= 0
		return isRange(b) && low && high
	case a.Not:
		return b.Not && !slices.ContainsFunc(b.OneOf, a.Passes)
	default:
		return !slices.ContainsFunc(a.OneOf, func(v event.Scalar) bool { return !b.Passes(v) })
	}
}
