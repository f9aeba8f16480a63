package record

import (
	"fmt"
	"iter"
	"strings"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/jsonout"
)

// The names of a player's fields. A quest's field is def.Quest.Field, which begins with a digit.
const (
	HeaderField  = "h"
	ProfileField = "f"
	ValuePrefix  = "v:" // then def.Attr.Field
)

// Field is one named record of a player. The store takes its value for opaque bytes.
// In a change, a field with no value is to be deleted.
type Field struct {
	Name  string
	Value []byte
}

// Read is what a store gave when it was asked for some of a player's fields, or for all.
type Read struct {
	Player string
	Names  []string // that were asked for
	Whole  bool     // the player has no other fields
	Fields []Field  // those that exist
}

// Fields holds all of a player's stored fields.
type Fields interface {
	// Field returns a stored value, or nil if there is none.
	Field(name string) []byte
	// Names yields the name of every field.
	Names() iter.Seq[string]
}

// Player is as much of a player as was read. One value serves many players in turn, so that
// an event allocates little; nothing in it outlives the next Load or Open.
type Player struct {
	ID string
	Header
	Profile event.Tags
	Jobs    Jobs    // only if Whole
	Waiting Waiting // only if Whole
	Whole   bool    // every field was read, or can be had from the source
	Stored  bool    // the store holds a header

	// Dirty asks for a commit even if no quest or value has changed.
	Dirty         bool
	ProfileDirty  bool
	FormerProfile event.Tags // as it was read, if ProfileDirty

	// Damage is set once a field of the source turns out not to decode. It reads as blank, so discard any results.
	Damage error

	source  Fields // of the fields that have not been decoded yet
	quests  map[string]*Quest
	values  map[string]*Value
	ended   map[string]*Ended
	offsets map[string]*Offset
	fields  []string // of quests, in the order of their first use
	spare   []*Quest // spare[i] is the record of fields[i]; those beyond await reuse
}

func (p *Player) reset(id string, source Fields) {
	if p.quests == nil {
		p.quests, p.values, p.ended = map[string]*Quest{}, map[string]*Value{}, map[string]*Ended{}
		p.offsets = map[string]*Offset{}
	}
	for _, field := range p.fields {
		delete(p.quests, field) // clear would cost as much as the largest player ever seen
	}
	clear(p.values)
	clear(p.ended)
	clear(p.offsets)
	*p = Player{
		ID: id, Whole: true, source: source,
		quests: p.quests, values: p.values, ended: p.ended, offsets: p.offsets, fields: p.fields[:0], spare: p.spare,
	}
}

// Open turns to a player whose fields are all at hand. Each is decoded only when it is first used.
func (p *Player) Open(id string, source Fields) error {
	p.reset(id, source)
	for _, name := range [...]string{HeaderField, ProfileField, JobsField, WaitingField} {
		p.decode(name, source.Field(name))
	}
	return p.Damage
}

// Load decodes what a read returned. A field that was asked for and is absent reads as blank.
func (p *Player) Load(read Read) error {
	p.reset(read.Player, nil)
	for _, field := range read.Fields {
		p.decode(field.Name, field.Value)
	}
	if !read.Whole {
		for _, name := range read.Names {
			p.use(name)
		}
	}
	p.Whole = read.Whole
	return p.Damage
}

func isQuest(field string) bool { return field != "" && field[0]-'0' <= 9 }

// use brings a field to hand, blank if there is none.
func (p *Player) use(name string) {
	switch {
	case isQuest(name):
		p.Quest(name)
	case strings.HasPrefix(name, ValuePrefix):
		p.Value(name[len(ValuePrefix):])
	case strings.HasPrefix(name, EndedPrefix):
		p.Ended(name[len(EndedPrefix):])
	case strings.HasPrefix(name, OffsetPrefix):
		p.Offset(name[len(OffsetPrefix):])
	}
}

// useAll decodes all that is left in the source.
func (p *Player) useAll() {
	if p.source != nil {
		for name := range p.source.Names() {
			p.use(name)
		}
		p.source = nil
	}
}

// fetch decodes a field from the source, if there is one.
func (p *Player) fetch(prefix, name string) {
	if p.source != nil {
		p.decode(prefix+name, p.source.Field(prefix+name))
	}
}

func (p *Player) decode(name string, value []byte) {
	if value == nil { // absent, or deleted by a change
		return
	}
	plain, err := Unpack(value)
	if err == nil {
		err = p.decodePlain(name, plain)
	}
	if err != nil && p.Damage == nil {
		p.Damage = fmt.Errorf("field %q: %w", name, err)
	}
}

