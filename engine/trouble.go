package engine

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

const (
	// callerPatience is how long a caller waits for a lock or a fetch before being told to send again.
	callerPatience = 4 * time.Second
	maxBackoff     = 500 * time.Millisecond
)

// trouble is why a turn cannot go on. Whichever it is, an event that was acknowledged as received
// has nobody to send it again, so it is held until the trouble is over.
type trouble uint8

const (
	contention trouble = iota // passes in a moment, so callers wait too
	outage                    // of something that many players need
	ownTrouble                // lies in what is stored for this player
)

// retry puts the turn into the retry heap. Callers who have waited too long are told why.
func (w *worker) retry(j *job, why *fault.Error) { w.fail(j, why, contention) }

// fail refuses the turn's callers, and puts off the rest of it.
func (w *worker) fail(j *job, why *fault.Error, kind trouble) {
	now, abandoned := w.uptime(), w.abandoned.Load()
	stopsWaiting := func(in *input) bool {
		return !in.unattended() && (kind != contention || now-in.arrived >= callerPatience)
	}
	holdsEvents := slices.ContainsFunc(j.Items, (*input).unattended)
	var ahead, held, refused []*input
	sort := func(in *input) {
		switch {
		case abandoned:
			refused = append(refused, in)
		case !stopsWaiting(in):
			held = append(held, in)
		case !in.ahead && (in.looks() || kind == ownTrouble && holdsEvents && in.mends()):
			in.ahead, in.inDoubt = true, false
			ahead = append(ahead, in)
		default:
			refused = append(refused, in)
		}
	}
	for _, in := range j.Items {
		sort(in)
	}
	if len(ahead)+len(held) > 0 {
		for _, in := range j.Evict(stopsWaiting) {
			sort(in)
		}
	}
	j.Items, j.over = append(ahead, held...), true
	w.turnAway(j.Player, refused, why)

	j.State.tries++
	if len(ahead) == 0 {
		backoff := min(time.Millisecond<<min(j.State.tries, 10), maxBackoff)
		// The token differs by node and batch, which spreads rivals' retries as chance would, and a simulation replays.
		j.Delay = backoff/2 + time.Duration(xxhash.Sum64String(w.token+j.Player)>>1)%(backoff/2)
	}
}

func (w *worker) turnAway(player string, refused []*input, why *fault.Error) {
	dropped := 0
	for _, in := range refused {
		if in.unattended() {
			dropped++
		}
		in.answer = call.Answer{Err: why}
		w.tell(in)
	}
	if dropped > 0 {
		w.opts.Log.Error("dropped events that were acknowledged as received",
			"player", player, "events", dropped, "cause", why)
	}
}

// looks reports whether the input is a query. One that cannot be committed is answered from what is stored.
func (in *input) looks() bool {
	return in.is(call.Quests) || in.is(call.Quest) || in.is(call.Boxes) || in.is(call.GetProfile) || in.is(call.Peek)
}

// mends reports whether the input may end a player's own trouble, and so must not wait for its end.
func (in *input) mends() bool { return in.is(call.Erase) || in.is(call.PutProfile) }

// forgetHeld follows an erase that went ahead of held events, which would otherwise bring the player back.
func (w *worker) forgetHeld(j *job) {
	erasedAt := j.inputs[0].arrived
	earlier := func(in *input) bool { return in.unattended() && in.arrived <= erasedAt }
	forgotten := j.Evict(earlier)
	j.Items = slices.DeleteFunc(j.Items, func(in *input) bool {
		if earlier(in) {
			forgotten = append(forgotten, in)
		}
		return earlier(in)
	})
	for _, in := range forgotten {
		in.outcome, in.answer = call.Ignored, call.Answer{}
		w.tell(in)
	}
}

// overLimit handles a write that the store has refused.
func (w *worker) overLimit(j *job) {
	switch j.write.Result {
	case store.TooManyGrants:
		if j.State.room.short {
			w.refuse(j, fault.New(fault.Busy, "the player has too many pending grants; acknowledge some"), ownTrouble)
			return
		}
		j.State.room.short, j.over = true, true
	case store.TooManyIDs:
		w.refuse(j, fault.New(fault.Busy, "the player has too many event ids within their dedupe window"), ownTrouble)
	case store.OutboxFull:
		w.refuse(j, fault.New(fault.Busy, "an outbox is full because its consumer is behind"), outage)
	case store.Failed:
		why := fault.New(fault.Unavailable, "what is stored for the player is damaged: %v", j.write.Err)
		w.refuse(j, why, ownTrouble)
	default:
		why := fault.New(fault.Unavailable, "the store is out of memory")
		if j.write.Err != nil { // the embedded store names its disk
			why = fault.From(j.write.Err)
		}
		w.refuse(j, why, outage)
	}
}

// refuse turns away only the input that does not fit, so that the player's others go on.
func (w *worker) refuse(j *job, why *fault.Error, kind trouble) {
	j.over = true
	switch in := j.inputs[0]; {
	case len(j.inputs) > 1:
		j.State.singly = true
	case in.unattended():
		w.fail(j, why, kind)
	case in.looks() && !in.ahead:
		in.ahead = true
	default:
		in.answer = call.Answer{Err: why}
		w.finish(j)
	}
}

// holdBack keeps an unattended event that a data service's outage has refused. What came before it goes on.
func (w *worker) holdBack(j *job, in *input, why *fault.Error) {
	if in != j.inputs[0] {
		j.State.singly, j.over = true, true
		return
	}
	j.State.facts.Values = nil // the service is asked again
	w.fail(j, why, outage)
}
