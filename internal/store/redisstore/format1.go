package redisstore

import (
	"encoding/binary"
	"math"

	"github.com/questd/questd/internal/store"
)

// Format 1 kept a player's event ids and notes of kept answers in one key. format1.lua converts it at
// the player's next event with an id.
//
// The key is a string or a sorted set of members. A member is a digest of 12 bytes, then its kind. In the set,
// its score is the end of its window. The string has a head, and then each member followed by that time as
// a little-endian double of milliseconds.
const (
	format1Head   = 8
	format1Member = len(store.Digest{}) + 1
	format1Entry  = format1Member + 8
	format1Answer = 'a'
)

func (r *remembered) addFormat1Ledger(ledger []byte) {
	for at := format1Head; at+format1Entry <= len(ledger); at += format1Entry {
		untilMs := math.Float64frombits(binary.LittleEndian.Uint64(ledger[at+format1Member:]))
		r.addFormat1Member(ledger[at:at+format1Member], wholeMs(untilMs))
	}
}

func (r *remembered) addFormat1Member(member []byte, untilMs int64) {
	switch {
	case len(member) != format1Member:
	case member[format1Member-1] == format1Answer:
		r.answers = append(r.answers, store.Digest(member))
	default:
		r.ids = append(r.ids, store.ID{Digest: store.IDDigest(member), UntilMs: untilMs})
	}
}
