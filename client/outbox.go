package client

import (
	"container/list"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// A batch is answered when its slowest event is, so several small ones keep the credits moving.
	maxBatchEvents = 512
	maxBatchBytes  = 64 << 10
	// maxEventBytes is above any event that the server takes, and far below the limit on a frame.
	maxEventBytes = 128 << 10
)

// batch is the events of one Push frame. It keeps its place in the outbox until all are answered.
type batch struct {
	place      *list.Element
	serial     uint64
	flags      wire.Flags
	deadline   time.Time
	taken      bool // it awaits an answer, or is being abandoned
	events     []byte
	recipients []recipient
}

var batchPool = sync.Pool{New: func() any { return new(batch) }}

func batchAt(e *list.Element) *batch { return e.Value.(*batch) }

// outbox holds every unsettled event, in the order of the calls. Client.mu guards it.
//
// Order survives a refusal because frames are chained: once the server has turned a player away, it
// does so in all following frames too. The outbox then pauses until those are answered, and starts a
// new chain from its front.
type outbox struct {
	batches list.List
	next    *list.Element // the first batch that this chain has not sent
	open    *batch        // the last batch, while it can take more events
	serial  uint64

	unsettled      int
	unsettledBytes int
	unheard        refusals

	flying     int  // batches that await an answer
	chained    bool // the next frame continues a chain
	paused     bool
	resumeAt   time.Time
	progressed bool // an event of this chain has had its final answer
	stalls     int  // chains in a row in which none did
}

func (c *Client) enqueue(ctx context.Context, ev *Event, flags wire.Flags, to recipient) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.closed && (c.unsettled >= c.terms.Credits || c.unsettledBytes >= c.terms.ByteCredits) {
		if err := c.await(ctx); err != nil {
			return err
		}
	}
	if c.closed {
		return ErrClosed
	}
	b := c.open
	// Events in one frame may share a report, so those of two calls must not meet there.
	ownFrame := b != nil && b.flags&flags&wire.TellChanges != 0 && b.recipients[0].listener != to.listener
	if b == nil || b.flags != flags || ownFrame ||
		len(b.recipients) >= maxBatchEvents || len(b.events) >= maxBatchBytes {
		// Reading ctx takes a lock, so a sender that never has to wait notices its end once a batch.
		if err := ctx.Err(); err != nil {
			return err
		}
		b = c.openBatch(flags)
	}
	events := c.appendEvent(b.events, ev)
	size := len(events) - len(b.events)
	if size > maxEventBytes {
		if len(b.recipients) == 0 {
			c.remove(b)
		}
		return &Error{
			Code: CodeLimitExceeded, Detail: fmt.Sprintf("the event has %d bytes; the limit is %d", size, maxEventBytes),
		}
	}
	b.events, b.recipients = events, append(b.recipients, to)
	c.unsettled++
	c.unsettledBytes += size
	return nil
}

func (c *Client) openBatch(flags wire.Flags) *batch {
	b := batchPool.Get().(*batch)
	c.serial++
	b.serial, b.flags, b.deadline = c.serial, flags, time.Now().Add(c.opts.GiveUpAfter)
	b.place = c.batches.PushBack(b)
	if c.next == nil {
		c.next = b.place
	}
	c.open = b
	c.wakeWriter()
	return b
}

func (o *outbox) remove(b *batch) {
	if o.next == b.place {
		o.next = b.place.Next()
	}
	if o.open == b {
		o.open = nil
	}
	o.batches.Remove(b.place)
	clear(b.recipients[:cap(b.recipients)])
	*b = batch{events: b.events[:0], recipients: b.recipients[:0]}
	batchPool.Put(b)
}

// rewind starts a new chain. Nothing may be flying.
func (o *outbox) rewind() {
	o.next, o.chained, o.paused, o.progressed = o.batches.Front(), false, false, false
}

// peek returns the batch to send next, cut to at most limit events, or nil.
func (o *outbox) peek(limit int) *batch {
	now := time.Now()
	if o.paused {
		if o.flying > 0 || now.Before(o.resumeAt) {
			return nil
		}
		o.rewind()
	}
	if o.next == nil {
		return nil
	}
	b := batchAt(o.next)
	if b.taken || now.After(b.deadline) {
		return nil // watch is about to remove it
	}
	if len(b.recipients) > limit {
		o.split(b, limit)
	}
	return b
}

