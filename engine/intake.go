package engine

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/lanes"
)

const (
	// maxAhead is how far a sender's clock may run ahead.
	maxAhead = 5 * time.Minute
	// idSlack keeps an id a little past its window, for nodes whose clocks differ.
	idSlack = 10 * time.Second
)

var (
	errBusy      = fault.New(fault.Busy, "%v; send it again", lanes.ErrFull)
	errNoCatalog = fault.New(fault.Unavailable, "no catalog has been published yet; run questd publish")
	errClosing   = fault.New(fault.Unavailable, "%v", lanes.ErrClosed)
)

// input is one queued event or request, and its result until that may be told.
type input struct {
	wallMs  int64
	arrived time.Duration

	event     event.Event
	attr      *def.Attr // in the catalog of attrIn
	attrIn    *def.Catalog
	eventID   store.IDDigest
	idUntilMs int64 // 0 if the event has no id
	to        call.Receiver
	slot      int
	// In the prefilter's shadow: it would have been dropped, and it changed a counter all the same.
	filterable, counted bool

	request *call.Request
	id      store.Digest // of its idempotency key
	done    func(call.Answer)
	room    *call.Hold // of a large lobby
	timer   bool       // the player's timer was taken for it, and must be set again

	apart bool // it shares its run with no other input
	ahead bool // it was taken out of a turn that cannot go on, for one try of its own
	trace *tracing

	outcome call.Outcome
	changed bool
	answer  call.Answer
	void    bool // its refusal undid a run, so later runs leave it out
	inDoubt bool // it was in a commit whose reply was lost
}

// unattended reports whether the input was acknowledged already, so that nobody would hear a refusal.
func (in *input) unattended() bool { return in.request == nil && in.to == nil }

func (in *input) is(op call.Op) bool { return in.request != nil && in.request.Op == op }

var inputs = sync.Pool{New: func() any { return new(input) }}

func (e *Engine) newInput(wallMs int64) *input {
	in, _ := inputs.Get().(*input)
	in.wallMs, in.arrived = wallMs, e.uptime()
	return in
}

func (in *input) free() {
	if in.room != nil {
		in.room.Release()
	}
	*in = input{}
	inputs.Put(in)
}

// Push checks, filters and queues an event; see call.Service. One that is ignored costs no allocation and no I/O.
func (e *Engine) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	if !e.traced(ev.Player) {
		return e.push(ev, to, slot, nil)
	}
	outcome, refusal := e.push(ev, to, slot, &tracing{event: new(ev.Clone())})
	if outcome != call.Queued {
		e.traceDropped(ev, refusal)
	}
	return outcome, refusal
}

func (e *Engine) push(ev *event.Event, to call.Receiver, slot int, trace *tracing) (call.Outcome, *fault.Error) {
	index := e.opts.Catalogs.Live()
	attr := index.Attr(ev)
	switch refusal := e.check(ev, attr); {
	case refusal != nil:
		e.probes.refused.Inc()
		return call.Refused, refusal
	case index.Catalog().Version == 0:
		e.probes.refused.Inc()
		return call.Refused, errNoCatalog
	case attr == nil:
		e.probes.unwatched.Inc()
		return call.Ignored, nil
	}
	matters, prefilter := index.Matters(attr, ev, e.opts.Catalogs), e.opts.Switches.Prefilter.Mode()
	if !matters && prefilter == switches.On {
		e.probes.filtered.Inc()
		return call.Ignored, nil
	}
	in := e.newInput(e.nowMs())
	in.filterable = !matters && prefilter == switches.Shadow
	in.attr, in.attrIn, in.to, in.slot = attr, index.Catalog(), to, slot
	in.trace, in.apart = trace, trace != nil
	if ev.ID != "" {
		in.eventID = idDigest(attr, ev)
		in.idUntilMs = max(in.wallMs, ev.TimeMs) + (attr.Dedupe + idSlack).Milliseconds()
	}
	bare := *ev
	bare.ID, bare.Attr = "", ""
	if in.event = bare.Clone(); !ev.HasKey {
		in.event.Attr = attr.Name
	}
	if ev.TimeMs == 0 || ev.TimeMs > in.wallMs {
		in.event.TimeMs = in.wallMs
	}
	if refusal := e.offer(in.event.Player, lanes.Push, in); refusal != nil {
		e.probes.refused.Inc()
		return call.Refused, refusal
	}
	return call.Queued, nil
}

func (e *Engine) check(ev *event.Event, attr *def.Attr) *fault.Error {
	if refusal := ev.Check(); refusal != nil || ev.TimeMs == 0 {
		return refusal
	}
	ageMs := e.nowMs() - ev.TimeMs
	if -ageMs > maxAhead.Milliseconds() {
		return fault.New(fault.InvalidRequest, "time is %d s ahead of the server's clock; the limit is %v", -ageMs/1000, maxAhead)
	}
	if attr == nil || ev.ID == "" || ev.MadeID {
		return nil
	}
	switch window := e.idWindow(attr, ev.TimeMs); {
	case ageMs <= window.Milliseconds():
		return nil
	case window < attr.Dedupe:
		return fault.New(fault.TooOld, "the event is %d s old, and at its time ids of %s were kept for only %v",
			ageMs/1000, attr.Name, window)
	default:
		return fault.New(fault.TooOld, "the event is %d s old, and ids of %s are kept for %v", ageMs/1000, attr.Name, window)
	}
}

