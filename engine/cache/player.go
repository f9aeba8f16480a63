package cache

import (
	"container/list"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"github.com/zeebo/xxh3"

	"github.com/questd/questd/internal/model/record"
)

const (
	// In Player.data, a field is the lengths of its name and its value, then the name, then the value.
	headBytes = 8
	// playerOverhead is what a Player and its place in a Cache take besides the slices.
	playerOverhead = 256
)

// A Player is all of one player's stored fields at one revision. It implements record.Fields.
//
// The fields stay encoded, since decoded ones take twenty times the memory. They share one buffer, with a hash table
// of offsets beside it, so that the garbage collector has nothing to follow.
type Player struct {
	Rev int64

	data  []byte
	table []uint32 // open addressing, at most three quarters full: a field's offset in data plus 1, or 0
	count int      // of the table's slots that are taken

	idle      bitset.BitSet
	idleEpoch int64

	id      string
	place   *list.Element
	counted int // its part of Cache.used
}

// NewPlayer copies a player's fields.
func NewPlayer(id string, rev int64, fields []record.Field) *Player {
	p := &Player{id: id}
	p.Apply(rev, fields)
	return p
}

// Apply takes in a committed write. An empty value deletes its field.
func (p *Player) Apply(rev int64, fields []record.Field) {
	p.Rev = rev
	if p.table == nil {
		p.rebuild(fields)
	}
	for i, field := range fields {
		slot := p.find(field.Name)
		if *slot != 0 {
			_, value := p.at(*slot)
			if len(value) == len(field.Value) { // the usual case: a counter has moved
				copy(value, field.Value)
				continue
			}
		}
		if len(p.data)+sizeOf(field) > cap(p.data) || p.count >= len(p.table)/4*3 {
			p.rebuild(fields[i:])
			slot = p.find(field.Name)
		}
		p.add(slot, field.Name, field.Value)
	}
}

// Field returns a value, which lasts until the next Apply, or nil if there is none.
func (p *Player) Field(name string) []byte {
	slot := p.find(name)
	if *slot == 0 {
		return nil
	}
	_, value := p.at(*slot)
	if len(value) == 0 {
		return nil
	}
	return value
}

// Names yields the name of every field.
func (p *Player) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range p.all {
			if !yield(string(name)) {
				return
			}
		}
	}
}

// Idle returns the set for effect.Facts.Idle. It starts empty whenever epoch differs from the last call's.
func (p *Player) Idle(epoch int64) *bitset.BitSet {
	if p.idleEpoch != epoch {
		p.idle, p.idleEpoch = bitset.BitSet{}, epoch
	}
	return &p.idle
}

func (p *Player) size() int {
	return playerOverhead + len(p.id) + cap(p.data) + 4*len(p.table) + int(p.idle.Len()/8)
}

func sizeOf(field record.Field) int { return headBytes + len(field.Name) + len(field.Value) }

func (p *Player) all(yield func(name, value []byte) bool) {
	for _, slot := range p.table {
		if slot == 0 {
			continue
		}
		name, value := p.at(slot)
		if len(value) > 0 && !yield(name, value) {
			return
		}
	}
}

func (p *Player) at(slot uint32) (name, value []byte) {
	field := p.data[slot-1:]
	nameEnd := headBytes + binary.LittleEndian.Uint32(field)
	valueEnd := nameEnd + binary.LittleEndian.Uint32(field[4:])
	return field[headBytes:nameEnd], field[nameEnd:valueEnd:valueEnd]
}

// find returns the name's slot, or the free one where it belongs.
func (p *Player) find(name string) *uint32 {
	mask := uint64(len(p.table) - 1)
	for i := xxh3.HashString(name); ; i++ {
		slot := &p.table[i&mask]
		if *slot == 0 {
			return slot
		}
		found, _ := p.at(*slot)
		if string(found) == name {
			return slot
		}
	}
}

// add appends a field. If the slot was taken, the old bytes are waste until the next rebuild.
func (p *Player) add(slot *uint32, name string, value []byte) {
	if *slot == 0 {
		p.count++
	}
	*slot = uint32(len(p.data)) + 1
	p.data = binary.LittleEndian.AppendUint32(p.data, uint32(len(name)))
	p.data = binary.LittleEndian.AppendUint32(p.data, uint32(len(value)))
	p.data = append(p.data, name...)
	p.data = append(p.data, value...)
}

// rebuild leaves out the waste, and makes room for the coming fields and an eighth more.
func (p *Player) rebuild(coming []record.Field) {
	count, size := len(coming), 0
	for _, field := range coming {
		size += sizeOf(field)
	}
	for name, value := range p.all {
		count++
		size += headBytes + len(name) + len(value)
	}
	slots := 4
	for slots/4*3 <= count {
		slots *= 2
	}
	old := Player{data: p.data, table: p.table}
	p.data = slices.Grow([]byte(nil), size+size/8)
	p.table, p.count = make([]uint32, slots), 0
	for name, value := range old.all {
		p.add(p.find(string(name)), string(name), value)
	}
}
