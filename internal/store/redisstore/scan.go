package redisstore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

var errBadCursor = fault.New(fault.InvalidRequest, "the cursor is not one that this store gave")

// scan reads a page of a sorted set, as members and scores in turn.
func (s *Store) scan(
	ctx context.Context, key string, cursor uint64, count int,
) (pairs []string, next uint64, err error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return s.db.ZScan(ctx, key, cursor, "", int64(max(count, 1))).Result()
}

// scoreMs reads a time from a score. Scores are doubles, which are exact for 285,000 years of milliseconds.
func scoreMs(score string) int64 {
	ms, _ := strconv.ParseFloat(score, 64) // Redis wrote it
	return wholeMs(ms)
}

func wholeMs(ms float64) int64 {
	if ms >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(ms)
}

// Walk implements store.Store.
func (s *Store) Walk(
	ctx context.Context, partition int, cursor string, limit int,
) (players []string, next string, err error) {
	place, err := strconv.ParseUint(cmp.Or(cursor, "0"), 10, 64)
	if err != nil {
		return nil, "", errBadCursor
	}
	pairs, place, err := s.scan(ctx, s.keys.in(partition).activity, place, limit)
	for pair := range slices.Chunk(pairs, 2) {
		players = append(players, pair[0])
	}
	if place != 0 {
		next = strconv.FormatUint(place, 10)
	}
	return players, next, err
}

// Backlog implements store.Store.
func (s *Store) Backlog(ctx context.Context, nowMs int64) (store.Backlog, error) {
	var b store.Backlog
	counts := map[*redis.IntCmd]*int64{}
	var firstTimers []*redis.ZSliceCmd
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for _, p := range s.keys.partitions {
			counts[pipe.ZCard(ctx, p.activity)] = &b.Players
			counts[pipe.ZCard(ctx, p.timers)] = &b.Timers
			counts[pipe.ZCount(ctx, p.timers, "-inf", strconv.FormatInt(nowMs, 10))] = &b.TimersDue
			counts[pipe.ZCard(ctx, p.owed)] = &b.PlayersOwed
			counts[pipe.ZCard(ctx, p.mailed)] = &b.PlayersMailed
			for outbox, key := range p.outboxes {
				counts[pipe.XLen(ctx, key)] = &b.Outbox[outbox]
			}
			firstTimers = append(firstTimers, pipe.ZRangeWithScores(ctx, p.timers, 0, 0))
		}
	})
	for count, total := range counts {
		*total += count.Val()
	}
	for _, first := range firstTimers {
		for _, timer := range first.Val() {
			if timer.Score <= float64(nowMs) && (b.OldestTimerMs == 0 || int64(timer.Score) < b.OldestTimerMs) {
				b.OldestTimerMs = int64(timer.Score)
			}
		}
	}
	return b, err
}
