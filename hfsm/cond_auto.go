package hfsm

import (
	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{Name: "auto", Doc: "Always true.", Drive: def.Always},
		progress: func(task, *def.Cond) effect.Progress { return whether(true) },
	})
}
