package router

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// The tags by which an event chooses its way. The router takes them off.
const (
	nodeTag = "@node"
	keyTag  = "@key"
)

const (
	shardCount     = 64
	maxQueued      = 262_144
	maxQueuedBytes = 128 << 20
	maxPerPlayer   = 16_384

	// How long after its arrival an input is still sent again. One that was answered as received always is.
	busyPatience     = 2 * time.Second  // while a caller waits
	handoverPatience = 10 * time.Second // the same, if its node has gone
	// requestPatience is how long a request waits for its player's earlier events.
	requestPatience = 4 * time.Second
)

var (
	errFull   = fault.New(fault.Busy, "the router's queue is full; send it again")
	errBehind = fault.New(fault.Busy, "the player's earlier events are still waiting for a node")
)

// A line is the queue of one player's inputs. Its first few events, a turn, go to one node, and the next
// turn leaves when that node has answered. So a new owner starts where the old one has finished,
// and nothing overtakes an event that must be sent again.
//
// While a line exists, exactly one party is due to call advance or finishTurn on it.
type line struct {
	router *Router
	shard  *shard
	key    uint64 // players whose hashes meet share a line, which does no harm
	items  []item
	events []byte // of the items, encoded
	stalls int
	held   bool // its last turn left events to be sent again
}

type shard struct {
	mu    sync.Mutex
	lines map[uint64]*line
}

// item is an event, or else a gate: a callback that waits in the line behind earlier events.
type item struct {
	size    int
	target  target
	to      call.Receiver
	slot    int
	hasID   bool
	arrived time.Duration
	// gate is called when all before it is done. If it returns true it holds the line, and calls resume later.
	gate func(resume func()) (held bool)
}

// reporter is nil unless the event's sender has asked what it moves.
func (it *item) reporter() call.Reporter {
	reporter, _ := it.to.(call.Reporter)
	return reporter
}

var linePool = sync.Pool{New: func() any { return new(line) }}

// Push implements call.Service. The router knows no catalog, so every sound event is queued.
func (r *Router) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	if refusal := ev.Check(); refusal != nil {
		return call.Refused, refusal
	}
	t := r.table.Load()
	if len(t.nodes) == 0 {
		return call.Refused, t.whyNoNode()
	}
	sent := *ev
	it := item{target: r.targetOf(t, &sent), to: to, slot: slot}
	if to == nil && sent.ID == "" { // nobody else can send it again, and the router must not do so twice
		sent.ID, sent.MadeID = r.idPrefix+strconv.FormatUint(r.ids.Add(1), 32), true
	}
	it.hasID = sent.ID != ""
	if refusal := r.join(ev.Player, it, &sent); refusal != nil {
		return call.Refused, refusal
	}
	r.forwarded.Inc()
	return call.Queued, nil
}

// targetOf finds an event's target, and takes the router's tags off it.
func (r *Router) targetOf(t *table, ev *event.Event) target {
	to := t.place(ev.Player)
	if len(ev.Tags) == 0 {
		return to
	}
	name, key := ev.Tags.Get(nodeTag), ev.Tags.Get(keyTag)
	if name.Kind != event.Null || key.Kind != event.Null {
		ev.Tags = slices.DeleteFunc(slices.Clone(ev.Tags), func(tag event.Tag) bool {
			return tag.Name == nodeTag || tag.Name == keyTag
		})
	}
	if key.Kind == event.Null && r.config.KeyTag != "" {
		key = ev.Tags.Get(r.config.KeyTag)
	}
	if key.Kind != event.Null {
		to = t.place(textOf(key))
	}
	if name.Kind != event.Null {
		to.name = strings.Clone(textOf(name))
	}
	return to
}

func textOf(value event.Scalar) string {
	if value.Kind == event.Text {
		return value.Text
	}
	return value.String()
}

