package redisstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/span"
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

// A call whose slot is on the move is tried a few more times. Waiting out a long migration would
// hold up the rest of its batch, whose locks are running out.
const (
	movingTries = 4
	movingPause = 5 * time.Millisecond // doubles
)

// run sends calls of one script in one pipeline. Each then holds its own reply or error.
func (s *Store) run(ctx context.Context, script *script, calls []*redis.Cmd) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	for pending, try := calls, 0; len(pending) > 0; try++ {
		if s.witnesses != nil && script.promises() {
			sendSafely(ctx, s, pending)
		} else {
			send(ctx, s.db, pending)
		}
		pending = nil
		if try == movingTries {
			return
		}
		moved := false
		for i, call := range calls {
			switch err := call.Err(); {
			case err == nil:
				continue
			case redis.HasErrorPrefix(err, "NOSCRIPT"): // a Redis that is new to the script has run nothing of it
				calls[i] = redis.NewCmd(ctx, append([]any{"eval", script.source}, call.Args()[2:]...)...)
			case isMoving(err):
				calls[i], moved = redis.NewCmd(ctx, call.Args()...), true
			default:
				continue
			}
			pending = append(pending, calls[i])
		}
		if cluster, ok := s.db.(*redis.ClusterClient); ok && moved {
			cluster.ReloadState(ctx)
			span.Sleep(ctx, movingPause<<try) // if ctx has ended, the send says so
		}
	}
}

// isMoving knows what a slot's migration answers. A script that names a key which does not exist yet
// gets TRYAGAIN until it is over, and go-redis tries again only if that is a pipeline's first reply.
func isMoving(err error) bool {
	return redis.HasErrorPrefix(err, "TRYAGAIN") || redis.HasErrorPrefix(err, "ASK ") ||
		redis.HasErrorPrefix(err, "MOVED ")
}

func (s *Store) runOne(ctx context.Context, script *script, keys []any, args ...any) *redis.Cmd {
	calls := []*redis.Cmd{script.call(ctx, keys, args...)}
	s.run(ctx, script, calls)
	return calls[0]
}

// runAll is run for calls whose replies say nothing. It returns the first error.
func (s *Store) runAll(ctx context.Context, script *script, calls []*redis.Cmd) (err error) {
	s.run(ctx, script, calls)
	for _, call := range calls {
		err = cmp.Or(err, call.Err())
	}
	return err
}

// isReply tells Redis's refusal of one command, or its nil, from a failure to reach it.
func isReply(err error) bool {
	_, replied := errors.AsType[redis.Error](err)
	return replied
}

func send[C redis.Cmder](ctx context.Context, db redis.UniversalClient, calls []C, behind ...*redis.Cmd) {
	if len(calls) == 0 {
		return
	}
	pipe := db.Pipeline()
	for _, call := range calls {
		_ = pipe.Process(ctx, call) // only queues it
	}
	for _, call := range behind {
		_ = pipe.Process(ctx, call)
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
