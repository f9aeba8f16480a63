package engine

import (
	"sync"
	"time"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

// An input is one queued event or request. It holds its result until the caller may be told.
type input struct {
	op      *operation
	wallMs  int64         // when it arrived, on the quests' clock
	arrived time.Duration // the same, as uptime

	// For an event.
	event       event.Event
	attr        *def.Attr
	attrCatalog *def.Catalog // the catalog that attr belongs to
	id          store.ID     // zero if the event has none
	receiver    call.Receiver
	slot        int
	wouldFilter bool // the prefilter is in shadow mode, and would have dropped it

	// For a request.
	request    *call.Request
	key        store.Digest // of its idempotency key
	done       func(call.Answer)
	room       *call.Hold // of a large lobby
	maxRev     int64      // of the player whom an erase may remove; see erasures
	timerFired bool       // the player's timer was taken for it, and must be set again

	trace        *trace // nil unless the player is traced
	skippedAhead bool   // it was moved to the front of a turn that cannot go on, for one try by itself
	maybeStored  bool   // it was in a commit whose reply was lost

	// The result.
	outcome  call.Outcome
	answer   call.Answer
	changed  bool // it changed the player
	counted  bool // it moved a counter
	rejected bool // the rules refused it, so the job's later runs leave it out
}

var inputs = sync.Pool{New: func() any { return new(input) }}

func (e *Engine) newInput(op *operation) *input {
	in, _ := inputs.Get().(*input)
	in.op = op
	in.wallMs = e.nowMs()
	in.arrived = e.uptime()
	return in
}

func (in *input) free() {
	if in.room != nil {
		in.room.Release()
	}
	*in = input{}
	inputs.Put(in)
}

// unattended reports whether the input is an event that was acknowledged on receipt. Nobody would hear of its
// refusal and send it again, so it must be held through any trouble.
func (in *input) unattended() bool { return in.request == nil && in.receiver == nil }

// attrOf returns the event's attribute in the live catalog, or nil if a publish has dropped it since the push.
func (in *input) attrOf(live *index.Index) *def.Attr {
	if in.attrCatalog != live.Catalog() {
		in.attr, in.attrCatalog = live.Attr(&in.event), live.Catalog()
	}
	return in.attr
}

func (in *input) hasID() bool { return in.id.UntilMs != 0 }

func (in *input) hasKey() bool { return in.request != nil && in.request.Key != "" }

// needsRead reports whether the input will have the store read anyway: for a kept answer, or because it is
// unlikely to write, so that no commit will check the revision.
func (in *input) needsRead() bool { return in.hasKey() || in.op.query || in.dryRun() || in.erases() }

func (in *input) is(op call.Op) bool { return in.request != nil && in.request.Op == op }

func (in *input) erases() bool { return in.is(call.Erase) }

// byPlayer reports whether the input is the player's own doing, and not a timer's, a job's or an operator's.
func (in *input) byPlayer() bool {
	return in.request == nil || !in.op.notByPlayer && in.request.Job == nil
}

// runsAlone reports whether the input shares its run with no other, so that its effects can be told apart.
func (in *input) runsAlone() bool { return in.op.runsAlone || in.trace != nil }

// dryRun reports whether the input runs only to be described, and is never committed.
func (in *input) dryRun() bool { return in.op.dryRun || in.request != nil && in.request.DryRun }

// peeks reports whether the input is a query whose own effects, such as starting a quest, are not stored.
func (in *input) peeks() bool { return in.is(call.Peek) || in.skippedAhead && in.op.query }

// reply hands an input's result to its caller, and frees the input.
func (e *Engine) reply(in *input) {
	defer in.free()
	// A panic in either has been logged, and there is nobody else to tell.
	if in.trace != nil {
		_ = rescue.Run("a trace", func() { e.tracer.answered(in) })
	}
	_ = rescue.Run("an answer", func() {
		if in.request != nil {
			in.done(in.answer)
			return
		}
		if in.answer.Err != nil {
			in.outcome = call.Refused
		}
		e.metrics.countEvent(in)
		if in.receiver != nil {
			in.receiver.Settled(in.slot, in.outcome, in.answer.Err)
		}
	})
}
