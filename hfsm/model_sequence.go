package hfsm

import (
	"github.com/questd/questd/internal/def"
)

func init() {
	addModel(def.ModelKind{Name: "sequence", Doc: "A task unlocks once the one before it has been done."}, sequence{})
}

type sequence struct{ parallel }

func (sequence) unlocks(t task) bool {
	return t.def.Index == 0 || t.q.task(t.def.Index-1).rec.Did
}
