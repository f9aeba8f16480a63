package netio

import (
	"cmp"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// batch gathers the outcomes of one Push. It is pooled, so that an event costs no allocation here.
type batch struct {
	session *session
	ticket  ticket
	flags   wire.Flags
	results wire.Results
	pending atomic.Int32 // events without an outcome, plus one while the frame is being read
	event   event.Event
}

var batchPool = sync.Pool{New: func() any { return new(batch) }}

func (s *session) push(h wire.Header, payload []byte) {
	count, events, broken := wire.ParsePush(payload)
	t, ok := s.charge(h, max(count, 1))
	if !ok {
		return
	}
	if h.Flags&wire.Chained == 0 {
		s.held = heldPlayers{}
	}
	if cause := cmp.Or(s.may(access.Ingest, ""), broken, checkFlags(h.Flags)); cause != nil {
		s.refuse(t, cause)
		return
	}
	b := batchPool.Get().(*batch)
	b.session, b.ticket, b.flags = s, t, h.Flags
	b.results.Reset(count)
	b.pending.Store(int32(count) + 1)
	var to call.Receiver
	switch {
	case h.Flags&wire.TellChanges != 0:
		to, b.results.Changes = &reportingBatch{b}, make([][]byte, count)
	case h.Flags&wire.Received == 0:
		to = b
	}
	known := int32(0)
	for slot := range count {
		var data []byte
		data, events = wire.NextEvent(events)
		outcome, cause := s.pushEvent(data, &b.event, to, slot)
		if outcome == call.Queued && to != nil {
			continue // the slot is the lane's now
		}
		b.results.Outcomes[slot] = outcome
		if cause != nil {
			b.results.Causes[slot] = cause
		}
		known++
	}
	b.settle(known + 1)
}

func checkFlags(flags wire.Flags) *fault.Error {
	if both := wire.Received | wire.TellChanges; flags&both == both {
		return fault.New(fault.InvalidRequest, "changes are known only after the commit, so they cannot go with received")
	}
	return nil
}

func (s *session) pushEvent(data []byte, ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	if cause := wire.ParseEvent(data, ev); cause != nil {
		return call.Refused, cause
	}
	if s.held.cause != nil && s.held.has(ev.Player) {
		return call.Refused, s.held.cause
	}
	outcome, cause := s.server.opts.Service.Push(ev, to, slot)
	if cause != nil && cause.Code.Retry() {
		s.held.add(ev.Player, cause)
	}
	return outcome, cause
}

// Settled implements call.Receiver.
func (b *batch) Settled(slot int, outcome call.Outcome, cause *fault.Error) {
	if outcome == call.Late && b.flags&wire.TellLate == 0 {
		outcome = call.Applied
	}
	b.results.Outcomes[slot], b.results.Causes[slot] = outcome, cause
	b.settle(1)
}

// reportingBatch is a batch as a call.Reporter.
type reportingBatch struct{ *batch }

func (b *reportingBatch) Report(slot int, changes []byte) { b.results.Changes[slot] = changes }

func (b *batch) settle(count int32) {
	if b.pending.Add(-count) > 0 {
		return
	}
	b.session.answer(b.ticket, func(out []byte) []byte { return wire.AppendOutcomes(out, b.ticket.id, &b.results) })
	b.session, b.results.Changes = nil, nil
	batchPool.Put(b)
}

// maxHeldPlayers bounds heldPlayers; from there on it holds everyone.
const maxHeldPlayers = 16384

var playerSeed = maphash.MakeSeed()

// heldPlayers are those with an event that must be sent again. Their later events are refused too,
// or they would overtake it. Hashes do, since a false match costs only a resend.
type heldPlayers struct {
	hashes map[uint64]struct{}
	cause  *fault.Error // nil while nobody is held
}

func (h *heldPlayers) add(player string, cause *fault.Error) {
	if h.cause == nil {
		h.hashes = map[uint64]struct{}{}
		h.cause = fault.New(cause.Code, "an earlier event of this player was refused; send both again, in order")
	}
	h.hashes[maphash.String(playerSeed, player)] = struct{}{}
}

func (h *heldPlayers) has(player string) bool {
	_, ok := h.hashes[maphash.String(playerSeed, player)]
	return ok || len(h.hashes) >= maxHeldPlayers
}