// digest is part of the stored format. No attribute's name is empty, which leaves that scope to idempotency keys.
// It is compared only with the same player's, so it need not stand up to an attacker.
func digest(scope, text string) store.Digest {
	buf := make([]byte, 0, 1+event.MaxNameBytes+event.MaxIDBytes)
	sum := xxh3.Hash128(append(append(append(buf, byte(len(scope))), scope...), text...)).Bytes()
	return store.Digest(sum[:len(store.Digest{})])
}

func idDigest(attr *def.Attr, ev *event.Event) store.IDDigest {
	long := digest(attr.Name, ev.ID)
	return store.IDDigest(long[:])
}

func (e *Engine) offer(player string, class lanes.Class, in *input) *fault.Error {
	err := e.pool.Offer(e.partition(player), player, class, in)
	if err == nil {
		return nil
	}
	in.free()
	if errors.Is(err, lanes.ErrClosed) {
		return errClosing
	}
	e.probes.busy.Inc()
	return errBusy
}

var classes = map[call.Op]lanes.Class{
	call.Quests: lanes.Query, call.Quest: lanes.Query, call.Boxes: lanes.Query, call.GetProfile: lanes.Query,
	call.Accept: lanes.Request, call.Claim: lanes.Request, call.Abandon: lanes.Request, call.Reroll: lanes.Request,
	call.ClaimAll: lanes.Request, call.OpenBox: lanes.Request, call.PutProfile: lanes.Request,
	call.PatchProfile: lanes.Request, call.Erase: lanes.Request, call.Operate: lanes.Request, call.Explain: lanes.Notice,
	call.Peek: lanes.Notice, call.Refresh: lanes.Timer, call.Settle: lanes.Timer,
}

// Submit queues a request; see call.Service.
func (e *Engine) Submit(req *call.Request, done func(call.Answer)) {
	if refusal := e.submit(req, done, false); refusal != nil {
		done(call.Answer{Err: refusal})
	}
}

func (e *Engine) submit(req *call.Request, done func(call.Answer), timer bool) *fault.Error {
	if refusal := event.CheckPlayer(req.Player); refusal != nil {
		return refusal
	}
	if len(req.Key) > call.MaxKeyBytes {
		return fault.New(fault.LimitExceeded, "the idempotency key has %d bytes; the limit is %d", len(req.Key), call.MaxKeyBytes)
	}
	if refusal := req.Profile.CheckPatch(); refusal != nil {
		return refusal
	}
	if _, queued := classes[req.Op]; !queued || req.Op == call.Erase || req.Op == call.Explain {
		return e.doAside(req, done)
	}
	return e.enqueue(req, done, timer)
}

func (e *Engine) enqueue(req *call.Request, done func(call.Answer), timer bool) *fault.Error {
	class := classes[req.Op]
	in := e.newInput(e.nowMs())
	in.request, in.done, in.timer = req, done, timer
	if refusal := e.admitLobby(in); refusal != nil {
		in.free()
		e.probes.busy.Inc()
		return refusal
	}
	if req.Job != nil {
		class = lanes.Timer // behind what players wait for
	}
	if e.traced(req.Player) && !in.rehearses() && req.Op != call.Erase && req.Op != call.Peek {
		in.trace = new(tracing)
	}
	in.apart = in.trace != nil || req.Op == call.Explain || req.Op == call.Operate
	if class != lanes.Request || req.Op == call.Erase || req.DryRun {
		req.Key = ""
	} else if req.Key != "" {
		in.id = digest("", req.Key)
	}
	return e.offer(strings.Clone(req.Player), class, in)
}

// tell reports an input's result, and is the last use of it.
func (e *Engine) tell(in *input) {
	defer in.free()
	// A panic here has been reported, and there is nobody else to tell.
	if in.trace != nil {
		_ = rescue.Run("a trace", func() { e.traceTold(in) })
	}
	_ = rescue.Run("an answer", func() { e.answer(in) })
}

func (e *Engine) answer(in *input) {
	if in.request != nil {
		in.done(in.answer)
		return
	}
	switch {
	case in.answer.Err != nil && in.unattended():
		e.probes.dropped.Inc()
		return
	case in.answer.Err != nil:
		in.outcome = call.Refused
		e.probes.refused.Inc()
	case in.outcome == call.Duplicate:
		e.probes.duplicate.Inc()
	case in.outcome == call.Ignored:
		e.probes.outside.Inc()
	case in.changed:
		e.probes.applied.Inc()
	default:
		e.probes.unchanged.Inc()
	}
	if in.outcome == call.Late {
		e.probes.late.Inc()
	}
	if in.to != nil {
		in.to.Settled(in.slot, in.outcome, in.answer.Err)
	}
}
