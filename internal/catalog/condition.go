package catalog

import (
	"cmp"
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
	optional("at_least", "The least value that meets the condition.", int64Form,
		func(c *def.Cond, n int64) { c.AtLeast = n }),
	optional("at_most", "The greatest value that meets the condition.", int64Form,
		func(c *def.Cond, n int64) { c.AtMost = n }),
	optional("where", "Keeps only the events whose tags, or delta, match.", whereForm(true),
		func(c *def.Cond, w def.Where) { c.Where = w }),
	optional("of", "A tag that holds a whole number, to measure in place of the delta.", nameForm,
		func(c *def.Cond, tag string) {
			if tag != def.DeltaTag {
				c.Tag = tag
			}
		}),
	required("tag", "The tag whose different values count.", nameForm, func(c *def.Cond, tag string) { c.Tag = tag }),
	optional("max_per_week", "The most that one week adds.", positiveForm,
		func(c *def.Cond, n int64) { c.MaxPerWeek = n }),
	optional("max_per_day", "The most that one day adds.", positiveForm, func(c *def.Cond, n int64) { c.MaxPerDay = n }),
	optional("reset_on", "Such an event sets the counter to 0.", object(def.Trigger{}, table[def.Trigger]{
		required("attr", "The event's attribute.", eventRef, func(t *def.Trigger, attr *def.Attr) { t.Attr = attr }),
		optional("where", "Keeps only the events whose tags, or delta, match.", whereForm(true),
			func(t *def.Trigger, w def.Where) { t.Where = w }),
	}), func(c *def.Cond, t *def.Trigger) { c.ResetOn = t }),
}

// labelFields are those of every condition.
var labelFields = table[def.Cond]{
	optional("name", "In a part of an all or any: shown to players.", shownTextForm,
		func(c *def.Cond, name def.Text) { c.Name = name }),
	optional("meta", "In a part of an all or any: anything; returned untouched.", freeForm,
		func(c *def.Cond, meta json.RawMessage) { c.Meta = meta }),
}

// targetField is at_least for a kind that counts events, quests or tasks.
func targetField(kind *def.CondKind) field[def.Cond] {
	set := func(c *def.Cond, n int64) { c.AtLeast = n }
	if kind.Drive == def.ByEvents {
		return required("at_least", "The target.", whole(1, cmp.Or(kind.MaxTarget, math.MaxInt64)), set)
	}
	return optional("at_least", "How many of them. Default: all.", positiveForm, set)
}

// idsForm reads a list of ids, or one alone.
var idsForm = form[[]uint32]{
	schema{AnyOf: []schema{idForm.schema, listOf(idForm, 1, maxListed).schema}},
	func(p *parser, v *value) []uint32 {
		if v.kind != listNode {
			return []uint32{idForm.read(p, v)}
		}
		return slices.Compact(slices.Sorted(slices.Values(listOf(idForm, 1, maxListed).read(p, v))))
	},
}

// maxListed bounds the quests or tasks that one condition names.
const maxListed = 10_000

func conditionForm() form[*def.Cond] {
	return form[*def.Cond]{refSchema(conditionDef), (*parser).condition}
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
		head = required(kind.Name, kind.Doc, listOf(conditionForm(), 1, maxParts),
			func(c *def.Cond, parts []*def.Cond) { c.Parts = parts })
	case def.PartArg:
		head = required(kind.Name, kind.Doc, standingForm("not"),
			func(c *def.Cond, part *def.Cond) { c.Parts = []*def.Cond{part} })
	case def.QuestsArg, def.TasksArg:
		head = required(kind.Name, kind.Doc, idsForm, func(c *def.Cond, ids []uint32) { c.IDs = ids })
	default:
		ref := attrRef
		if kind.Drive == def.ByEvents {
			ref = eventRef
		}
		head = required(kind.Name, kind.Doc, ref, func(c *def.Cond, attr *def.Attr) { c.Attr = attr })
	}
	fields := append(table[def.Cond]{head}, condFields.only(kind.Fields)...)
	for i := range fields {
		if fields[i].name == "at_least" && kind.Drive != def.ByValue {
			fields[i] = targetField(kind)
		}
	}
	own := kindFields(kind.Settings, func(c *def.Cond) *def.Settings { return &c.Settings })
	return slices.Concat(fields, own, labelFields)
}

var whenForm = checked(conditionForm(), (*parser).checkWhole)

// checkWhole looks at a condition that is no part of another.
func (p *parser) checkWhole(v *value, c *def.Cond) {
	parts := -1
	c.Walk(func(*def.Cond) { parts++ })
	if parts > maxParts {
		p.refusef(v, "the condition has %d parts; the limit is %d", parts, maxParts)
	}
	for _, label := range labelFields {
		if at := v.get(label.name); at != nil {
			p.warnf(at, "%s is shown only for a part of an all or any; give it to the task", label.name)
		}
	}
}

// standingForm reads a condition on how things stand, which needs no event, request or wait.
func standingForm(within string) form[*def.Cond] {
	return checked(conditionForm(), func(p *parser, v *value, c *def.Cond) {
		c.Walk(func(part *def.Cond) {
			if !part.Kind.Drive.Standing() && part.Kind.Arg != def.PartsArg {
				p.errorf(v, "%s cannot hold %s; it takes only conditions on how things stand, such as value and done",
					within, part.Kind.Name)
			}
		})
	})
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

// kindsThat spells a choice among the kinds that have some property.
func (p *parser) kindsThat(have func(*def.CondKind) bool) string {
	var names []string
	for _, kind := range p.words.Conds {
		if have(kind) {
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
	if p.errors.count == before && len(c.IDs) > 0 {
		p.checkListed(v, c)
	}
	if p.errors.count == before {
		p.lintCondition(v, c)
	}
	return c
}

// checkListed fills in how many of its quests or tasks a condition needs. They are looked up once all are read.
func (p *parser) checkListed(v *value, c *def.Cond) {
	p.lists[c] = v.near(c.Kind.Name)
	switch listed := int64(len(c.IDs)); {
	case v.get("at_least") == nil:
		c.AtLeast = listed
	case c.AtLeast > listed:
		p.refusef(v.near("at_least"), "at_least is %d, but only %d are listed", c.AtLeast, listed)
	}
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
