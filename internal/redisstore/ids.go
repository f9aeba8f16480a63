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

// A player's event ids and notes of kept answers share one key, which ids.lua writes.
//
// While they are few it is a ledger: a string that one MGET reads for a whole batch, and one APPEND extends.
// Its head is the time until which the key is kept. Each entry is a member, then the end of its window.
// A member is a digest, then its kind, and times are little-endian doubles of milliseconds.
// With more than 256 it becomes a sorted set of the same members, by the ends of their windows.
const (
	ledgerHead  = 8
	memberBytes = len(store.Digest{}) + 1
	entryBytes  = memberBytes + 8

	eventKind  = 'e'
	answerKind = 'a'

	idsPerPage = 1000
)

func appendEntry(ledger []byte, digest store.Digest, kind byte, untilMs int64) []byte {
	return binary.LittleEndian.AppendUint64(append(append(ledger, digest[:]...), kind), math.Float64bits(float64(untilMs)))
}

// scanIDs visits each of a player's ids and notes of answers, live or not, at least once.
func (s *Store) scanIDs(ctx context.Context, player string, partition int, visit func(digest store.Digest, kind byte, untilMs int64)) error {
	key := s.keys.in(partition).ids(player)
	visitMember := func(member []byte, untilMs int64) {
		if len(member) == memberBytes {
			visit(store.Digest(member), member[memberBytes-1], untilMs)
		}
	}
	reading, cancel := bounded(ctx)
	defer cancel()
	switch ledger, err := s.db.Get(reading, key).Bytes(); {
	case errors.Is(err, redis.Nil):
		return nil
	case err == nil:
		for at := ledgerHead; at+entryBytes <= len(ledger); at += entryBytes {
			visitMember(ledger[at:at+memberBytes], wholeMs(math.Float64frombits(binary.LittleEndian.Uint64(ledger[at+memberBytes:]))))
		}
		return nil
	case !redis.HasErrorPrefix(err, "WRONGTYPE"):
		return err
	}
	for cursor := uint64(0); ; {
		pairs, next, err := s.scan(ctx, key, cursor, idsPerPage)
		for pair := range slices.Chunk(pairs, 2) {
			visitMember([]byte(pair[0]), scoreMs(pair[1]))
		}
		if cursor = next; err != nil || cursor == 0 {
			return err
		}
	}
}

// IDs implements store.Store.
func (s *Store) IDs(ctx context.Context, player string, nowMs int64) ([]store.ID, error) {
	live := map[store.Digest]store.ID{}
	err := s.scanIDs(ctx, player, store.PartitionOf(player, s.info.Partitions), func(digest store.Digest, kind byte, untilMs int64) {
		if kind == eventKind && untilMs > nowMs {
			live[digest] = store.ID{Digest: digest, UntilMs: untilMs}
		}
	})
	return slices.SortedFunc(maps.Values(live), func(a, b store.ID) int {
		return cmp.Or(cmp.Compare(a.UntilMs, b.UntilMs), bytes.Compare(a.Digest[:], b.Digest[:]))
	}), err
}