func (p *Player) decodePlain(name string, plain []byte) error {
	switch {
	case isQuest(name):
		q := p.Quest(name)
		*q = Quest{Stored: true, Tasks: q.Tasks[:0]}
		return q.decode(string(plain))
	case name == HeaderField:
		p.Stored = true
		return p.Header.decode(string(plain))
	case strings.HasPrefix(name, ValuePrefix):
		return p.Value(name[len(ValuePrefix):]).decode(string(plain))
	case strings.HasPrefix(name, EndedPrefix):
		return p.Ended(name[len(EndedPrefix):]).decode(string(plain))
	case strings.HasPrefix(name, OffsetPrefix):
		return p.Offset(name[len(OffsetPrefix):]).decode(string(plain))
	case name == ProfileField:
		return p.Profile.UnmarshalJSON(plain)
	case name == WaitingField:
		return p.Waiting.decode(plain)
	case name == JobsField:
		return p.Jobs.decode(string(plain))
	}
	return nil // a field of a later release is left as it is
}

// Quest returns the record in a field, blank if there is none, or nil if the field was not read.
func (p *Player) Quest(field string) *Quest {
	q := p.quests[field]
	if q != nil || !p.Whole {
		return q
	}
	if len(p.fields) == len(p.spare) {
		p.spare = append(p.spare, new(Quest))
	}
	q = p.spare[len(p.fields)]
	*q = Quest{Tasks: q.Tasks[:0]}
	p.quests[field], p.fields = q, append(p.fields, field)
	p.fetch("", field)
	return q
}

// Records is how many quests' records are in use or kept for reuse.
func (p *Player) Records() int { return len(p.spare) }

// Quests yields each record that can be had, with its field.
func (p *Player) Quests() iter.Seq2[string, *Quest] {
	p.useAll()
	return p.QuestsAtHand()
}

// AllAtHand reports whether every field that can be had has been decoded.
func (p *Player) AllAtHand() bool { return p.source == nil }

// QuestsAtHand yields the records that have been decoded or used so far. Only those can have changed.
func (p *Player) QuestsAtHand() iter.Seq2[string, *Quest] {
	return func(yield func(string, *Quest) bool) {
		for i, field := range p.fields {
			if !yield(field, p.spare[i]) {
				return
			}
		}
	}
}

// Value returns an attribute's remembered value, 0 if there is none, or nil if it was not read.
func (p *Player) Value(attr string) *Value {
	v := p.values[attr]
	if v == nil && p.Whole {
		v = new(Value)
		p.values[attr] = v
		p.fetch(ValuePrefix, attr)
	}
	return v
}

// Box returns the named box, adding it if it is new.
func (p *Player) Box(name string) *Box {
	for i := range p.Boxes {
		if p.Boxes[i].Name == name {
			return &p.Boxes[i]
		}
	}
	p.Boxes = append(p.Boxes, Box{Name: name})
	return &p.Boxes[len(p.Boxes)-1]
}

// Changes appends the header and every changed field to fields, and their values to buf.
// A field with no value is to be deleted.
func (p *Player) Changes(fields []Field, buf []byte, style Style) ([]Field, []byte) {
	w := writer{buf: buf, start: len(buf), long: style.LongNames}
	cut := func(name string) {
		w.buf = style.pack(w.buf, w.start)
		fields = append(fields, Field{Name: name, Value: w.buf[w.start:len(w.buf):len(w.buf)]})
		w.start = len(w.buf)
	}
	w.header(&p.Header)
	cut(HeaderField)
	for field, q := range p.QuestsAtHand() {
		if q.Dirty {
			w.quest(q)
			cut(field)
		}
	}
	for attr, v := range p.values {
		if v.Dirty {
			w.value(v)
			cut(ValuePrefix + attr)
		}
	}
	for field, e := range p.ended {
		switch {
		case !e.Dirty:
		case len(e.Periods) == 0:
			fields = append(fields, Field{Name: EndedPrefix + field})
		default:
			w.ended(e)
			cut(EndedPrefix + field)
		}
	}
	for log, o := range p.offsets {
		if o.dirty {
			w.list(o.next)
			cut(OffsetPrefix + log)
		}
	}
	if p.ProfileDirty {
		w.buf = append(w.buf, jsonout.Must(p.Profile)...)
		cut(ProfileField)
	}
	if p.Jobs.dirty {
		w.jobs(&p.Jobs)
		cut(JobsField)
	}
	switch {
	case !p.Waiting.dirty:
	case len(p.Waiting.Series) == 0:
		fields = append(fields, Field{Name: WaitingField})
	default:
		w.buf = append(w.buf, jsonout.Must(p.Waiting.Series)...)
		cut(WaitingField)
	}
	return fields, w.buf
}

// Holds returns what the named box holds.
func (p *Player) Holds(name string) int64 {
	for _, box := range p.Boxes {
		if box.Name == name {
			return box.Amount
		}
	}
	return 0
}

// DirtyValues yields the values that are to be written, by def.Attr.Field.
func (p *Player) DirtyValues(yield func(string, *Value) bool) {
	for field, v := range p.values {
		if v.Dirty && !yield(field, v) {
			return
		}
	}
}
