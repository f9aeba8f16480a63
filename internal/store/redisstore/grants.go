package redisstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// queue is what waits for the game, by player: grants, or messages.
type queue struct {
	s      *Store
	keys   func(*partitionKeys) queueKeys
	polled func() []int
}

type queueKeys struct {
	items       func(player string) string
	owed, tries string
}

func (s *Store) grantQueue() queue {
	return queue{
		s:      s,
		keys:   func(p *partitionKeys) queueKeys { return queueKeys{p.grants, p.owed, p.tries} },
		polled: func() []int { return s.polled(s.polls.Owed) },
	}
}

// Pending implements store.Grants.
func (q queue) Pending(ctx context.Context, player string) ([]store.Grant, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return grantsOf(q.s.db.HGetAll(ctx, q.keys(q.s.keys.of(player)).items(player)))
}

func grantsOf(read *redis.MapStringStringCmd) ([]store.Grant, error) {
	stored, err := read.Result()
	if err != nil {
		return nil, err
	}
	var grants []store.Grant
	for id, value := range stored {
		number, body, _ := strings.Cut(value, " ")
		seq, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the stored grant %q is damaged: %w", id, err)
		}
		grants = append(grants, store.Grant{ID: id, Seq: seq, JSON: []byte(body)})
	}
	slices.SortFunc(grants, func(a, b store.Grant) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.ID, b.ID))
	})
	return grants, nil
}

// CountPending implements store.Grants.
func (q queue) CountPending(ctx context.Context, player string) (int, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	count, err := q.s.db.HLen(ctx, q.keys(q.s.keys.of(player)).items(player)).Result()
	return int(count), err
}

// ackScript removes grants.
//
//	KEYS   a key for the reply, the player's grants, the partition's owed and tries
//	ARGV   the player, the grants' ids
//	reply  {how many were pending}, or {} for none
var ackScript = newOnceScript(`
local removed = 0
for i = 2, #ARGV, 2000 do
  removed = removed + redis.call('HDEL', KEYS[2], unpack(ARGV, i, math.min(i + 1999, #ARGV)))
end
if redis.call('EXISTS', KEYS[2]) == 0 then
  redis.call('ZREM', KEYS[3], ARGV[1])
  redis.call('HDEL', KEYS[4], ARGV[1])
end
return removed > 0 and {removed} or {}`)

// Ack implements store.Grants.
func (q queue) Ack(ctx context.Context, player string, ids []string) (int, error) {
	p, args := q.s.keys.of(player), []any{player}
	for _, id := range ids {
		args = append(args, id)
	}
	keys := []any{p.reply(rand.Text()), q.keys(p).items(player), q.keys(p).owed, q.keys(p).tries}
	removed, err := q.s.runOne(ctx, ackScript, keys, args...).Int64Slice()
	if len(removed) == 0 {
		return 0, err
	}
	return int(removed[0]), nil
}

// TakeOwed implements store.Grants.
func (q queue) TakeOwed(ctx context.Context, nowMs int64, hold time.Duration, perPartition int) ([]store.Owed, error) {
	keysOf := func(p *partitionKeys) (string, []any) { return q.keys(p).owed, []any{q.keys(p).tries} }
	taken, err := q.s.take(ctx, q.polled(), nowMs, hold, perPartition, keysOf)
	var owed []store.Owed
	for pair := range slices.Chunk(taken, 2) {
		owed = append(owed, readOwed(pair[0], nowMs+hold.Milliseconds(), pair[1]))
	}
	return owed, err
}

func noteOf(owed store.Owed) string { return strconv.Itoa(owed.Tries) + " " + owed.Refusal }

// readOwed reads a note of the form "tries refusal". No note means no failure yet.
func readOwed(player string, dueMs int64, note string) store.Owed {
	number, refusal, _ := strings.Cut(note, " ")
	tries, _ := strconv.Atoi(number)
	return store.Owed{Player: player, DueMs: dueMs, Tries: tries, Refusal: refusal}
}

// rescheduleScript works when Redis is full, since deliveries free memory. KEYS: owed, tries.
// ARGV: the player, when, the note.
var rescheduleScript = newScript(`#!lua flags=allow-oom
if redis.call('ZSCORE', KEYS[1], ARGV[1]) then
  redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
  redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
end
return 0`)

// Reschedule implements store.Grants.
func (q queue) Reschedule(ctx context.Context, owed store.Owed) error {
	p, note := q.s.keys.of(owed.Player), noteOf(owed)
	return q.s.runOne(ctx, rescheduleScript, []any{q.keys(p).owed, q.keys(p).tries}, owed.Player, owed.DueMs, note).Err()
}

// FindOwed implements store.Grants.
func (q queue) FindOwed(ctx context.Context, player string) (store.Owed, error) {
	keys := q.keys(q.s.keys.of(player))
	var (
		due  *redis.FloatSliceCmd
		note *redis.SliceCmd
	)
	err := q.s.pipelined(ctx, func(pipe redis.Pipeliner) {
		due, note = pipe.ZMScore(ctx, keys.owed, player), pipe.HMGet(ctx, keys.tries, player)
	})
	if err == nil {
		err = cmp.Or(due.Err(), note.Err())
	}
	if err != nil {
		return store.Owed{}, err
	}
	text, _ := note.Val()[0].(string)
	return readOwed(player, int64(due.Val()[0]), text), nil
}

// ListOwed implements store.Grants. The cursor is a partition and a place in its scan.
func (q queue) ListOwed(ctx context.Context, cursor string, limit int) (owed []store.Owed, next string, err error) {
	var partition int
	var place uint64
	_, err = fmt.Sscanf(cmp.Or(cursor, "0-0"), "%d-%d", &partition, &place)
	if err != nil || partition < 0 || partition >= q.s.info.Partitions {
		return nil, "", errBadCursor
	}
	for len(owed) < max(limit, 1) {
		var page []store.Owed
		if page, place, err = q.scanOwed(ctx, q.s.keys.in(partition), place, limit-len(owed)); err != nil {
			return nil, "", err
		}
		owed = append(owed, page...)
		if place == 0 {
			partition++
		}
		if partition == q.s.info.Partitions {
			return owed, "", nil
		}
	}
	return owed, fmt.Sprintf("%d-%d", partition, place), nil
}

func (q queue) scanOwed(
	ctx context.Context, p *partitionKeys, place uint64, count int,
) (owed []store.Owed, next uint64, err error) {
	pairs, next, err := q.s.scan(ctx, q.keys(p).owed, place, count)
	if err != nil || len(pairs) == 0 {
		return nil, next, err
	}
	var players []string
	for pair := range slices.Chunk(pairs, 2) {
		players = append(players, pair[0])
	}
	var notes *redis.SliceCmd
	err = q.s.pipelined(ctx, func(pipe redis.Pipeliner) { notes = pipe.HMGet(ctx, q.keys(p).tries, players...) })
	if err != nil {
		return nil, 0, err
	}
	for i, value := range notes.Val() {
		note, _ := value.(string)
		owed = append(owed, readOwed(players[i], scoreMs(pairs[2*i+1]), note))
	}
	return owed, next, nil
}
