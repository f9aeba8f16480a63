package catalog

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// actionFields are those that a kind of action may list.
var actionFields = table[def.Action]{
	optional("amount", "How much. Default: 1.", positiveForm, func(a *def.Action, n int64) { a.Amount = n }),
	optional("delta", "The event's delta, which may be negative. Default: 1.", int64Form,
		func(a *def.Action, n int64) { a.Amount = n }),
}

func actionTable(kind *def.ActionKind) table[def.Action] {
	var head field[def.Action]
	switch kind.Arg {
	case def.AttrArg:
		head = required(kind.Name, kind.Doc, attrRef, func(a *def.Action, attr *def.Attr) { a.Attr = attr })
	case def.BoxArg:
		head = required(kind.Name, kind.Doc, boxRef, func(a *def.Action, box *def.Box) { a.Box = box })
	case def.BranchesArg:
		head = required(kind.Name, kind.Doc, branchesForm(), func(a *def.Action, branches []*def.Branch) {
			for _, branch := range branches {
				a.Branches = append(a.Branches, *branch)
			}
		})
	default:
		text := nameForm
		if len(kind.Fields)+len(kind.Settings) == 0 {
			text = textForm // it stands alone, so it is the payload and not the name of one
		}
		head = required(kind.Name, kind.Doc, text, func(a *def.Action, text string) { a.Text = text })
	}
	own := kindFields(kind.Settings, func(a *def.Action) *def.Settings { return &a.Settings })
	return slices.Concat(table[def.Action]{head}, actionFields.only(kind.Fields), own)
}

func branchesForm() form[[]*def.Branch] {
	return checked(listOf(object(def.Branch{Weight: 1}, table[def.Branch]{
		optional("weight", "How likely this outcome is beside the others. Default: 1.", whole[int64](0, maxWeight),
			func(b *def.Branch, n int64) { b.Weight = n }),
		optional("do", "The actions, in order; none for an empty draw.", actionsForm(),
			func(b *def.Branch, do []*def.Action) { b.Do = do }),
	}), 1, maxBranches), func(p *parser, v *value, branches []*def.Branch) {
		if !slices.ContainsFunc(branches, func(b *def.Branch) bool { return b.Weight > 0 }) {
			p.errorf(v, "every weight is 0, so nothing can be drawn")
		}
	})
}

func actionsForm() form[[]*def.Action] {
	return listOf(form[*def.Action]{refSchema(actionDef), (*parser).action}, 0, maxActions)
}

func (p *parser) action(v *value) *def.Action {
	a := &def.Action{Amount: 1}
	for _, kind := range p.words.Actions {
		if !v.has(kind.Name) {
			continue
		}
		if a.Kind != nil {
			p.errorf(v, "%s and %s are two actions; make each an item of the list", a.Kind.Name, kind.Name)
			return nil
		}
		a.Kind = kind
	}
	if a.Kind == nil {
		keys := make([]string, len(p.words.Actions))
		for i, kind := range p.words.Actions {
			keys[i] = kind.Name
		}
		p.unknownKind(v, "action", nil, keys)
		return nil
	}
	cached(&kindTables.actions, a.Kind.Name, func() table[def.Action] { return actionTable(a.Kind) }).read(p, v, a)
	return a
}

// walkActions visits each action, and those in every branch that can be drawn.
func walkActions(do []*def.Action, visit func(*def.Action)) {
	for _, a := range do {
		visit(a)
		for _, branch := range a.Branches {
			if branch.Weight > 0 {
				walkActions(branch.Do, visit)
			}
		}
	}
}

// emits picks out the actions that make an event.
func emits(do []*def.Action) (found []*def.Action) {
	walkActions(do, func(a *def.Action) {
		if a.Attr != nil {
			found = append(found, a)
		}
	})
	return found
}
