package engine

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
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

// Push checks, filters and queues an event; see call.Service. One that is ignored costs no allocation and no I/O.
func (e *Engine) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	traced := e.tracer.follows(ev.Player)
	outcome, refusal := e.push(ev, to, slot, traced)
	if refusal != nil {
		e.metrics.refused.Inc()
	}
	if traced && outcome != call.Queued {
		e.tracer.notQueued(ev, refusal)
	}
	return outcome, refusal
}

func (e *Engine) push(ev *event.Event, to call.Receiver, slot int, traced bool) (call.Outcome, *fault.Error) {
	live := e.opts.Catalogs.Live()
	attr := live.Attr(ev)
	if err := e.checkEvent(ev, attr); err != nil {
		return call.Refused, err
	}
	if live.Catalog().Version == 0 {
		return call.Refused, errNoCatalog
	}
	if attr == nil {
		e.metrics.unwatched.Inc()
		return call.Ignored, nil
	}
	matters := live.Matters(attr, ev, e.opts.Catalogs)
	prefilter := e.opts.Switches.Prefilter.Mode()
	if !matters && prefilter == switches.On {
		e.metrics.filtered.Inc()
		return call.Ignored, nil
	}

	in := e.newInput(&pushing)
	in.setEvent(ev, attr, live.Catalog())
	in.receiver, in.slot = to, slot
	in.wouldFilter = !matters && prefilter == switches.Shadow
	if traced {
		in.trace = &trace{event: new(ev.Clone())}
	}
	if err := e.queue(in.event.Player, lanes.Push, in); err != nil {
		return call.Refused, err
	}
	return call.Queued, nil
}

// setEvent copies what the lane needs of an event, whose strings point into the caller's buffer.
func (in *input) setEvent(ev *event.Event, attr *def.Attr, catalog *def.Catalog) {
	in.attr, in.attrCatalog = attr, catalog
	if ev.ID != "" {
		in.id.Digest = idDigest(attr, ev)
		in.id.UntilMs = max(in.wallMs, ev.TimeMs) + (attr.Dedupe + idSlack).Milliseconds()
	}
	bare := *ev
	bare.ID, bare.Attr = "", ""
	in.event = bare.Clone()
	if !ev.HasKey {
		in.event.Attr = attr.Name
	}
	if ev.TimeMs == 0 || ev.TimeMs > in.wallMs {
		in.event.TimeMs = in.wallMs
	}
}

// queue puts an input into its player's lane, or frees it.
func (e *Engine) queue(player string, class lanes.Class, in *input) *fault.Error {
	var err error
	if in.unattended() {
		err = e.pool.OfferUnattended(e.partition(player), player, in)
	} else {
		err = e.pool.Offer(e.partition(player), player, class, in)
	}
	if err == nil {
		return nil
	}
	in.free()
	if errors.Is(err, lanes.ErrClosed) {
		return errClosing
	}
	e.metrics.busy.Inc()
	return errBusy
}

// checkEvent refuses an event that is malformed, from the future, or too old for a repeat of it to be recognised.
func (e *Engine) checkEvent(ev *event.Event, attr *def.Attr) *fault.Error {
	if err := cmp.Or(ev.Check(), attr.CheckSent()); err != nil || ev.TimeMs == 0 {
		return err
	}
	ageMs := e.nowMs() - ev.TimeMs
	if -ageMs > maxAhead.Milliseconds() {
		return fault.New(fault.InvalidRequest, "time is %d s ahead of the server's clock; the limit is %v",
			-ageMs/1000, maxAhead)
	}
	if attr == nil || ev.ID == "" || ev.MadeID {
		return nil
	}
	window := idWindow(attr, ev.TimeMs, &e.info.FormerDedupe)
	switch {
	case ageMs <= window.Milliseconds():
		return nil
	case window < attr.Dedupe:
		return fault.New(fault.TooOld, "the event is %d s old, and at its time ids of %s were kept for only %v",
			ageMs/1000, attr.Name, window)
	default:
		return fault.New(fault.TooOld, "the event is %d s old, and ids of %s are kept for %v",
			ageMs/1000, attr.Name, window)
	}
}

// idWindow is how long the id of an event with this time is sure to have been kept. That is less than
// the attribute's window if the event may first have come before a publish or an upgrade made the window grow.
func idWindow(attr *def.Attr, timeMs int64, former *store.FormerDedupe) time.Duration {
	window := attr.Dedupe
	earliestArrivalMs := timeMs - maxAhead.Milliseconds()
	if attr.IDsFromMs != 0 && earliestArrivalMs <= attr.IDsFromMs {
		window = min(window, attr.FormerDedupe)
	}
	if earliestArrivalMs <= former.UntilMs && slices.Contains(former.Attrs, attr.Name) {
		window = min(window, time.Duration(former.WindowMs)*time.Millisecond)
	}
	return window
}

// digest is part of the stored format. No attribute's name is empty, which leaves that scope to idempotency keys.
// It is compared only with the same player's, so it need not stand up to an attacker.
func digest(scope, text string) store.Digest {
	buf := make([]byte, 0, 1+event.MaxNameBytes+event.MaxIDBytes)
	buf = append(buf, byte(len(scope)))
	buf = append(buf, scope...)
	buf = append(buf, text...)
	sum := xxh3.Hash128(buf).Bytes()
	return store.Digest(sum[:len(store.Digest{})])
}

func idDigest(attr *def.Attr, ev *event.Event) store.IDDigest {
	long := digest(attr.Name, ev.ID)
	return store.IDDigest(long[:])
}
