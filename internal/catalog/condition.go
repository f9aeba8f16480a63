package catalog

import (
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// condFields are those that a kind of condition may list.
var condFields = table[def.Cond]{
	optional("at_least", "The least value that meets the condition.", int64Form,
		func(c *def.Cond, n int64) { c.AtLeast = n }),
	optional("at_most", "The greatest value that meets the condition.", int64Form,
		func(c *def.Cond, n int64) { c.AtMost = n }),
	optional("where", "Keeps only the events whose tags, or delta, match.", whereForm(true),
		func(c *def.Cond, w def.Where) { c.Where = w }),
	optional("max_per_day", "The most that one day adds.", positiveForm, func(c *def.Cond, n int64) { c.MaxPerDay = n }),
	optional("reset_on", "Such an event sets the counter to 0.", object(def.Trigger{}, table[def.Trigger]{
		required("attr", "The event's attribute.", attrRef, func(t *def.Trigger, attr *def.Attr) { t.Attr = attr }),
		optional("where", "Keeps only the events whose tags, or delta, match.", whereForm(true),
			func(t *def.Trigger, w def.Where) { t.Where = w }),
	}), func(c *def.Cond, t *def.Trigger) { c.ResetOn = t }),
}

// targetField is at_least for a kind that counts events.
var targetField = required("at_least", "The target.", positiveForm, func(c *def.Cond, n int64) { c.AtLeast = n })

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
		head = required(kind.Name, kind.Doc, listOf(part, 1, maxParts),
			func(c *def.Cond, parts []*def.Cond) { c.Parts = parts })
	default:
		head = required(kind.Name, kind.Doc, attrRef, func(c *def.Cond, attr *def.Attr) { c.Attr = attr })
	}
	fields := append(table[def.Cond]{head}, condFields.only(kind.Fields)...)
	for i := range fields {
		if kind.Drive == def.ByEvents && fields[i].name == targetField.name {
			fields[i] = targetField
		}
	}
	own := kindFields(kind.Settings, func(c *def.Cond) *def.Settings { return &c.Settings })
	return append(fields, own...)
}

var whenForm = checked(form[*def.Cond]{refSchema(conditionDef), (*parser).condition},
	func(p *parser, v *value, c *def.Cond) {
		parts := -1
		c.Walk(func(*def.Cond) { parts++ })
		if parts > maxParts {
			p.refusef(v, "the condition has %d parts; the limit is %d", parts, maxParts)
		}
	})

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
