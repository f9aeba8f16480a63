package filestore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/questd/questd/internal/store"
)

var errDamaged = errors.New("the file is damaged: a packed row is cut short")

// change is what one write does to a player's record and event ids. Once made, it is never altered.
type change struct {
	seq       int64 // of the journal's row
	partition int
	rev       int64
	activeMs  int64 // 0 leaves it alone
	fields    packedFields
	ids       packedIDs
}

// changeOverhead is about what a change takes in memory besides its fields and ids.
const changeOverhead = 160

func (ch change) size() int { return changeOverhead + len(ch.fields) + len(ch.ids) }

// appendChange adds to a row of the journal.
func appendChange(row []byte, player string, ch change) []byte {
	row = appendSized(row, player)
	row = binary.AppendUvarint(row, uint64(ch.partition))
	row = binary.AppendUvarint(row, uint64(ch.rev))
	row = binary.AppendUvarint(row, uint64(ch.activeMs))
	row = appendSized(row, ch.fields)
	return appendSized(row, ch.ids)
}

// changesIn yields the players and changes of a row of the journal. They point into the row.
func changesIn(c *session, seq int64, row []byte) iter.Seq2[string, change] {
	return func(yield func(string, change) bool) {
		for in := (unpacker{c, row}); in.more(); {
			player, ch := string(in.sized()), change{seq: seq}
			ch.partition, ch.rev, ch.activeMs = int(in.number()), int64(in.number()), int64(in.number())
			ch.fields, ch.ids = in.sized(), in.sized()
			if c.err != nil || !yield(player, ch) {
				return
			}
		}
	}
}

// packedFields is names and values by turns, each after its length. An empty value deletes.
type packedFields []byte

func packFields(fields []store.Field) packedFields {
	const lengthBytes = 2 // for most fields
	size := 0
	for _, f := range fields {
		size += lengthBytes + len(f.Name) + len(f.Value)
	}
	packed := make(packedFields, 0, size)
	for _, f := range slices.Backward(fields) { // the first of a name counts
		packed = appendSized(appendSized(packed, f.Name), f.Value)
	}
	return packed
}

// packedIDs is event ids of one size: the digest, until_ms and drop_ms.
type packedIDs []byte

const (
	digestBytes = len(store.IDDigest{})
	idBytes     = digestBytes + 8 + 8
)

// idRow is an event id as the table of ids has it.
type idRow struct {
	digest          []byte
	untilMs, dropMs int64
}

func (p packedIDs) with(id idRow) packedIDs {
	p = append(p, id.digest...)
	p = binary.BigEndian.AppendUint64(p, uint64(id.untilMs))
	return binary.BigEndian.AppendUint64(p, uint64(id.dropMs))
}

func (p packedIDs) all(yield func(idRow) bool) {
	for ; len(p) >= idBytes; p = p[idBytes:] {
		untilMs, dropMs := binary.BigEndian.Uint64(p[digestBytes:]), binary.BigEndian.Uint64(p[digestBytes+8:])
		if !yield(idRow{p[:digestBytes], int64(untilMs), int64(dropMs)}) {
			return
		}
	}
}

// detached copies a change out of its row, so that the row's memory can go.
func (ch change) detached() change {
	ch.fields, ch.ids = bytes.Clone(ch.fields), bytes.Clone(ch.ids)
	return ch
}

func appendSized[Bytes ~string | ~[]byte](to []byte, piece Bytes) []byte {
	return append(binary.AppendUvarint(to, uint64(len(piece))), piece...)
}

// unpacker reads packed bytes, and fails its session if they are cut short.
type unpacker struct {
	session *session
	rest    []byte
}

func (u *unpacker) more() bool { return len(u.rest) > 0 && u.session.err == nil }

func (u *unpacker) number() uint64 {
	n, width := binary.Uvarint(u.rest)
	if width <= 0 {
		u.session.fail(errDamaged)
		return 0
	}
	u.rest = u.rest[width:]
	return n
}

func (u *unpacker) sized() []byte {
	// Nearly every length fits one byte, and a read of a player goes through hundreds.
	rest := u.rest
	if len(rest) > 0 && rest[0] < 0x80 && int(rest[0]) < len(rest) {
		end := 1 + int(rest[0])
		u.rest = rest[end:]
		return rest[1:end]
	}
	size := u.number()
	if size > uint64(len(u.rest)) {
		u.session.fail(errDamaged)
		return nil
	}
	piece := u.rest[:size]
	u.rest = u.rest[size:]
	return piece
}
