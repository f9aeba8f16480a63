package redisstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// A player's event ids have one key, which ids.lua writes. Each id is an entry: its digest, then the second
// at which its window ends. Numbers are little-endian and have 32 bits.
//
// While they are few the key is a ledger: a string that one MGET reads for a whole batch, and one SETRANGE
// adds to. It holds entries, then free slots of zeros, then the second until which it is kept, then ledgerTag.
//
// With more it is a hash of numbered pages of entries, and a digest picks its page; see pages.lua.
// The field "head" holds the number of pages, the number of entries, and the second until which the key is kept.
const (
	digestBytes  = len(store.IDDigest{})
	entryBytes   = digestBytes + 4
	trailerBytes = 5
	ledgerTag    = 2
	headField    = "head"

	// forever stands for every time from the year 2106 on.
	forever = math.MaxUint32
)

func appendEntry(list []byte, id store.ID) []byte {
	untilS := min(max((id.UntilMs-1)/1000+1, 1), forever) // rounded up; 0 would be a free slot
	return binary.LittleEndian.AppendUint32(append(list, id.Digest[:]...), uint32(untilS))
}

func appendIDs(ids []store.ID, list []byte) []store.ID {
	for ; len(list) >= entryBytes; list = list[entryBytes:] {
		id := store.ID{Digest: store.IDDigest(list), UntilMs: math.MaxInt64}
		if untilS := binary.LittleEndian.Uint32(list[digestBytes:]); untilS != forever {
			id.UntilMs = int64(untilS) * 1000
		}
		ids = append(ids, id)
	}
	return ids
}

// appendNote lays out the note of a kept answer for notes.lua.
func appendNote(list []byte, answer store.Answer) []byte {
	return binary.LittleEndian.AppendUint64(append(list, answer.Key[:]...), math.Float64bits(float64(answer.UntilMs)))
}

// readIDsScript reads the key at one instant, whichever type it has. It works when Redis is full.
//
//	reply  the type, then the text, or the fields and values, or the members and scores
var readIDsScript = newScript(`#!lua flags=no-writes
local kind = redis.call('TYPE', KEYS[1]).ok
local reply = {}
if kind == 'string' then
  reply = {redis.call('GET', KEYS[1])}
elseif kind == 'hash' then
  reply = redis.call('HGETALL', KEYS[1])
elseif kind == 'zset' then
  reply = redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')
end
table.insert(reply, 1, kind)
return reply`)

// remembered is what a player's key of ids holds, live or not. Only format 1 has answers there.
type remembered struct {
	ids     []store.ID
	answers []store.Digest
}

var errDamagedIDs = errors.New("the player's key of event ids is damaged")

func (s *Store) readIDs(ctx context.Context, key string) (remembered, error) {
	var found remembered
	reply, err := s.runOne(ctx, readIDsScript, []any{key}).StringSlice()
	if err != nil {
		return found, err
	}
	switch kind, content := reply[0], reply[1:]; kind {
	case "none":
	case "string":
		ledger := []byte(content[0])
		if len(ledger)%entryBytes == trailerBytes && ledger[len(ledger)-1] == ledgerTag {
			found.ids = appendIDs(nil, ledger)
		} else {
			found.addFormat1Ledger(ledger)
		}
	case "hash":
		for pair := range slices.Chunk(content, 2) {
			if pair[0] != headField {
				found.ids = appendIDs(found.ids, []byte(pair[1]))
			}
		}
	case "zset":
		for pair := range slices.Chunk(content, 2) {
			found.addFormat1Member([]byte(pair[0]), scoreMs(pair[1]))
		}
	default:
		return found, errDamagedIDs
	}
	return found, nil
}

// IDs implements store.Store.
func (s *Store) IDs(ctx context.Context, player string, nowMs int64) ([]store.ID, error) {
	found, err := s.readIDs(ctx, s.keys.of(player).ids(player))
	live := map[store.IDDigest]store.ID{}
	for _, id := range found.ids {
		if id.UntilMs > max(nowMs, live[id.Digest].UntilMs) {
			live[id.Digest] = id
		}
	}
	return slices.SortedFunc(maps.Values(live), func(a, b store.ID) int {
		return cmp.Or(cmp.Compare(a.UntilMs, b.UntilMs), bytes.Compare(a.Digest[:], b.Digest[:]))
	}), err
}

// answerKeys names the keys of a player's kept answers. A damaged key of notes names none.
func (s *Store) answerKeys(ctx context.Context, names *partitionKeys, player string) ([]string, error) {
	// Format 1's first: a conversion moves notes from there, and so cannot hide one.
	found, err := s.readIDs(ctx, names.ids(player))
	if err != nil && !errors.Is(err, errDamagedIDs) {
		return nil, err
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	notes, err := s.db.ZRange(ctx, names.notes(player), 0, -1).Result()
	if err != nil && !redis.HasErrorPrefix(err, "WRONGTYPE") {
		return nil, err
	}
	for _, note := range notes {
		if len(note) == len(store.Digest{}) {
			found.answers = append(found.answers, store.Digest([]byte(note)))
		}
	}
	keys := make([]string, len(found.answers))
	for i, digest := range found.answers {
		keys[i] = names.answer(player, digest)
	}
	return keys, nil
}
