package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// witnessSpan clears away the witnesses of a node that crashed. One that lives renews its own.
const witnessSpan = 30 * 24 * time.Hour

const reasonMissing = "Redis lacks writes that it had confirmed"

var errMissing = Standing{Reasons: []string{reasonMissing}}.Err()

// A witness is a counter in Redis that one node raises behind each pipeline of writes. Redis keeps writes in
// order, so it holds all that the node has answered if the counter is as high as the node has seen it.
type witness struct {
	key   string
	floor atomic.Int64 // the highest count that was made safe
}

// witnesses are one node's: a single one, or in a cluster one in each slot that holds a partition or the shared keys.
type witnesses struct {
	owner  string
	all    []*witness
	bySlot map[string]*witness // by slotOf; nil outside a cluster
}

// slotOf returns the part of a key that decides its slot.
func slotOf(key string) string { return key[:strings.IndexByte(key, '}')+1] }

func newWitnesses(k *keys, clustered bool) *witnesses {
	w := &witnesses{owner: rand.Text()[:12]}
	add := func(key string) *witness {
		added := &witness{key: slotOf(key) + ":w:" + w.owner}
		w.all = append(w.all, added)
		return added
	}
	shared := add(k.info())
	if clustered {
		w.bySlot = map[string]*witness{slotOf(shared.key): shared}
		for i := range k.partitions {
			w.bySlot[slotOf(k.in(i).base)] = add(k.in(i).base)
		}
	}
	return w
}

// beside returns the witness that is on a key's server. A team's sum in a cluster has none.
func (w *witnesses) beside(key string) *witness {
	if w.bySlot == nil {
		return w.all[0]
	}
	return w.bySlot[slotOf(key)]
}

// raiseSource leaves a witness that has fallen as it is, so that later writes cannot hide the fall.
//
//	KEYS   the witness
//	ARGV   its floor, its span in seconds
//	reply  the new count, or 0 if it is below the floor
const raiseSource = `#!lua flags=allow-oom
local count = (redis.call('GET', KEYS[1]) or 0) + 1
if count <= tonumber(ARGV[1]) then return 0 end
redis.call('SET', KEYS[1], count, 'EX', ARGV[2])
return count`

func (w *witness) raise(ctx context.Context) *redis.Cmd {
	return redis.NewCmd(ctx, "eval", raiseSource, 1, w.key, w.floor.Load(), int64(witnessSpan/time.Second))
}

// raised takes the reply of raise, once the writes before it are safe.
func (w *witness) raised(count int64) {
	for floor := w.floor.Load(); count > floor; floor = w.floor.Load() {
		w.floor.CompareAndSwap(floor, count)
	}
}

// witnessCheck is a read of a witness, with the floor from before it was sent.
type witnessCheck struct {
	floor int64
	count *redis.StringCmd
}

func (w *witness) check(ctx context.Context, pipe redis.Pipeliner) witnessCheck {
	return witnessCheck{w.floor.Load(), pipe.Get(ctx, w.key)}
}

// fallen is false if the read failed.
func (c witnessCheck) fallen() bool {
	count, err := c.count.Int64()
	return (err == nil || errors.Is(err, redis.Nil)) && count < c.floor
}

// verify returns errMissing if a witness has fallen, and otherwise the first error of a read.
func (w *witnesses) verify(ctx context.Context, pipe redis.Pipeliner) (err error) {
	checks := make([]witnessCheck, len(w.all))
	for i, one := range w.all {
		checks[i] = one.check(ctx, pipe)
	}
	_, _ = pipe.Exec(ctx) // each read holds its own error
	for _, check := range checks {
		if check.fallen() {
			return errMissing
		}
		if failure := check.count.Err(); err == nil && !errors.Is(failure, redis.Nil) {
			err = failure
		}
	}
	return err
}

// greet verifies each new connection, so that nothing is read from a Redis that restarted with less.
func (w *witnesses) greet(ctx context.Context, conn *redis.Conn) error {
	err := w.verify(ctx, conn.Pipeline())
	if isReply(err) {
		return nil // a Sentinel, another slot's master, or one that is loading and refuses the next command too
	}
	return err
}

// placeWitnesses gives each witness a floor above 0, by which an emptied Redis shows.
// If that fails, the first write does it.
func (s *Store) placeWitnesses(ctx context.Context) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	raises := make([]*redis.Cmd, len(s.witnesses.all))
	for i, one := range s.witnesses.all {
		raises[i] = one.raise(ctx)
	}
	sendSafely(ctx, s, raises)
	for i, one := range s.witnesses.all {
		if count, err := raises[i].Int64(); err == nil {
			one.raised(count)
		}
	}
}

// expireWitnesses renews the witnesses, or with a span of 0 removes them.
func (s *Store) expireWitnesses(ctx context.Context, span time.Duration) error {
	return s.direct.pipelined(ctx, func(pipe redis.Pipeliner) {
		for _, one := range s.witnesses.all {
			pipe.Expire(ctx, one.key, span)
		}
	})
}
