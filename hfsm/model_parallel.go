package hfsm

import "github.com/questd/questd/internal/model/def"

func init() {
	addModel(def.ModelKind{Name: "parallel", Doc: "All tasks run at once.", Independent: true}, parallel{})
}

// parallel leaves each task to itself.
type parallel struct{}

func (parallel) prepare(*quest)    {}
func (parallel) unlocks(task) bool { return true }
func (parallel) completed(task)    {}
