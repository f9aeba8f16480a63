package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	to := &def.Setting{Name: "to", Doc: "Any value.", Type: def.JSONSetting, Required: true, Words: "to %s"}
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "set", Doc: "Writes a value into the quest's `data`, until its next period.",
			Arg: def.TextArg, Settings: []*def.Setting{to},
		},
		questLocal: true,
		do: func(at actionSite, a *def.Action) {
			rec := at.q.rec
			rec.Data = slices.DeleteFunc(rec.Data, func(d record.Datum) bool { return d.Key == a.Text })
			rec.Data = append(rec.Data, record.Datum{Key: a.Text, Value: []byte(a.Settings.Get(to).Text)})
		},
	})
}
