package catalog

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// document is the top level of one file. Its sections are read once every file's settings are known.
type document struct {
	calendar                    def.Calendar
	language                    string
	attrs, items, boxes, quests *value
}

// later puts off reading a section.
func later(s schema) form[*value] {
	return form[*value]{s, func(_ *parser, v *value) *value { return v }}
}

var settingFields = append(calendarFields(func(d *document) *def.Calendar { return &d.calendar }),
	optional("language", "The language that a query gets if it asks for none that a text has. Default: en.",
		languageForm, func(d *document, tag string) { d.language = tag }))

var topFields = slices.Concat(settingFields, table[document]{
	optional("attributes", "What events are about, by name; and statistics, which questd keeps of them.",
		later(mapSchema(schema{AnyOf: append([]schema{nullable(attrForm.schema)}, statisticSchemas()...)})),
		func(d *document, v *value) { d.attrs = v }),
	optional("items", "What rewards may pay, by name. If it is there, any other item is an error.",
		later(mapSchema(nullable(itemForm.schema))), func(d *document, v *value) { d.items = v }),
	optional("boxes", "Piggy banks, by name.", later(mapSchema(boxForm.schema)),
		func(d *document, v *value) { d.boxes = v }),
	optional("quests", "The quests, in the order in which their rules fire.", later(questsForm.schema),
		func(d *document, v *value) { d.quests = v }),
	optional("$schema", "Where an editor finds this schema. questd ignores it.", textForm, func(*document, string) {}),
})

var attrForm = object(def.Attr{Dedupe: def.DefaultDedupe}, table[def.Attr]{
	optional("key", "The broker's name for it: [DtID, AtID, OriID].", listOf(whole[uint32](0, math.MaxUint32), 3, 3),
		func(a *def.Attr, parts []uint32) {
			if len(parts) == len(event.Key{}) {
				a.Key = (*event.Key)(parts)
			}
		}),
	optional("dedupe", "How long an event's id is remembered. Default: 24h.", durationForm,
		func(a *def.Attr, d time.Duration) { a.Dedupe, a.StatesDedupe = d, true }),
	optional("source",
		"Where its current value comes from: `local` (the default) or a data service in the server's config.", nameForm,
		func(a *def.Attr, source string) {
			if !strings.EqualFold(source, "local") {
				a.Source = source
			}
		}),
	optional("remember", "Keep the last value, and the time of the last event, even though no quest needs them yet.",
		boolForm, func(a *def.Attr, remember bool) { a.Remember, a.Dated = remember, remember }),
})

var boxForm = object(def.Box{Cap: math.MaxInt64, OpensFrom: 1}, table[def.Box]{
	required("item", "What opening it grants.", nameForm, func(b *def.Box, item string) { b.Item = item }),
	optional("cap", "The most that it holds. Default: no limit.", positiveForm, func(b *def.Box, n int64) { b.Cap = n }),
	optional("opens_from", "The least that it must hold to be opened. Default: 1.", positiveForm,
		func(b *def.Box, n int64) { b.OpensFrom = n }),
})

var (
	attrRef = reference("attribute", "attributes", func(p *parser) map[string]declared[def.Attr] { return p.attrs })
	boxRef  = reference("box", "boxes", func(p *parser) map[string]declared[def.Box] { return p.boxes })
)

// readTop reads every document into p.catalog, and returns them merged into one tree.
func (p *parser) readTop(roots []*value) *node {
	documents := make([]document, len(roots))
	for i, root := range roots {
		if root.kind == mapNode && len(root.members) == 0 {
			p.refusef(root, "the catalog is empty; one with no quests says `quests: []`")
		}
		topFields.read(p, root, &documents[i])
	}
	merged := p.readSettings(roots)
	attrs, boxes, quests := &node{kind: mapNode}, &node{kind: mapNode}, &node{kind: listNode}
	items := &node{kind: mapNode}
	for _, d := range documents {
		items.members = append(items.members, p.readItems(d.items)...)
	}
	for _, d := range documents {
		attrs.members = append(attrs.members, p.section(d.attrs, maxAttrs-len(p.attrs), p.declareAttr)...)
		boxes.members = append(boxes.members, p.section(d.boxes, maxBoxes-len(p.boxes), p.declareBox)...)
	}
	p.readStatistics()
	for _, d := range documents {
		if d.quests == nil {
			continue
		}
		if len(p.quests)+len(d.quests.members) > p.limit(maxQuests) {
			p.errorf(d.quests, "the catalog has more than the limit of %d quests", maxQuests)
			break
		}
		for _, q := range questsForm.read(p, d.quests) {
			p.declareQuest(q)
			quests.members = append(quests.members, member{node: q.withPlainID()})
		}
	}
	merged.members = append(merged.members, member{key: "attributes", node: attrs})
	if p.items != nil {
		merged.members = append(merged.members, member{key: "items", node: items})
	}
	if len(boxes.members) > 0 {
		merged.members = append(merged.members, member{key: "boxes", node: boxes})
	}
	merged.members = append(merged.members, member{key: "quests", node: quests})
	return merged
}

