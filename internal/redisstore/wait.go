package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// waitTimeout outlasts one round of appendfsync everysec. With leadTimeout it fits in callTimeout.
	waitTimeout = 1500 * time.Millisecond
	leadTimeout = 200 * time.Millisecond
)

// Wait says what must hold a write before it is reported as done. The zero value asks for the master's memory alone.
type Wait struct {
	Replicas int  // this many replicas have it
	AOF      bool // the master, and those replicas, have synced it to their append-only files
}

// promises reports whether losing what the script wrote would break a promise. The exceptions
// write nothing, or only keep nodes out of each other's way, and commits are fenced without them.
func (s *script) promises() bool {
	return s != lockScript && s != takeScript && s != leaseScript && s != rescheduleScript &&
		s != heartbeatScript && s != readIDsScript
}

// markSource writes something, also when Redis is full. WAIT covers only what its own connection has
// written, and a script that is resent, or finds its work done, writes nothing.
const markSource = `#!lua flags=allow-oom
return redis.call('SET', KEYS[1], '', 'PX', 1000)`

// markBeside names a key in the same slot as key.
func markBeside(key string) string { return key[:strings.IndexByte(key, '}')+1] + ":mark" }

func firstKey(call *redis.Cmd) string { return fmt.Sprint(call.Args()[3]) }

// sendAndWait sends each master its calls, with the wait behind them on the same connection.
// go-redis's cluster pipeline cannot: it would follow a redirect and leave the wait behind.
func (s *Store) sendAndWait(ctx context.Context, calls []*redis.Cmd) {
	byMaster := map[redis.UniversalClient][]*redis.Cmd{}
	for _, call := range calls {
		if master, err := s.masterOf(ctx, firstKey(call)); err != nil {
			call.SetErr(err)
		} else {
			byMaster[master] = append(byMaster[master], call)
		}
	}
	var sending sync.WaitGroup
	for master, calls := range byMaster {
		sending.Go(func() {
			// Any call's slot will do, and one that is being moved should not be chosen each time.
			err := s.wait.after(ctx, master, calls, firstKey(calls[rand.N(len(calls))]))
			for _, call := range calls {
				if err != nil && (call.Err() == nil || errors.Is(call.Err(), redis.Nil)) {
					call.SetVal(nil)
					call.SetErr(err)
				}
			}
		})
	}
	sending.Wait()
}

// after sends the calls, and returns nil once all that the master holds by then is as safe as w asks.
func (w Wait) after(ctx context.Context, master redis.UniversalClient, calls []*redis.Cmd, beside string) error {
	mark := redis.NewCmd(ctx, "eval", markSource, 1, markBeside(beside))
	wait := redis.NewCmd(ctx, "wait", w.Replicas, waitTimeout.Milliseconds())
	if w.AOF {
		wait = redis.NewCmd(ctx, "waitaof", 1, w.Replicas, waitTimeout.Milliseconds())
	}
	calls = append(slices.Clip(calls), mark)
	if w.AOF && w.Replicas > 0 {
		// WAITAOF asks the replicas once, before they have synced, and then waits for their next report,
		// up to a second later. Behind a WAIT it asks when they have.
		calls = append(calls, redis.NewCmd(ctx, "wait", w.Replicas, leadTimeout.Milliseconds()))
	}
	send(ctx, master, append(calls, wait))
	if err := cmp.Or(mark.Err(), wait.Err()); err != nil {
		return err
	}
	replicas, _ := wait.Val().(int64)
	if counts, _ := wait.Int64Slice(); len(counts) == 2 {
		if replicas = counts[1]; counts[0] == 0 {
			return fmt.Errorf("the Redis master did not sync the write to disk within %v", waitTimeout)
		}
	}
	if replicas < int64(w.Replicas) {
		return fmt.Errorf("%d of %d Redis replicas confirmed the write within %v", replicas, w.Replicas, waitTimeout)
	}
	return nil
}

// secure waits until all that the key's master holds now is safe, before it is acted on elsewhere.
func (s *Store) secure(ctx context.Context, key string) error {
	if s.wait == (Wait{}) {
		return nil
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	master, err := s.masterOf(ctx, key)
	if err != nil {
		return err
	}
	return s.wait.after(ctx, master, nil, key)
}
