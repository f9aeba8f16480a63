package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{Name: "auto", Doc: "Always true.", Drive: def.Always},
		progress: func(task, *def.Cond) effect.Progress { return progressIf(true) },
	})
}
