package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addModel(def.ModelKind{Name: "sequence", Doc: "A task unlocks once the one before it has been done."}, sequence{})
}

type sequence struct{ parallel }

func (sequence) unlocks(t task) bool {
	return t.def.Index == 0 || t.q.task(t.def.Index-1).rec.WasDone
}

func (sequence) opens(t task) (task, bool) {
	next := t.def.Index + 1
	if t.rec.WasDone || next == len(t.q.def.Tasks) {
		return task{}, false
	}
	return t.q.task(next), t.q.task(next).rec.State == record.Locked
}

var _ chain = sequence{}