// split leaves b its first count events, for a new server that gives fewer credits than the last.
func (o *outbox) split(b *batch, count int) {
	rest := b.events
	for range count {
		_, rest = wire.NextEvent(rest)
	}
	tail := batchPool.Get().(*batch)
	tail.serial, tail.flags, tail.deadline = b.serial, b.flags, b.deadline
	tail.events, tail.recipients = append(tail.events, rest...), append(tail.recipients, b.recipients[count:]...)
	tail.place = o.batches.InsertAfter(tail, b.place)
	b.events, b.recipients = b.events[:len(b.events)-len(rest)], b.recipients[:count]
	if o.open == b {
		o.open = nil
	}
}

// launch appends the frame of the batch that peek returned.
func (o *outbox) launch(dst []byte, b *batch, id uint32) []byte {
	flags := b.flags
	if o.chained {
		flags |= wire.Chained
	}
	if o.open == b {
		o.open = nil
	}
	b.taken, o.chained, o.next = true, true, b.place.Next()
	o.flying++
	return wire.AppendPush(dst, flags, id, len(b.recipients), b.events)
}

// land tells the outcomes of a batch that was flying, and keeps the events that must be sent again.
func (c *Client) land(b *batch, results *wire.Results) {
	count, size := len(b.recipients), len(b.events)
	unheard, again := c.tell(b, results)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.unheard.add(unheard.count, unheard.first)
	c.unsettled -= count - len(b.recipients)
	c.unsettledBytes -= size - len(b.events)
	c.progressed = c.progressed || len(b.recipients) < count
	c.flying--
	if again == nil {
		c.remove(b)
	} else {
		b.taken, c.paused, c.trouble = false, true, errorOf(again)
	}
	if c.paused && c.flying == 0 {
		c.stalls++
		if c.progressed {
			c.stalls = 0
		}
		delay := backoff(c.stalls)
		c.resumeAt = time.Now().Add(delay)
		time.AfterFunc(delay, c.wakeWriter)
	}
	c.announce()
}

// tell calls the recipients of the events that have their final answer, and leaves the others in b.
func (c *Client) tell(b *batch, results *wire.Results) (unheard refusals, again *fault.Error) {
	c.callbackMu.Lock()
	defer c.callbackMu.Unlock()
	kept := 0
	for i, to := range b.recipients {
		if results.Changes != nil && results.Changes[i] != nil {
			to.listener.(*waiter).reports[to.slot] = results.Changes[i]
		}
		var err error
		if cause := results.Causes[i]; cause != nil {
			if cause.Code.Retry() {
				again = cause
				b.recipients[kept] = to
				kept++
				continue
			}
			err = errorOf(cause)
		}
		if to.listener != nil {
			to.listener.settled(to.slot, Outcome(results.Outcomes[i]), err)
		} else if err != nil {
			unheard.add(1, err)
		}
	}
	rest := b.events
	b.events, b.recipients = b.events[:0], b.recipients[:kept]
	if kept > 0 {
		for _, cause := range results.Causes {
			_, after := wire.NextEvent(rest)
			if cause != nil && cause.Code.Retry() {
				b.events = append(b.events, rest[:len(rest)-len(after)]...)
			}
			rest = after
		}
	}
	return unheard, again
}

// withdraw takes the waiting batches from the front for as long as due holds. abandon must follow.
func (o *outbox) withdraw(due func(*batch) bool) (withdrawn []*batch) {
	o.open = nil // so that no event joins a batch much older than itself, and fails early
	for e := o.batches.Front(); e != nil && due(batchAt(e)); e = e.Next() {
		if b := batchAt(e); !b.taken {
			b.taken = true
			withdrawn = append(withdrawn, b)
		}
	}
	return withdrawn
}

// abandon fails every event of the batches that withdraw returned.
func (c *Client) abandon(batches []*batch, err error) {
	if len(batches) == 0 {
		return
	}
	var unheard refusals
	c.callbackMu.Lock()
	for _, b := range batches {
		for _, to := range b.recipients {
			if to.listener != nil {
				to.listener.settled(to.slot, Refused, err)
			} else {
				unheard.add(1, err)
			}
		}
	}
	c.callbackMu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.unheard.add(unheard.count, unheard.first)
	for _, b := range batches {
		c.unsettled -= len(b.recipients)
		c.unsettledBytes -= len(b.events)
		c.remove(b)
	}
	c.announce()
	c.wakeWriter()
}

// backoff doubles from 2 ms to about a second, with jitter so that clients do not return together.
func backoff(failures int) time.Duration {
	span := 2 * time.Millisecond << min(failures, 9)
	return span/2 + rand.N(span/2)
}
