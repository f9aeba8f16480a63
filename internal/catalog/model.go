package catalog

import (
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/def"
)

// modelFields are the settings of all models. checkModel refuses those that a quest's own model lacks.
var modelFields = func() table[quest] {
	var settings []*def.Setting
	for _, model := range hfsm.Vocabulary().Models {
		for _, s := range model.Settings {
			if !slices.Contains(settings, s) { // models may share one
				settings = append(settings, s)
			}
		}
	}
	return kindFields(settings, func(q *quest) *def.Settings { return &q.Settings })
}()

func takes(model *def.ModelKind, setting string) bool {
	return slices.ContainsFunc(model.Settings, func(s *def.Setting) bool { return s.Name == setting })
}

// modelForm reads a misspelt model as nil.
func modelForm() form[*def.ModelKind] {
	var names []string
	var s schema
	for _, model := range hfsm.Vocabulary().Models {
		names = append(names, model.Name)
		choice := wordSchema(model.Name)
		choice.Description = model.Doc
		s.AnyOf = append(s.AnyOf, choice)
	}
	name := word(names...)
	return form[*def.ModelKind]{s, func(p *parser, v *value) *def.ModelKind {
		before := p.errors.count
		if i := name.read(p, v); p.errors.count == before {
			return p.words.Models[i]
		}
		return nil
	}}
}

func (p *parser) checkModel(q *quest) {
	for _, f := range modelFields {
		if v := q.at.get(f.name); v != nil && !takes(q.Model, f.name) {
			var models []string
			for _, model := range p.words.Models {
				if takes(model, f.name) {
					models = append(models, model.Name)
				}
			}
			p.refusef(v, "%s needs `model: %s`; this quest's model is %s", f.name, oneOf(models), q.Model.Name)
		}
	}
	dealt := len(q.Tasks)
	switch {
	case dealt == 0:
		return
	case !q.Model.Deals:
	case q.at.get("pick") == nil:
		p.errorf(q.at, "pick is missing; a %s must say how many tasks a player is dealt", q.Model.Name)
	case q.Pick > dealt:
		p.refusef(q.at.near("pick"), "pick is %d, but the quest has only %d tasks", q.Pick, dealt)
	case q.Pick > 0:
		dealt = min(max(q.Pick, q.Hold), dealt)
	}
	switch {
	case q.Hold == 0:
	case q.Reset == def.NoReset:
		p.refusef(q.at.near("hold"), "hold needs a reset, at which more tasks are dealt")
	case q.Hold < q.Pick:
		p.refusef(q.at.near("hold"), "hold is %d, but a period deals %d", q.Hold, q.Pick)
	}
	if q.Need > dealt {
		p.refusef(q.at.near("need"), "need is %d, but a player has only %d tasks", q.Need, dealt)
	}
	for _, t := range q.tasks {
		if q.Model.Shared && !t.broken {
			p.checkShared(t)
		}
	}
}

// teamsShare leaves out what can fall, since a contribution stays with its team.
func teamsShare(kind *def.CondKind) bool { return kind.Sums && !kind.Falls() }

func (p *parser) checkShared(t *task) {
	model := t.quest.Model.Name
	switch when := t.Rules[def.Complete].When; {
	case !teamsShare(when.Kind):
		p.errorf(t.when(def.Complete), "a %s task must complete on a lone %s condition", model, p.kindsThat(teamsShare))
	case when.ResetOn != nil:
		p.refusef(t.when(def.Complete).near("reset_on"), "a %s task cannot take reset_on: its counter is shared", model)
	}
	if t.Rules[def.Loop] != nil {
		p.refusef(t.at.near("loop"), "a %s task cannot loop: it is claimable once a period", model)
	}
}
