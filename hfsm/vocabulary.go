package hfsm

import "github.com/questd/questd/internal/model/def"

// Each condition, action and model lives in a file of its own and enters itself in these tables.
var (
	conditions []*condition
	actions    []*action
	models     []*modelEntry
)

// Vocabulary lists the conditions, actions and models that a catalog may use.
func Vocabulary() def.Vocabulary {
	var v def.Vocabulary
	for _, c := range conditions {
		v.Conds = append(v.Conds, &c.CondKind)
	}
	for _, a := range actions {
		v.Actions = append(v.Actions, &a.ActionKind)
	}
	for _, m := range models {
		v.Models = append(v.Models, &m.ModelKind)
	}
	return v
}
