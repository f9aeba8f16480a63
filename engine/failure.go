package engine

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// This file decides what happens to the inputs of a job that cannot go on. Callers who wait are refused, and may
// send again. Unattended events are held, and tried again until they get through.

const (
	// callerPatience is how long a caller waits for a lock or a fetch before being told to send again.
	callerPatience = 4 * time.Second
	maxBackoff     = 500 * time.Millisecond
	// downFor is how long a partition that timed out is failed without asking, so that a queue
	// behind a dead store empties at once instead of timing out batch by batch.
	downFor = time.Second
)

var (
	errLocked    = fault.New(fault.Busy, "the player is locked by another writer; send it again")
	errStoreDown = fault.New(fault.Unavailable, "the store is not answering")
)

// trouble is why a job cannot go on.
type trouble uint8

const (
	contention    trouble = iota // passes in a moment, so callers wait too
	outage                       // of something that many players need
	playerTrouble                // lies in what is stored for this player
)

// storeFailed handles the job's error from the batch's last round trip.
func (j *job) storeFailed(err error) {
	b := j.batch
	if b.lastTrip > storeTimeout/2 {
		b.downUntil[j.read.Partition] = b.engine.uptime() + downFor
	}
	j.fail(fault.New(fault.Unavailable, "the store failed: %v", err), outage)
}

// fail refuses the turn's callers, and puts off the rest of it. A query, or a request that may end the trouble,
// first gets one try by itself, ahead of the held events.
func (j *job) fail(why *fault.Error, kind trouble) {
	e := j.batch.engine
	now, abandoned := e.uptime(), e.abandoned.Load()
	stopsWaiting := func(in *input) bool {
		return !in.unattended() && (kind != contention || now-in.arrived >= callerPatience)
	}
	mayRepair := kind == playerTrouble && slices.ContainsFunc(j.Items, (*input).unattended)
	var ahead, held, refused []*input
	divide := func(inputs []*input) {
		for _, in := range inputs {
			switch {
			case abandoned:
				refused = append(refused, in)
			case !stopsWaiting(in):
				held = append(held, in)
			case !in.skippedAhead && (in.op.query || mayRepair && in.op.repairs):
				in.skippedAhead, in.maybeStored = true, false
				ahead = append(ahead, in)
			default:
				refused = append(refused, in)
			}
		}
	}
	divide(j.Items)
	if len(ahead)+len(held) > 0 {
		divide(j.Evict(stopsWaiting)) // callers queued behind the turn would wait as long as it does
	}
	j.Items = slices.Concat(ahead, held)
	j.stage = done
	j.refuseAll(refused, why)

	j.State.tries++
	if len(ahead) == 0 {
		j.Delay = backoff(j.State.tries, j.batch.token+j.Player)
	}
}

// backoff takes its jitter from a seed, so that a simulation can be replayed.
func backoff(tries int, seed string) time.Duration {
	half := min(time.Millisecond<<min(tries, 10), maxBackoff) / 2
	return half + time.Duration(xxhash.Sum64String(seed)>>1)%half
}

func (j *job) refuseAll(refused []*input, why *fault.Error) {
	e := j.batch.engine
	dropped := 0
	for _, in := range refused {
		if in.unattended() {
			dropped++
		}
		in.answer = call.Answer{Err: why}
		e.reply(in)
	}
	if dropped > 0 {
		e.opts.Log.Error("dropped events that were acknowledged as received",
			"player", j.Player, "events", dropped, "cause", why)
	}
}

// writeRefused handles a write that the store had no room for, or could not apply.
func (j *job) writeRefused() {
	switch j.write.Result {
	case store.TooManyGrants:
		if j.State.grantRoom.short {
			j.refuseOne(fault.New(fault.Busy, "the player has too many pending grants; acknowledge some"), playerTrouble)
			return
		}
		j.State.grantRoom.short = true
		j.stage = done
	case store.TooManyIDs:
		why := fault.New(fault.Busy, "the player has too many event ids within their dedupe window")
		j.refuseOne(why, playerTrouble)
	case store.OutboxFull:
		j.refuseOne(fault.New(fault.Busy, "an outbox is full because its consumer is behind"), outage)
	case store.Failed:
		why := fault.New(fault.Unavailable, "what is stored for the player is damaged: %v", j.write.Err)
		j.refuseOne(why, playerTrouble)
	default:
		why := fault.New(fault.Unavailable, "the store is out of memory")
		if j.write.Err != nil { // the embedded store names its disk
			why = fault.From(j.write.Err)
		}
		j.refuseOne(why, outage)
	}
}

// refuseOne refuses only the input that does not fit, so that the player's others go on.
func (j *job) refuseOne(why *fault.Error, kind trouble) {
	in := j.inputs[0]
	switch {
	case len(j.inputs) > 1:
		j.split()
	case in.unattended():
		j.fail(why, kind)
	case in.op.query && !in.skippedAhead:
		in.skippedAhead = true
		j.stage = done
	default:
		in.answer = call.Answer{Err: why}
		j.finish()
	}
}

// holdEvent keeps an unattended event that needs a data service which is down. The inputs before it go on.
func (j *job) holdEvent(in *input, why *fault.Error) {
	if in != j.inputs[0] {
		j.split()
		return
	}
	j.State.facts.Values = nil // so that the service is asked again
	j.fail(why, outage)
}

// dropEarlierEvents follows an erase that skipped ahead of held events, which would otherwise bring the player back.
func (j *job) dropEarlierEvents() {
	erasedAt := j.inputs[0].arrived
	earlier := func(in *input) bool { return in.unattended() && in.arrived <= erasedAt }
	dropped := j.Evict(earlier)
	j.Items = slices.DeleteFunc(j.Items, func(in *input) bool {
		if earlier(in) {
			dropped = append(dropped, in)
		}
		return earlier(in)
	})
	for _, in := range dropped {
		in.outcome, in.answer = call.Ignored, call.Answer{}
		j.batch.engine.reply(in)
	}
}
