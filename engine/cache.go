package engine

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/questd/questd/internal/store"
)

const (
	// cacheBytes is shared by all lanes.
	cacheBytes = 64 << 20
	// maxCachedBytes keeps copying an entry cheaper than reading it.
	maxCachedBytes = 32 << 10
	entryOverhead  = 96
)

// recordCache holds what a lane last committed. It may be stale, so nothing is ever answered from it:
// a run that starts from it counts only if its commit finds the revision unchanged.
// When the young half is full the old half is dropped.
type recordCache struct {
	young, old map[string]cached
	size, room int
	scratch    []byte
}

// cached is packed, so that the garbage collector has two pointers a player to follow.
type cached struct {
	rev    int64
	whole  bool   // a field that is not here does not exist
	fields []byte // names and values, each after its length; an empty value is a field known to be absent
}

func (c cached) all() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := c.fields; len(rest) > 0; {
			var name, value []byte
			name, rest = cutPart(rest)
			value, rest = cutPart(rest)
			if !yield(name, value) {
				return
			}
		}
	}
}

func cutPart(packed []byte) (part, rest []byte) {
	n, head := binary.Uvarint(packed)
	return packed[head : head+int(n)], packed[head+int(n):]
}

func appendField[Name string | []byte](packed []byte, name Name, value []byte) []byte {
	packed = append(binary.AppendUvarint(packed, uint64(len(name))), name...)
	return append(binary.AppendUvarint(packed, uint64(len(value))), value...)
}

func (c *recordCache) get(player string) (cached, bool) {
	entry, found := c.young[player]
	if !found {
		entry, found = c.old[player]
	}
	return entry, found
}

// fill answers a read as Load would, if every field that it names is known.
func (c *recordCache) fill(read *store.Read) bool {
	entry, found := c.get(read.Player)
	if !found {
		return false
	}
	read.Rev, read.Fields = entry.rev, read.Fields[:0]
	for _, wanted := range read.Names {
		known := entry.whole
		for name, value := range entry.all() {
			if string(name) == wanted {
				known = true
				if len(value) > 0 {
					read.Fields = append(read.Fields, store.Field{Name: wanted, Value: value})
				}
				break
			}
		}
		if !known {
			return false
		}
	}
	return true
}

// learn takes in a committed write, and the read that it was made from.
func (c *recordCache) learn(read *store.Read, write *store.Write) {
	before, found := c.get(read.Player)
	if !found || before.rev != read.Rev {
		before = cached{whole: read.Rev == 0}
	}
	packed := c.scratch[:0]
	for _, field := range write.Fields {
		if field.Value != nil || !before.whole { // a nil value deletes the field
			packed = appendField(packed, field.Name, field.Value)
		}
	}
	for _, name := range read.Names {
		value := valueOf(read.Fields, name)
		if !hasField(write.Fields, name) && (value != nil || !before.whole) {
			packed = appendField(packed, name, value)
		}
	}
	for name, value := range before.all() {
		if !slices.Contains(read.Names, string(name)) && !hasField(write.Fields, string(name)) {
			packed = appendField(packed, name, value)
		}
	}
	c.scratch = packed
	if len(packed) > maxCachedBytes {
		c.forget(read.Player)
		return
	}
	if c.young == nil || c.size > c.room/2 {
		c.old, c.young, c.size = c.young, map[string]cached{}, 0
	}
	if replaced, ok := c.young[read.Player]; ok {
		c.size -= len(replaced.fields)
	} else {
		c.size += entryOverhead + len(read.Player)
	}
	c.young[read.Player], c.size = cached{write.Rev, before.whole, slices.Clone(packed)}, c.size+len(packed)
}

func (c *recordCache) forget(player string) {
	delete(c.young, player)
	delete(c.old, player)
}

func hasField(fields []store.Field, name string) bool {
	return slices.ContainsFunc(fields, func(field store.Field) bool { return field.Name == name })
}

func valueOf(fields []store.Field, name string) []byte {
	for i := range fields {
		if fields[i].Name == name {
			return fields[i].Value
		}
	}
	return nil
}
