package catalog

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// condFields are those that a kind of condition may list.
var condFields = table[def.Cond]{
	optional("at_least", "The least value that meets the condition.", int64Form, func(c *def.Cond, n int64) { c.AtLeast = n }),
	optional("at_most", "The greatest value that meets the condition.", int64Form, func(c *def.Cond, n int64) { c.AtMost = n }),
	optional("where", "Keeps only the events whose tags, or delta, match.", whereForm(true), func(c *def.Cond, w def.Where) { c.Where = w }),
	optional("grace", "Forgives gaps of up to this many days, which do not count.", whole(0, maxDays), func(c *def.Cond, n int) { c.Grace = n }),
	optional("max_per_day", "The most that one day adds.", positiveForm, func(c *def.Cond, n int64) { c.MaxPerDay = n }),
	optional("reset_on", "Such an event sets the counter to 0.", object(def.Trigger{}, table[def.Trigger]{
		required("attr", "The event's attribute.", attrRef, func(t *def.Trigger, attr *def.Attr) { t.Attr = attr }),
		optional("where", "Keeps only the events whose tags, or delta, match.", whereForm(true), func(t *def.Trigger, w def.Where) { t.Where = w }),
	}), func(c *def.Cond, t *def.Trigger) { c.ResetOn = t }),
}

// targetField is at_least for a kind that counts events.
var targetField = required("at_least", "The target.", positiveForm, func(c *def.Cond, n int64) { c.AtLeast = n })

// actionFields are those that a kind of action may list.
var actionFields = table[def.Action]{
	optional("amount", "How much. Default: 1.", positiveForm, func(a *def.Action, n int64) { a.Amount = n }),
	optional("delta", "The event's delta, which may be negative. Default: 1.", int64Form, func(a *def.Action, n int64) { a.Amount = n }),
	required("to", "Any value.", freeForm, func(a *def.Action, to json.RawMessage) { a.To = to }),
}

// kindTables holds each kind's table by its name. Conditions and actions nest, so the tables are
// made at first use: as variables they would depend on themselves.
var kindTables struct{ conds, actions sync.Map }

func cached[T any](tables *sync.Map, name string, build func() table[T]) table[T] {
	known, _ := tables.Load(name)
	t, ok := known.(table[T])
	if !ok {
		t = build()
		tables.Store(name, t)
	}
	return t
}

func condTable(kind *def.CondKind) table[def.Cond] {
	var head field[def.Cond]
	switch kind.Arg {
	case def.DurationArg:
		head = required(kind.Name, kind.Doc, durationForm, func(c *def.Cond, d time.Duration) { c.After = d })
	case def.PartsArg:
		part := form[*def.Cond]{refSchema(conditionDef), (*parser).condition}
		head = required(kind.Name, kind.Doc, listOf(part, 1, maxParts), func(c *def.Cond, parts []*def.Cond) { c.Parts = parts })
	default:
		head = required(kind.Name, kind.Doc, attrRef, func(c *def.Cond, attr *def.Attr) { c.Attr = attr })
	}
	fields := append(table[def.Cond]{head}, condFields.only(kind.Fields)...)
	for i := range fields {
		if kind.Drive == def.ByEvents && fields[i].name == targetField.name {
			fields[i] = targetField
		}
	}
	return fields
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
		if len(kind.Fields) == 0 {
			text = textForm // it stands alone, so it is the payload and not the name of one
		}
		head = required(kind.Name, kind.Doc, text, func(a *def.Action, text string) { a.Text = text })
	}
	return append(table[def.Action]{head}, actionFields.only(kind.Fields)...)
}

