package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/def"
)

// form is one type of value: how to read it, and how the JSON Schema describes it.
// A read that fails reports why, and returns what it has.
type form[V any] struct {
	schema schema
	read   func(p *parser, v *value) V
}

// field is a key of a mapping that is read into a T.
type field[T any] struct {
	name     string
	required bool
	schema   schema
	read     func(p *parser, v *value, into *T)
}

func optional[T, V any](name, doc string, f form[V], set func(*T, V)) field[T] {
	f.schema.Description = doc
	return field[T]{name: name, schema: f.schema, read: func(p *parser, v *value, into *T) { set(into, f.read(p, v)) }}
}

func required[T, V any](name, doc string, f form[V], set func(*T, V)) field[T] {
	field := optional(name, doc, f, set)
	field.required = true
	return field
}

// table is all the keys that a mapping may have.
type table[T any] []field[T]

// read fills `into` from a mapping. An optional field that is null counts as absent.
func (t table[T]) read(p *parser, v *value, into *T) {
	if !p.expect(v, mapNode) {
		return
	}
	var hints string
	for _, entry := range p.entries(v) {
		i := slices.IndexFunc(t, func(f field[T]) bool { return f.name == entry.key })
		switch {
		case i < 0:
			hints += t.unknown(p, entry)
		case entry.kind != nullNode || t[i].required:
			t[i].read(p, entry, into)
		}
	}
	for _, f := range t {
		// A field that was misspelt has been reported already.
		if f.required && !v.has(f.name) && !strings.Contains(hints, `"`+f.name+`"`) {
			p.errorf(v, "%s is missing", f.name)
		}
	}
}

// unknown reports a key that the table lacks, and returns the suggestion that it made.
func (t table[T]) unknown(p *parser, entry *value) string {
	if p.errors.overflow {
		p.errors.count++
		return ""
	}
	names := make([]string, len(t))
	for i, f := range t {
		names[i] = f.name
	}
	hint := p.suggest(entry.key, slices.Values(names), "; expected "+oneOf(names))
	if strings.Contains(entry.key, ":") {
		hint = "; put a space after the colon"
	} else if entry.kind == nullNode && entry.index > 0 && strings.HasPrefix(hint, "; expected") {
		if before := entry.parent.members[entry.index-1]; before.kind == textNode && before.line == entry.line {
			hint = fmt.Sprintf("; inside {…}, text with a comma needs quotes: %.128q", before.text+", "+entry.key)
		}
	}
	p.errorf(entry, "unknown field %.64q%s", entry.key, hint)
	return hint
}

// only picks fields by name.
func (t table[T]) only(names []string) (picked table[T]) {
	for _, f := range t {
		if slices.Contains(names, f.name) {
			picked = append(picked, f)
		}
	}
	return picked
}

func (t table[T]) schema() schema {
	s := schema{Type: types{"object"}, Properties: map[string]schema{}, AdditionalProperties: false}
	for _, f := range t {
		s.Properties[f.name] = f.schema
		if f.required {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}

// object reads a mapping over a copy of its defaults.
func object[T any](defaults T, t table[T]) form[*T] {
	return form[*T]{t.schema(), func(p *parser, v *value) *T {
		into := defaults
		t.read(p, v, &into)
		return &into
	}}
}

// checked adds the rules that span a value's fields. They run only if the fields were read without error.
func checked[V any](f form[V], check func(p *parser, v *value, read V)) form[V] {
	return form[V]{f.schema, func(p *parser, v *value) V {
		before := p.errors.count
		read := f.read(p, v)
		if p.errors.count == before {
			check(p, v, read)
		}
		return read
	}}
}

func listOf[V any](item form[V], fewest, most int) form[[]V] {
	s := schema{Type: types{"array"}, Items: &item.schema, MinItems: fewest, MaxItems: most}
	return form[[]V]{s, func(p *parser, v *value) (items []V) {
		switch n := len(v.members); {
		case !p.expect(v, listNode):
		case fewest == most && n != most:
			p.errorf(v, "must have %d items, not %d", most, n)
		case n < fewest:
			p.errorf(v, "must not be empty")
		case n > p.limit(most):
			p.errorf(v, "has %d items; the limit is %d", n, most)
		default:
			for i := range n {
				items = append(items, item.read(p, v.child(i)))
			}
		}
		return items
	}}
}

// reference reads a name that is declared in another section of the catalog.
func reference[T any](noun, section string, known func(*parser) map[string]declared[T]) form[*T] {
	return form[*T]{nameForm.schema, func(p *parser, v *value) *T {
		name := nameForm.read(p, v)
		found, ok := known(p)[name]
		if !ok && name != "" {
			p.errorf(v, "unknown %s %q%s", noun, name, p.suggest(name, maps.Keys(known(p)), "; declare it under "+section))
		}
		return found.def
	}}
}

// expect checks that v is a list or a mapping.
func (p *parser) expect(v *value, kind nodeKind) bool {
	if v.kind != kind {
		p.errorf(v, "must be %s, not %s", (&node{kind: kind}).describe(), v.describe())
	}
	return v.kind == kind
}

// entries returns a mapping's values, and reports a key that is given twice.
func (p *parser) entries(v *value) []*value {
	entries := make([]*value, 0, len(v.members))
	first := map[string]int32{}
	for i, m := range v.members {
		if line, repeated := first[m.key]; repeated {
			p.errorf(v.child(i), "duplicate key %.64q; it is first given on line %d", m.key, line)
			continue
		}
		first[m.key] = m.line
		entries = append(entries, v.child(i))
	}
	return entries
}

// has reports whether a mapping has the key, even with a null.
func (n *node) has(key string) bool {
	return n.kind == mapNode && slices.ContainsFunc(n.members, func(m member) bool { return m.key == key })
}

// kindFields makes fields of the settings that a kind of condition, action or model declares.
func kindFields[T any](settings []*def.Setting, of func(*T) *def.Settings) (fields table[T]) {
	for _, s := range settings {
		set := func(t *T, v def.Value) { *of(t) = of(t).With(s, v) }
		var f field[T]
		switch s.Type {
		case def.WholeSetting:
			f = optional(s.Name, s.Doc, whole(s.Min, s.Max), func(t *T, n int64) { set(t, def.Value{N: n}) })
		case def.NameSetting:
			f = optional(s.Name, s.Doc, nameForm, func(t *T, name string) { set(t, def.Value{Text: name}) })
		case def.JSONSetting:
			f = optional(s.Name, s.Doc, freeForm, func(t *T, raw json.RawMessage) { set(t, def.Value{Text: string(raw)}) })
		}
		f.required = s.Required
		fields = append(fields, f)
	}
	return fields
}
