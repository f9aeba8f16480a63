package hfsm

import (
	"math/bits"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{Name: "any", Doc: "At least one part holds.", Arg: def.PartsArg, Drive: def.ByAnyPart},
		holds:    func(t task, c *def.Cond) bool { return t.partsHeld(c) > 0 },
		fails: func(t task, c *def.Cond) bool {
			return !slices.ContainsFunc(c.Parts, func(part *def.Cond) bool { return !t.fails(part) })
		},
		progress: func(t task, c *def.Cond) effect.Progress {
			parts := t.parts(c)
			nearest := parts[0]
			for _, part := range parts[1:] {
				if nearer(part, nearest) {
					nearest = part
				}
			}
			return effect.Progress{N: nearest.N, Target: nearest.Target, Parts: parts}
		},
		due: func(t task, c *def.Cond) int64 {
			first, already := def.Never, false
			for _, part := range c.Parts {
				switch due := t.due(part); {
				case due != always:
					first = min(first, due)
				case !readsRemote(part):
					return always
				default:
					already = true // a remote value may turn out not to hold, so keep the other parts' deadlines
				}
			}
			if already && first == def.Never {
				return always
			}
			return first
		},
	})
}

func readsRemote(c *def.Cond) (remote bool) {
	c.Walk(func(c *def.Cond) { remote = remote || c.Kind.Drive == def.ByValue && c.Attr.Source != "" })
	return remote
}

// nearer compares two fractions exactly; floats cannot tell 2^53 from its neighbour.
func nearer(a, b effect.Progress) bool {
	aHigh, aLow := bits.Mul64(uint64(a.N), uint64(b.Target))
	bHigh, bLow := bits.Mul64(uint64(b.N), uint64(a.Target))
	return aHigh > bHigh || aHigh == bHigh && aLow > bLow
}