// join adds an item to the player's line. ev is nil for a gate.
func (r *Router) join(player string, it item, ev *event.Event) *fault.Error {
	if r.queued.Load() >= maxQueued || r.queuedBytes.Load() >= maxQueuedBytes {
		return errFull
	}
	key := xxhash.Sum64String(player)
	s := &r.shards[key%shardCount]
	s.mu.Lock()
	l, active := s.lines[key]
	switch {
	case !active:
		l = linePool.Get().(*line)
		l.router, l.shard, l.key, l.stalls, l.held = r, s, key, 0, false
		if s.lines == nil {
			s.lines = map[uint64]*line{}
		}
		s.lines[key] = l
	case len(l.items) >= maxPerPlayer, l.held && ev != nil && r.queueHalfFull():
		s.mu.Unlock()
		return errBehind
	}
	if ev != nil {
		before := len(l.events)
		l.events = wire.AppendEvent(l.events, ev)
		it.size = len(l.events) - before
	}
	it.arrived = time.Since(r.born)
	l.items = append(l.items, it)
	r.queued.Add(1)
	r.queuedBytes.Add(int64(it.size))
	s.mu.Unlock()
	if !active {
		l.advance()
	}
	return nil
}

// queueHalfFull says when players whose events are held have had their share, so that the rest is left to others.
func (r *Router) queueHalfFull() bool {
	return r.queued.Load() >= maxQueued/2 || r.queuedBytes.Load() >= maxQueuedBytes/2
}

// advance sends the line's next turn, or ends the line.
func (l *line) advance() {
	r := l.router
	l.shard.mu.Lock()
	for len(l.items) > 0 && l.items[0].gate != nil {
		gate := l.items[0].gate
		l.items = slices.Delete(l.items, 0, 1)
		l.shard.mu.Unlock()
		r.queued.Add(-1)
		if gate(l.advance) {
			return
		}
		l.shard.mu.Lock()
	}
	if len(l.items) == 0 {
		delete(l.shard.lines, l.key)
		l.shard.mu.Unlock()
		if cap(l.items) <= maxFrameEvents && cap(l.events) <= 4<<10 {
			linePool.Put(l)
		}
		return
	}
	to, most := l.items[0].target, maxFrameEvents
	_, link, refusal := r.table.Load().pick(to)
	if link != nil {
		most = int(link.maxTurnCount.Load())
	}
	count, size, reporter := 0, 0, l.items[0].reporter()
	for _, it := range l.items {
		if it.gate != nil || it.target != to || it.reporter() != reporter || count == most || size >= maxFrameBytes {
			break
		}
		count, size = count+1, size+it.size
	}
	next := turn{line: l, events: l.events[:size], count: count}
	if reporter != nil {
		next.flags = wire.TellChanges
	}
	l.shard.mu.Unlock()
	switch {
	case link == nil:
		l.finishTurn(count, verdict{cause: refusal, fate: nowhere})
	case !link.push(next):
		l.finishTurn(count, verdict{cause: errLinkEnded, fate: untaken})
	}
}

// fate is how a turn came back.
type fate uint8

const (
	answered fate = iota
	nowhere       // there was no node to send it to
	untaken       // the node took none of it
	lost          // the node may have taken any of it
)

// verdict is a turn's results if it was answered, or else one cause for all of it.
type verdict struct {
	fate    fate
	results wire.Results
	cause   *fault.Error
}

// again decides whether the router sends a refused event once more. It never does where that could count it twice.
func (v *verdict) again(it *item, cause *fault.Error, age time.Duration) bool {
	switch {
	case !cause.Code.Retry():
		return false
	case it.to == nil:
		return true
	case v.fate == untaken, v.fate == lost && it.hasID:
		return age < handoverPatience
	default: // a store that is down is the caller's to know at once
		return (v.fate == nowhere || cause.Code == fault.Busy) && age < busyPatience
	}
}

