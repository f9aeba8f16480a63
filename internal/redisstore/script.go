package redisstore

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// script is Lua that stays in one slot, and does no harm when go-redis resends it.
type script struct{ source, sha string }

func newScript(source string) *script {
	return &script{source: source, sha: redis.NewScript(source).Hash()}
}

// newOnceScript makes a script whose resend gets the first reply again. KEYS[1] is a fresh key
// in which to keep that. The body must not return nil, and returns {} if it changed nothing.
func newOnceScript(body string) *script {
	return newScript(`#!lua flags=allow-oom
local earlier = redis.call('GET', KEYS[1])
if earlier then return cmsgpack.unpack(earlier) end
local reply = (function() ` + body + ` end)()
if #reply > 0 then redis.call('SET', KEYS[1], cmsgpack.pack(reply), 'PX', 5000) end
return reply`)
}

func (s *script) call(ctx context.Context, keys []any, args ...any) *redis.Cmd {
	return redis.NewCmd(ctx, slices.Concat([]any{"evalsha", s.sha, len(keys)}, keys, args)...)
}

// run sends calls of one script in one pipeline. Each then holds its own reply or error.
func (s *Store) run(ctx context.Context, script *script, calls []*redis.Cmd) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	send(ctx, s.db, calls)

	// A Redis that is new to the script has run nothing of it.
	var again []*redis.Cmd
	for i, call := range calls {
		if call.Err() != nil && redis.HasErrorPrefix(call.Err(), "NOSCRIPT") {
			calls[i] = redis.NewCmd(ctx, append([]any{"eval", script.source}, call.Args()[2:]...)...)
			again = append(again, calls[i])
		}
	}
	send(ctx, s.db, again)
}

func (s *Store) runOne(ctx context.Context, script *script, keys []any, args ...any) *redis.Cmd {
	calls := []*redis.Cmd{script.call(ctx, keys, args...)}
	s.run(ctx, script, calls)
	return calls[0]
}

func send(ctx context.Context, db redis.UniversalClient, calls []*redis.Cmd) {
	if len(calls) == 0 {
		return
	}
	pipe := db.Pipeline()
	for _, call := range calls {
		_ = pipe.Process(ctx, call) // only queues it
	}
	_, _ = pipe.Exec(ctx) // each call holds its own error
}

// pipelined sends what fill queues in one round trip, and returns the first error.
func (s *Store) pipelined(ctx context.Context, fill func(redis.Pipeliner)) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	pipe := s.db.Pipeline()
	fill(pipe)
	_, err := pipe.Exec(ctx)
	return err
}

// byPartition splits a batch into one group for each partition, and keeps the order within each.
func byPartition[T any](items []T, partitions int, partitionOf func(T) int) [][]T {
	sizes := make([]int, partitions)
	for _, item := range items {
		sizes[partitionOf(item)]++
	}
	var groups [][]T
	places, room := make([]int, partitions), make([]T, len(items))
	for partition, size := range sizes {
		if size > 0 {
			places[partition] = len(groups)
			groups, room = append(groups, room[:0:size]), room[size:]
		}
	}
	for _, item := range items {
		place := places[partitionOf(item)]
		groups[place] = append(groups[place], item)
	}
	return groups
}