// readSettings reads the calendar and the language. A setting may stand in any file, or in several that agree.
func (p *parser) readSettings(roots []*value) *node {
	defaults := document{calendar: def.Calendar{Zone: time.UTC, WeekStarts: time.Monday}, language: defaultLanguage}
	all, merged := defaults, &node{kind: mapNode}
	for _, setting := range settingFields {
		var first *value
		for _, root := range roots {
			v := root.get(setting.name)
			if v == nil {
				continue
			}
			again := all
			setting.read(p, v, &again)
			if first == nil {
				first, all = v, again
				merged.members = append(merged.members, v.member)
			} else if !reflect.DeepEqual(again, all) {
				p.errorf(v, "%s conflicts with %s at %s; a setting holds for the whole catalog, though a quest may override it",
					v.describe(), first.describe(), first.place())
			}
		}
	}
	p.calendar, p.catalog.Languages = all.calendar, []string{all.language}
	return merged
}

// section declares each entry of a mapping of names, and returns those that were new.
func (p *parser) section(v *value, room int, declare func(*value) bool) (added []member) {
	if v == nil || !p.expect(v, mapNode) {
		return nil
	}
	for _, entry := range p.entries(v) {
		if p.checkName(entry, entry.key) && declare(entry) {
			added = append(added, entry.member)
		}
		if len(added) > p.limit(room) {
			p.errorf(entry, "the catalog passes the limit of %d attributes, %d items or %d boxes",
				maxAttrs, maxItems, maxBoxes)
			break
		}
	}
	return added
}

// declare records a definition, unless another file has made the same one.
func declare[T any](p *parser, known map[string]declared[T], v *value, definition *T) bool {
	first, repeated := known[v.key]
	if !repeated {
		known[v.key] = declared[T]{definition, v}
	} else if !reflect.DeepEqual(first.def, definition) {
		p.errorf(v, "%q is declared differently at %s", v.key, first.at.place())
	}
	return !repeated
}

// shareDedupe lets a declaration leave out a window that another states, so that the two agree whatever the default is.
func shareDedupe(from, to *def.Attr) {
	if from.StatesDedupe && !to.StatesDedupe {
		to.Dedupe, to.StatesDedupe = from.Dedupe, true
	}
}

func (p *parser) declareAttr(v *value) bool {
	before := p.errors.count
	attr := &def.Attr{Dedupe: def.DefaultDedupe}
	if kind := p.statisticKind(v); kind != nil {
		attr.Statistic, attr.Remember, p.statistics = newCond(kind), true, append(p.statistics, v)
	} else if v.kind != nullNode {
		attr = attrForm.read(p, v)
	}
	attr.Name = v.key
	if first, repeated := p.attrs[v.key]; repeated {
		shareDedupe(first.def, attr)
		shareDedupe(attr, first.def)
	}
	if !declare(p, p.attrs, v, attr) {
		return false
	}
	if attr.Key != nil && p.errors.count == before {
		p.keys[*attr.Key] = cmp.Or(p.keys[*attr.Key], attr.Name)
		if p.keys[*attr.Key] != attr.Name {
			other := p.attrs[p.keys[*attr.Key]]
			p.refusef(v.near("key"), "duplicate key %v; attribute %q has it, at %s", *attr.Key, other.def.Name, other.at.place())
		}
	}
	p.catalog.Attrs = append(p.catalog.Attrs, attr)
	return true
}

func (p *parser) declareBox(v *value) bool {
	box := boxForm.read(p, v)
	box.Name = v.key
	if !declare(p, p.boxes, v, box) {
		return false
	}
	p.checkBox(v, box)
	p.catalog.Boxes = append(p.catalog.Boxes, box)
	return true
}

func (p *parser) declareQuest(q *quest) {
	if first := p.byID[q.ID]; first != nil {
		p.errorf(q.at.near("id"), "duplicate quest id %d; it is first used at %s", q.ID, first.at.place())
	} else if q.ID != 0 {
		p.byID[q.ID] = q
	}
	p.quests = append(p.quests, q)
	p.catalog.Quests = append(p.catalog.Quests, q.Quest)
}

// withPlainID spells the id as a JSON number, however it was typed: readers of the JSON find quests by it.
func (q *quest) withPlainID() *node {
	plain := *q.at.node
	if id := q.at.get("id"); id != nil {
		plain.members = slices.Clone(plain.members)
		plain.members[id.index].node = scalarNode(numberNode, strconv.FormatUint(uint64(q.ID), 10))
	}
	return &plain
}
