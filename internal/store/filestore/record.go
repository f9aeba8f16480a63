package filestore

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/store"
)

// maxPackedBytes bounds the fields in a player's row of records. Those that have gone longest without a change
// move to the table of fields, so that a fold costs no more for a player with a long past.
const maxPackedBytes = 12 << 10

// record is a player's newer fields. A field is in the tail, or else in packed, or else in the table of fields.
type record struct {
	tail   tail
	packed packedFields // latest change first
}

// readRecord keeps of t only the changes that the file has neither folded nor erased.
func (s *Store) readRecord(c *session, player string, t tail) (r record) {
	var foldedSeq int64
	var packed []byte
	if s.info.Format > 1 &&
		c.query(`SELECT folded_seq, fields FROM records WHERE player = ?`, player).one(&foldedSeq, &packed) {
		r = record{tail: t.after(foldedSeq), packed: packed}
	}
	return r
}

// unfolded is readRecord's tail alone, which spares reading the fields.
func unfolded(c *session, player string, t tail) tail {
	var foldedSeq int64
	if len(t) == 0 || !c.query(`SELECT folded_seq FROM records WHERE player = ?`, player).one(&foldedSeq) {
		return nil
	}
	return t.after(foldedSeq)
}

// eachVersion visits every value that the record has for any name, latest change first. An empty one deletes.
func (r record) eachVersion(c *session, visit func(name, value []byte)) {
	visitAll := func(packed packedFields) {
		for in := (unpacker{c, packed}); in.more(); {
			visit(in.sized(), in.sized())
		}
	}
	for _, ch := range slices.Backward(r.tail) {
		visitAll(ch.fields)
	}
	visitAll(r.packed)
}

// eachField visits only the latest value of each name, and returns the names.
func (r record) eachField(c *session, visit func(name string, value []byte)) map[string]bool {
	const usualFieldBytes = 16
	seen := make(map[string]bool, len(r.packed)/usualFieldBytes)
	r.eachVersion(c, func(name, value []byte) {
		if !seen[string(name)] {
			text := string(name)
			seen[text] = true
			visit(text, value)
		}
	})
	return seen
}

// fold writes a player's changes into the tables, after which the journal's rows through seq mean nothing for them.
func (s *Store) fold(c *session, player string, t tail, seq int64) {
	r := s.readRecord(c, player, nil)
	r.tail = t
	packed := make([]byte, 0, min(len(r.packed)+t.size(), maxPackedBytes))
	r.eachField(c, func(name string, value []byte) {
		switch {
		case len(value) == 0:
			c.exec(`DELETE FROM fields WHERE player = ? AND name = ?`, player, name)
		case len(packed)+len(name)+len(value) > maxPackedBytes:
			c.exec(`REPLACE INTO fields VALUES (?, ?, ?)`, player, name, value)
		default:
			packed = appendSized(appendSized(packed, name), value)
		}
	})
	c.exec(`INSERT INTO records VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET folded_seq = excluded.folded_seq, fields = excluded.fields`, player, seq, packed)

	var activeMs int64
	for _, ch := range t {
		activeMs = cmp.Or(ch.activeMs, activeMs)
	}
	newest := t[len(t)-1]
	c.exec(`INSERT INTO players VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		rev = excluded.rev, active_ms = iif(excluded.active_ms = 0, active_ms, excluded.active_ms)`,
		newest.partition, player, newest.rev, activeMs)
	for id := range t.ids {
		putEventID(c, player, id)
	}
	s.journal.draft[player] = nil
}

// revision is that of the tail's newest change, or else the file's.
func revision(c *session, partition int, player string, t tail) (rev int64) {
	if len(t) > 0 {
		return t[len(t)-1].rev
	}
	c.query(`SELECT rev FROM players WHERE part = ? AND player = ?`, partition, player).one(&rev)
	return rev
}

// appendAll appends all of a player's fields.
func (r record) appendAll(c *session, player string, fields []store.Field) []store.Field {
	newer := r.eachField(c, func(name string, value []byte) {
		if len(value) > 0 {
			fields = append(fields, store.Field{Name: name, Value: slices.Clone(value)})
		}
	})
	var f store.Field
	for rows := c.query(`SELECT name, value FROM fields WHERE player = ?`, player); rows.next(&f.Name, &f.Value); {
		if !newer[f.Name] {
			fields = append(fields, f)
		}
	}
	return fields
}

// appendNamed appends those of the named fields that exist, in that order.
func (r record) appendNamed(c *session, player string, names []string, fields []store.Field) []store.Field {
	newer := make(map[string][]byte, len(names)) // nil until it is found
	for _, name := range names {
		newer[name] = nil
	}
	r.eachVersion(c, func(name, value []byte) {
		if known, wanted := newer[string(name)]; wanted && known == nil {
			newer[string(name)] = present(slices.Clone(value))
		}
	})
	hasOlder := c.query(`SELECT 1 FROM fields WHERE player = ? LIMIT 1`, player).one(new(int64))
	for _, name := range names {
		value := newer[name]
		if value == nil && hasOlder {
			c.query(`SELECT value FROM fields WHERE player = ? AND name = ?`, player, name).one(&value)
		}
		if len(value) > 0 {
			fields = append(fields, store.Field{Name: name, Value: value})
		}
	}
	return fields
}
