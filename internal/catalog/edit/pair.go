package edit

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// likeness is one ground on which a counting part takes over an old one's count.
type likeness func(part, old *def.Cond) bool

// likenesses are tried in order, each for all parts before the next.
var likenesses = []likeness{
	func(part, old *def.Cond) bool { return part.AtLeast == old.AtLeast && part.CountsLike(old) },
	(*def.Cond).CountsLike,
	func(part, old *def.Cond) bool { return part.Where.Equal(old.Where) },
	func(part, old *def.Cond) bool { return overlap(part.Where, old.Where) },
}

// pair is a part and the old one whose count it takes.
type pair struct{ part, old *def.Cond }

// pairing matches a rule's counting parts with old ones, the likest first.
type pairing struct {
	unpaired []*def.Cond
	pairs    []pair
}

func (p *pairing) match(olds []*def.Cond, grounds ...likeness) {
	for _, alike := range grounds {
		var left []*def.Cond
		for _, part := range p.unpaired {
			i := slices.IndexFunc(olds, func(old *def.Cond) bool {
				return part.MeasuresLike(old) && !p.taken(old) && alike(part, old)
			})
			if i < 0 {
				left = append(left, part)
			} else {
				p.pairs = append(p.pairs, pair{part, olds[i]})
			}
		}
		p.unpaired = left
	}
}

func (p *pairing) taken(old *def.Cond) bool {
	return slices.ContainsFunc(p.pairs, func(made pair) bool { return made.old == old })
}

// rekey gives each counting part of the rule the key of the count that it takes over, or a fresh one.
// `live` is the rule that it replaces, and `back` the one that it returns to; either may be nil.
func rekey(name def.RuleName, rule, live, back *def.Rule, version int64) {
	parts, lives, backs := rule.Counting(), live.Counting(), back.Counting()

	// A count that has run on since the version returned to goes back to the part that had it then.
	returns := pairing{unpaired: parts}
	returns.match(backs, likenesses...)
	hadKey := func(part, old *def.Cond) bool {
		held := func(then pair) bool { return then.part == part && then.old.Key == old.Key }
		return slices.ContainsFunc(returns.pairs, held) && overlap(part.Where, old.Where)
	}
	p := pairing{unpaired: parts}
	p.match(lives, hadKey)
	p.match(lives, likenesses...)
	for _, then := range returns.pairs {
		if slices.Contains(p.unpaired, then.part) {
			p.pairs = append(p.pairs, then)
		}
	}

	for _, part := range p.unpaired {
		part.Key = part.FreshKey(name, version)
	}
	keepers := map[string]*def.Cond{}
	for _, made := range p.pairs {
		part, key := made.part, made.old.Key
		part.Splits = made.old.Splits // for the players who have not been back since
		if keeper := keepers[key]; keeper != nil && !keeper.CountsLike(part) {
			part.Splits = append(slices.Clone(part.Splits), def.Split{Version: version, From: key})
			part.Key = part.FreshKey(name, version)
			continue
		}
		keepers[key], part.Key = part, key
	}
	rule.Rekeyed()
}

// overlap reports whether some event could match both filters.
func overlap(a, b def.Where) bool {
	both := slices.Concat(a, b)
	for i := range both {
		for j := range i + 1 {
			if both[i].Tag == both[j].Tag && !bothPass(&both[i], &both[j]) {
				return false
			}
		}
	}
	return true
}

// bothPass reports whether some value passes two tests of one tag. Unless one test leaves out only a few values from
// the many that the other takes, such a value is among those that the tests name.
func bothPass(a, b *def.Test) bool {
	if a.Not && takesMany(b) || b.Not && takesMany(a) {
		return true
	}
	named := slices.Concat(a.OneOf, b.OneOf, []event.Scalar{a.AtLeast, a.AtMost, b.AtLeast, b.AtMost})
	return slices.ContainsFunc(named, func(v event.Scalar) bool { return a.Passes(v) && b.Passes(v) })
}

func takesMany(t *def.Test) bool {
	bounded := t.AtLeast.IsNumber() && t.AtMost.IsNumber()
	return t.Not || len(t.OneOf) == 0 && (!bounded || t.AtLeast.Compare(t.AtMost) < 0)
}