func branchesForm() form[[]*def.Branch] {
	return checked(listOf(object(def.Branch{Weight: 1}, table[def.Branch]{
		optional("weight", "How likely this outcome is beside the others. Default: 1.", whole[int64](0, maxWeight),
			func(b *def.Branch, n int64) { b.Weight = n }),
		optional("do", "The actions, in order; none for an empty draw.", actionsForm(), func(b *def.Branch, do []*def.Action) { b.Do = do }),
	}), 1, maxBranches), func(p *parser, v *value, branches []*def.Branch) {
		if !slices.ContainsFunc(branches, func(b *def.Branch) bool { return b.Weight > 0 }) {
			p.errorf(v, "every weight is 0, so nothing can be drawn")
		}
	})
}

var whenForm = checked(form[*def.Cond]{refSchema(conditionDef), (*parser).condition}, func(p *parser, v *value, c *def.Cond) {
	parts := -1
	c.Walk(func(*def.Cond) { parts++ })
	if parts > maxParts {
		p.refusef(v, "the condition has %d parts; the limit is %d", parts, maxParts)
	}
})

func actionsForm() form[[]*def.Action] {
	return listOf(form[*def.Action]{refSchema(actionDef), (*parser).action}, 0, maxActions)
}

func newCond(kind *def.CondKind) *def.Cond {
	return &def.Cond{Kind: kind, AtLeast: math.MinInt64, AtMost: math.MaxInt64}
}

// conditionKind finds a kind that is a bare word, in any letter case.
func (p *parser) conditionKind(word string) *def.CondKind {
	for _, kind := range p.words.Conds {
		if kind.Arg == def.NoArg && strings.EqualFold(kind.Name, word) {
			return kind
		}
	}
	return nil
}

// conditionNamedBy finds the kind that v is, or has as a key.
func (p *parser) conditionNamedBy(v *value) *def.CondKind {
	for _, kind := range p.words.Conds {
		if kind.Arg != def.NoArg && v.has(kind.Name) {
			return kind
		}
	}
	return p.conditionKind(v.text)
}

func (p *parser) summingKinds() string {
	var names []string
	for _, kind := range p.words.Conds {
		if kind.Sums {
			names = append(names, kind.Name)
		}
	}
	return oneOf(names)
}

func (p *parser) condition(v *value) *def.Cond {
	kind := p.conditionNamedBy(v)
	if kind != nil && kind.Arg == def.NoArg {
		return newCond(kind)
	}
	if kind == nil {
		var words, keys []string
		for _, kind := range p.words.Conds {
			if kind.Arg == def.NoArg {
				words = append(words, kind.Name)
			} else {
				keys = append(keys, kind.Name)
			}
		}
		p.unknownKind(v, "condition", words, keys)
		return nil
	}
	for _, other := range p.words.Conds {
		if other != kind && other.Arg != def.NoArg && v.has(other.Name) {
			p.errorf(v, "%s and %s are two conditions; list them under all or any", kind.Name, other.Name)
			return nil
		}
	}
	c, before := newCond(kind), p.errors.count
	cached(&kindTables.conds, kind.Name, func() table[def.Cond] { return condTable(kind) }).read(p, v, c)
	if kind.Drive == def.ByValue && p.errors.count == before && v.get("at_least") == nil && v.get("at_most") == nil {
		p.refusef(v, "%s needs at_least, at_most or both", kind.Name)
	}
	if p.errors.count == before {
		p.lintCondition(v, c)
	}
	return c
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

// unknownKind reports a value that is none of the bare words and has none of the keys.
func (p *parser) unknownKind(v *value, noun string, words, keys []string) {
	expected := "; expected " + oneOf(append(slices.Clone(words), "a mapping with one of "+strings.Join(keys, ", ")))
	if v.kind != mapNode || len(v.members) == 0 {
		p.errorf(v, "%s is no %s%s", v.describe(), noun, p.suggest(v.text, slices.Values(words), expected))
		return
	}
	for i, m := range v.members {
		if hint := p.suggest(m.key, slices.Values(keys), ""); hint != "" {
			p.errorf(v.child(i), "unknown %s %.64q%s", noun, m.key, hint)
			return
		}
	}
	p.errorf(v.child(0), "unknown %s %.64q%s", noun, v.members[0].key, expected)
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
