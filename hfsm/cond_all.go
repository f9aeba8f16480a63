package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{Name: "all", Doc: "Every part holds.", Arg: def.PartsArg, Drive: def.ByAllParts},
		holds:    func(t task, c *def.Cond) bool { return t.partsHeld(c) == len(c.Parts) },
		fails:    func(t task, c *def.Cond) bool { return slices.ContainsFunc(c.Parts, t.fails) },
		progress: func(t task, c *def.Cond) effect.Progress {
			return effect.Progress{N: int64(t.partsHeld(c)), Target: int64(len(c.Parts)), Parts: t.parts(c)}
		},
		due: func(t task, c *def.Cond) int64 {
			last := always
			for _, part := range c.Parts {
				last = max(last, t.due(part))
			}
			return last
		},
	})
}

// partsHeld reads every part, so that all the remote values among them are asked for at once.
func (t task) partsHeld(c *def.Cond) (held int) {
	for _, part := range c.Parts {
		if t.holds(part) {
			held++
		}
	}
	return held
}

func (t task) parts(c *def.Cond) []effect.Progress {
	parts := make([]effect.Progress, len(c.Parts))
	for i, part := range c.Parts {
		parts[i] = t.progress(part)
	}
	return parts
}
