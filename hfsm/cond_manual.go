package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "manual", Doc: "True while the player's own accept, claim or abandon request is handled.",
			Drive: def.ByPlayer,
		},
		progress: func(t task, _ *def.Cond) effect.Progress { return progressIf(t.asked) },
	})
}
