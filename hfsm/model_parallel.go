package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	addModel(def.ModelKind{Name: "parallel", Doc: "All tasks run at once."}, parallel{})
}

// parallel leaves each task to itself.
type parallel struct{}

func (parallel) admits(*quest) bool    { return true }
func (parallel) prepare(*quest)        {}
func (parallel) kept(*quest)           {}
func (parallel) unlocks(task) bool     { return true }
func (parallel) completes(t task) bool { return t.holds(t.goal()) }
func (parallel) completed(task)        {}
func (parallel) counted(task, int64)   {}
func (parallel) awaits(task) bool      { return false }
func (parallel) need() int             { return 0 }

func (parallel) opens(task) (task, bool) { return task{}, false }

func (parallel) progress(t task) effect.Progress { return t.progress(t.goal()) }

func (parallel) collects(t task) bool { return t.def.Carry && t.rec.State == record.Claimable }
