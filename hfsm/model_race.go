package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addModel(def.ModelKind{
		Name: "race", Doc: "The first task to become claimable abandons the rest.", OneWinner: true,
	}, race{})
}

type race struct{ parallel }

func (race) completed(winner task) {
	for t := range winner.q.tasks {
		if t.unfinished() {
			t.move(record.Abandoned, "race")
		}
	}
	// Tasks that a publish has removed lose too, or a rollback would let them win as well.
	q := winner.q
	for i := len(q.def.Tasks); i < len(q.rec.Tasks); i++ {
		removed := &q.rec.Tasks[i]
		if removed.Persistent && !removed.WasDone && stateBeforeEnd(removed) <= record.Claimable {
			removed.State, removed.Interrupted, removed.InterruptedIn = record.Abandoned, false, 0
			removed.SinceMs = q.m.nowMs
		}
	}
}

// prepare keeps a task that a publish added out of a race that is already won.
func (race) prepare(q *quest) {
	won := func(t record.Task) bool { return t.WasDone || t.State == record.Claimable }
	if !slices.ContainsFunc(q.rec.Tasks, won) {
		return
	}
	for t := range q.tasks {
		if !t.rec.Persistent {
			t.move(record.Abandoned, "race")
		}
	}
}