// finishTurn ends the turn of the first count items.
func (l *line) finishTurn(count int, v verdict) {
	r := l.router
	now := time.Since(r.born)
	var stalled, givenUp *fault.Error
	l.shard.mu.Lock()
	rest, kept, keptBytes := l.events, 0, 0
	for i := range l.items {
		it := &l.items[i]
		data := rest[:it.size]
		rest = rest[it.size:]
		outcome, cause, keep := call.Refused, v.cause, false
		if i < count && v.fate == answered {
			outcome, cause = v.results.Outcomes[i], v.results.Causes[i]
			if v.results.Changes != nil && v.results.Changes[i] != nil {
				it.reporter().Report(it.slot, v.results.Changes[i])
			}
		}
		switch {
		case i < count && cause == nil:
		case i < count:
			keep = (it.to == nil || givenUp == nil) && v.again(it, cause, now-it.arrived)
			if keep {
				stalled = cause
				r.resent.Inc()
			}
		case it.to != nil && givenUp != nil: // it must not overtake the one that its caller will send again
			cause = givenUp
		case it.to != nil && stalled != nil && now-it.arrived > handoverPatience:
			cause = stalled
		default:
			keep = true
		}
		switch {
		case keep:
			l.items[kept] = *it
			kept, keptBytes = kept+1, keptBytes+copy(l.events[keptBytes:], data)
		case it.to != nil:
			if cause != nil && cause.Code.Retry() {
				givenUp = cause
			}
			it.to.Settled(it.slot, outcome, cause)
		case cause != nil:
			r.dropped.Inc()
			r.warnSeldom("an event that was answered as received is dropped", "code", cause.Code, "detail", cause.Detail)
		}
	}
	r.queued.Add(int64(kept - len(l.items)))
	r.queuedBytes.Add(int64(keptBytes - len(l.events)))
	clear(l.items[kept:])
	l.items, l.events, l.held = l.items[:kept], l.events[:keptBytes], stalled != nil
	l.shard.mu.Unlock()

	switch {
	case r.life.Err() != nil: // Shutdown has counted what is left
	case stalled == nil && v.fate == answered:
		l.stalls = 0
		l.advance()
	default:
		l.stalls++
		time.AfterFunc(time.Millisecond<<min(l.stalls, 8), l.advance)
	}
}

// behind calls then once, when the player's earlier events have been answered, or with why it cannot wait.
// A request that may pass goes ahead of them instead: a query, or one that may mend what holds them.
func (r *Router) behind(player string, mayPass bool, then func(*fault.Error)) {
	var called atomic.Bool
	once := func(refusal *fault.Error) {
		if called.Swap(true) {
			return
		}
		if mayPass {
			refusal = nil
		}
		then(refusal)
	}
	if refusal := r.join(player, item{gate: func(func()) bool { once(nil); return false }}, nil); refusal != nil {
		once(refusal)
	} else if !called.Load() {
		time.AfterFunc(requestPatience, func() { once(errBehind) })
	}
}

var passingOps = []call.Op{
	call.Quests, call.Badges, call.Quest, call.Boxes, call.GetProfile, call.PutProfile, call.Grants, call.AckGrants,
}

// Submit implements call.Service. A request that its node leaves unanswered is the caller's to send again.
func (r *Router) Submit(req *call.Request, done func(call.Answer)) {
	answer := func(body []byte, err *fault.Error) { done(call.Answer{Body: body, Err: err}) }
	payload, err := json.Marshal(req)
	if err != nil || len(payload) > wire.MaxFrameBytes {
		answer(nil, fault.New(fault.LimitExceeded, "the request does not fit a frame of %d bytes", wire.MaxFrameBytes))
		return
	}
	r.behind(req.Player, slices.Contains(passingOps, req.Op), func(refusal *fault.Error) {
		var l *link
		if refusal == nil {
			_, l, refusal = r.table.Load().owner(req.Player)
		}
		if refusal == nil {
			refusal = l.send(ask{kind: wire.Request, payload: payload, done: answer})
		}
		if refusal != nil {
			answer(nil, refusal)
		}
	})
}
