package catalog

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// actionFields are those that a kind of action may list.
var actionFields = table[def.Action]{
	optional("amount", "How much: a number, or steps by an attribute's value. Default: 1.", amountForm,
		func(a *def.Action, read def.Action) { a.Amount, a.By, a.Steps = read.Amount, read.By, read.Steps }),
	optional("meta", "Anything; passed through to the grant.", grantMetaForm,
		func(a *def.Action, meta json.RawMessage) { a.Meta = meta }),
	optional("delta", "The event's delta, which may be negative. Default: 1.", int64Form,
		func(a *def.Action, n int64) { a.Amount = n }),
}

const (
	maxSteps = 1_000
	// maxGrantMetaBytes is below that of other meta, since every grant and its row of history carry it.
	maxGrantMetaBytes = 4 << 10
)

var grantMetaForm = checked(freeForm, func(p *parser, v *value, meta json.RawMessage) {
	if len(meta) > maxGrantMetaBytes {
		p.refusef(v, "is larger than the limit of %d KiB for a grant's meta", maxGrantMetaBytes>>10)
	}
})

var steppedForm = object(def.Action{}, table[def.Action]{
	required("by", "The attribute whose value picks the step.", attrRef,
		func(a *def.Action, attr *def.Attr) { a.By = attr }),
	required("steps", "The amount from each value on. Below the lowest, nothing is paid.", stepsForm,
		func(a *def.Action, steps []def.Step) { a.Steps = steps }),
})

var amountForm = form[def.Action]{
	schema{AnyOf: []schema{positiveForm.schema, steppedForm.schema}},
	func(p *parser, v *value) def.Action {
		if v.kind == mapNode {
			return *steppedForm.read(p, v)
		}
		return def.Action{Amount: positiveForm.read(p, v)}
	},
}

var stepAmountForm = whole[int64](0, math.MaxInt64)

var stepsForm = form[[]def.Step]{mapSchema(stepAmountForm.schema), func(p *parser, v *value) (steps []def.Step) {
	switch {
	case !p.expect(v, mapNode):
		return nil
	case len(v.members) == 0 || len(v.members) > p.limit(maxSteps):
		p.errorf(v, "must have from 1 to %d steps, not %d", maxSteps, len(v.members))
		return nil
	}
	for _, entry := range p.entries(v) {
		from, err := parseWhole(entry.key)
		if err != nil {
			p.errorf(entry, "a step begins at a whole number, not %.64q", entry.key)
		} else if slices.ContainsFunc(steps, func(s def.Step) bool { return s.From == from }) {
			p.errorf(entry, "two steps begin at %d", from)
		}
		steps = append(steps, def.Step{From: from, Amount: stepAmountForm.read(p, entry)})
	}
	slices.SortFunc(steps, func(a, b def.Step) int { return cmp.Compare(a.From, b.From) })
	return steps
}}

func actionTable(kind *def.ActionKind) table[def.Action] {
	var head field[def.Action]
	switch kind.Arg {
	case def.AttrArg:
		head = required(kind.Name, kind.Doc, eventRef, func(a *def.Action, attr *def.Attr) { a.Attr = attr })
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
	p.checkReward(v, a)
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

// emits picks out the actions that make an event. For each statistic that one changes, it adds an emit of that change.
func emits(do []*def.Action) (found []*def.Action) {
	walkActions(do, func(a *def.Action) {
		if a.Attr == nil {
			return
		}
		found = append(found, a)
		for _, statistic := range a.Attr.Feeds {
			if change := emittedChange(a, statistic); change != 0 {
				found = append(found, &def.Action{Kind: a.Kind, Attr: statistic, Amount: change})
			}
		}
	})
	return found
}

// emittedChange is what an action is sure to add to an attribute's value, each time that it runs.
func emittedChange(a *def.Action, attr *def.Attr) int64 {
	switch counted := attr.Statistic; {
	case a.Attr == attr:
		return a.Amount
	case counted != nil && counted.Attr == a.Attr && counted.Kind.Sums:
		return counted.Worth(&event.Event{HasDelta: true, Delta: a.Amount})
	default:
		return 0
	}
}
