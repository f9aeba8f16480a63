package redisstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// takeScript puts off the members of a sorted set that are due.
//
//	KEYS   a key for the reply, the set, and optionally a hash of notes on its members
//	ARGV   now, the new time, the most to take
//	reply  each member, followed by its note if there is a hash
var takeScript = newOnceScript(`
local reply = {}
for _, member in ipairs(redis.call('ZRANGE', KEYS[2], '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[3])) do
  reply[#reply + 1] = member
  if KEYS[3] then reply[#reply + 1] = redis.call('HGET', KEYS[3], member) or '' end
  redis.call('ZADD', KEYS[2], ARGV[2], member)
end
return reply`)

// TakeDue implements store.Timers.
func (s *Store) TakeDue(ctx context.Context, nowMs int64, hold time.Duration, perPartition int) ([]string, error) {
	return s.take(ctx, s.polled(s.polls.Timers), nowMs, hold, perPartition, func(p *partitionKeys) (string, []any) {
		return p.timers, nil
	})
}

// take runs takeScript where something is due. Most polls find nothing, and counting is far cheaper than a script.
func (s *Store) take(ctx context.Context, partitions []int, nowMs int64, hold time.Duration, perPartition int,
	keysOf func(*partitionKeys) (set string, notes []any),
) (taken []string, err error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	now := strconv.FormatInt(nowMs, 10)
	due := make([]*redis.IntCmd, len(partitions))
	err = s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i, partition := range partitions {
			set, _ := keysOf(s.keys.in(partition))
			due[i] = pipe.ZCount(ctx, set, "-inf", now)
		}
	})
	var calls []*redis.Cmd
	for i, count := range due {
		if p := s.keys.in(partitions[i]); count.Val() > 0 {
			set, notes := keysOf(p)
			keys := append([]any{p.reply(rand.Text()), set}, notes...)
			calls = append(calls, takeScript.call(ctx, keys, now, nowMs+hold.Milliseconds(), max(perPartition, 0)))
		}
	}
	s.run(ctx, takeScript, calls)
	for _, call := range calls {
		reply, callErr := call.StringSlice()
		taken, err = append(taken, reply...), cmp.Or(err, callErr)
	}
	return taken, err
}
