package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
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

// Wait says what must hold a write before it is reported as done. The zero value adds nothing to its reply.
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

// writeBeside writes something in a key's slot, also when Redis is full.
func writeBeside(ctx context.Context, key string) *redis.Cmd {
	const source = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], '', 'PX', 1000)"
	return redis.NewCmd(ctx, "eval", source, 1, slotOf(key)+":mark")
}

// firstKey knows scripts, and commands that begin with their key.
func firstKey(call redis.Cmder) string {
	at := 1
	if strings.HasPrefix(call.Name(), "eval") {
		at = 3
	}
	if key, isPointer := call.Args()[at].(*string); isPointer {
		return *key
	}
	return fmt.Sprint(call.Args()[at])
}

// sendSafely leaves a call without an error only if all that its master held by then is safe.
func sendSafely[C redis.Cmder](ctx context.Context, s *Store, calls []C) {
	sendTo := func(master *redis.Client, calls []C) {
		err := sendAndWait(ctx, s, master, calls)
		for _, call := range calls {
			if err != nil && (call.Err() == nil || errors.Is(call.Err(), redis.Nil)) {
				call.SetErr(err)
			}
		}
	}
	if only, single := s.db.(*redis.Client); single {
		sendTo(only, calls)
		return
	}
	byMaster := map[*redis.Client][]C{}
	for _, call := range calls {
		master, err := s.masterOf(ctx, firstKey(call))
		if err != nil {
			call.SetErr(err)
			continue
		}
		byMaster[master] = append(byMaster[master], call)
	}
	var sending sync.WaitGroup
	for master, calls := range byMaster {
		sending.Go(func() { sendTo(master, calls) })
	}
	sending.Wait()
}

// sendAndWait sends one master's calls, a witness and the wait that it needs, in one round trip.
// The witness also gives the wait something to cover: WAIT knows only what its own connection has
// written, and a script that is resent, or finds its work done, writes nothing.
func sendAndWait[C redis.Cmder](ctx context.Context, s *Store, master *redis.Client, calls []C) error {
	wait, err := s.waitOn(ctx, master)
	if err = cmp.Or(s.Halted(), err); err != nil {
		return err
	}
	// Any call's slot will do, and one that is being moved should not be chosen each time.
	key := firstKey(calls[rand.N(len(calls))])
	witness := s.witnesses.beside(key)
	var raising *redis.Cmd
	if witness != nil {
		raising = witness.raise(ctx)
	} else {
		raising = writeBeside(ctx, key)
	}
	waits := wait.commands(ctx)
	via := s.db
	if len(waits) > 0 {
		via = master // a cluster's pipeline would follow a redirect, and leave the wait behind
	}
	send(ctx, via, calls, append([]*redis.Cmd{raising}, waits...)...)

	count, _ := raising.Val().(int64)
	if raising.Err() == nil && witness != nil && count == 0 {
		return s.foundMissing()
	}
	if err := cmp.Or(raising.Err(), wait.met(waits)); err != nil {
		return err
	}
	if witness != nil {
		witness.raised(count)
	}
	return nil
}

// commands returns what waits for w, when it is sent behind a write.
func (w Wait) commands(ctx context.Context) []*redis.Cmd {
	switch {
	case w == Wait{}:
		return nil
	case !w.AOF:
		return []*redis.Cmd{redis.NewCmd(ctx, "wait", w.Replicas, waitTimeout.Milliseconds())}
	}
	synced := redis.NewCmd(ctx, "waitaof", 1, w.Replicas, waitTimeout.Milliseconds())
	if w.Replicas == 0 {
		return []*redis.Cmd{synced}
	}
	// WAITAOF asks the replicas once, before they have synced, and then waits for their next report,
	// up to a second later. Behind a WAIT it asks when they have.
	return []*redis.Cmd{redis.NewCmd(ctx, "wait", w.Replicas, leadTimeout.Milliseconds()), synced}
}

// met reads the replies to commands.
func (w Wait) met(commands []*redis.Cmd) error {
	if len(commands) == 0 {
		return nil
	}
	last := commands[len(commands)-1]
	if last.Err() != nil {
		return last.Err()
	}
	replicas, _ := last.Val().(int64)
	if counts, _ := last.Int64Slice(); len(counts) == 2 {
		if counts[0] == 0 {
			return fmt.Errorf("the Redis master did not sync the write to disk within %v", waitTimeout)
		}
		replicas = counts[1]
	}
	if replicas < int64(w.Replicas) {
		return fmt.Errorf("%d of %d Redis replicas confirmed the write within %v", replicas, w.Replicas, waitTimeout)
	}
	return nil
}
