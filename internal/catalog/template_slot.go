package catalog

import (
	"slices"
	"strings"
	"sync"
)

// A cell has no type of its own: 007 is a name in one field and a number in the next. Slots say what each place in a
// quest takes. They are made from the JSON Schema, so a new field needs nothing here.

// cellKind is how a cell is read as a single value.
type cellKind uint8

const (
	noCell   cellKind = iota // the place takes only a list or a mapping
	anyCell                  // text, a number or a boolean, by its looks
	textCell                 // what people read
	nameCell                 // what programs match on
	wordCell                 // text of a fixed syntax
	numberCell
	boolCell
	timeCell
)

type slot struct {
	cell      cellKind
	item      *slot // nil unless it takes a list
	needsItem bool
	shapes    []*shape // the mappings that it takes

	action, condition bool
}

type shape struct {
	fields   map[string]*slot
	required []string
	others   *slot // for any other key; nil if there may be none
}

// freeSlot takes anything, as `meta` does.
var freeSlot = func() *slot {
	s := &slot{cell: anyCell}
	s.item, s.shapes = s, []*shape{{others: s}}
	return s
}()

// sourceSlot takes what `each` names.
var sourceSlot = &slot{cell: wordCell, item: freeSlot}

var questSlot = sync.OnceValue(func() *slot {
	root := plainSchema()
	maker := slotMaker{definitions: root.Definitions, made: map[string]*slot{}}
	return maker.slot(*root.Properties["quests"].Items)
})

var rowTestsSlot = sync.OnceValue(func() *slot { return slotMaker{}.slot(rowTestsForm.schema) })

type slotMaker struct {
	definitions map[string]schema
	made        map[string]*slot
}

func (m slotMaker) slot(s schema) *slot {
	if len(s.AllOf) == 1 && len(s.Type) == 0 {
		s = s.AllOf[0]
	}
	name, isRef := strings.CutPrefix(s.Ref, refPrefix)
	if known := m.made[name]; known != nil {
		return known
	}
	if !isRef && len(s.Type)+len(s.AnyOf)+len(s.AllOf) == 0 {
		return freeSlot
	}
	into := &slot{action: name == actionDef, condition: name == conditionDef}
	if isRef {
		m.made[name] = into
	}
	m.allow(into, s)
	return into
}

// allow adds what a schema takes to a slot.
func (m slotMaker) allow(into *slot, s schema) {
	if name, isRef := strings.CutPrefix(s.Ref, refPrefix); isRef {
		into.condition = into.condition || name == conditionDef
		s = m.definitions[name]
	}
	for _, choice := range slices.Concat(s.AnyOf, s.AllOf) {
		m.allow(into, choice)
	}
	if into.cell == noCell {
		into.cell = cellKindOf(s)
	}
	if slices.Contains(s.Type, "array") {
		into.item, into.needsItem = freeSlot, s.MinItems > 0
		if s.Items != nil {
			into.item = m.slot(*s.Items)
		}
	}
	if slices.Contains(s.Type, "object") {
		mapping := &shape{fields: map[string]*slot{}, required: s.Required}
		for name, field := range s.Properties {
			mapping.fields[name] = m.slot(field)
		}
		if others, ok := s.AdditionalProperties.(schema); ok {
			mapping.others = m.slot(others)
		}
		into.shapes = append(into.shapes, mapping)
	}
}

func cellKindOf(s schema) cellKind {
	takes := func(name string) bool { return slices.Contains(s.Type, name) }
	switch {
	case s.cell != noCell:
		return s.cell
	case takes("boolean") && takes("string"):
		return anyCell
	case takes("boolean"):
		return boolCell
	case takes("integer") || takes("number"):
		return numberCell
	case takes("string"):
		return wordCell
	default:
		return noCell
	}
}

// shapeOf picks the mapping that has these keys. A condition or an action is known by its first required one.
func (s *slot) shapeOf(members []member) *shape {
	if len(s.shapes) == 1 {
		return s.shapes[0]
	}
	for _, mapping := range s.shapes {
		fits := func(m member) bool {
			if len(mapping.required) > 0 {
				return m.key == mapping.required[0]
			}
			return mapping.slot(m.key) != nil
		}
		if slices.ContainsFunc(members, fits) {
			return mapping
		}
	}
	return &shape{} // the fields' reader says what is wrong with it
}

// slot is nil for an unknown key.
func (s *shape) slot(key string) *slot {
	if field := s.fields[key]; field != nil {
		return field
	}
	return s.others
}
