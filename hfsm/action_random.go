package hfsm

import (
	"strconv"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
)

func init() {
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "random", Doc: "Runs one branch, drawn by weight. The store's secret and what earned it fix the draw.",
			Arg: def.BranchesArg, Reward: true,
		},
		questLocal: true,
		do: func(at actionSite, a *def.Action) {
			var total int64
			for _, branch := range a.Branches {
				total = capped.Add(total, branch.Weight)
			}
			if total == 0 {
				return
			}
			left := int64(at.draw() % uint64(total))
			for i, branch := range a.Branches {
				left -= branch.Weight
				if left < 0 {
					at.within(strconv.Itoa(i)).run(branch.Do)
					return
				}
			}
		},
	})
}
