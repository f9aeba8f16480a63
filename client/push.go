package client

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/questd/questd/internal/codec/wire"
)

// Receipt is what became of one event. Err is set if the outcome is Refused.
type Receipt struct {
	Outcome Outcome
	Err     error
}

// Push sends events and waits until each is stored, ignored or refused. One refused event does not
// stop the others: there is a receipt for each, and the error wraps the first refusal.
// If ctx ends first there are no receipts, and the events may still take effect.
func (c *Client) Push(ctx context.Context, events ...Event) ([]Receipt, error) {
	return c.push(ctx, new(waiter), 0, events)
}

// PushForChanges is Push that also returns, for each player, the tasks that moved and the grants made. An event
// that had to be sent again and ends as Duplicate tells no changes.
func (c *Client) PushForChanges(ctx context.Context, events ...Event) ([]Receipt, []PlayerChanges, error) {
	w := &waiter{reports: make([][]byte, len(events))}
	receipts, refusal := c.push(ctx, w, wire.TellChanges, events)
	if receipts == nil {
		return nil, nil, refusal
	}
	changes, err := MergeChanges(w.reports)
	return receipts, changes, cmp.Or(refusal, err)
}

func (c *Client) push(ctx context.Context, w *waiter, flags wire.Flags, events []Event) ([]Receipt, error) {
	if len(events) == 0 {
		return nil, nil
	}
	w.receipts, w.done = make([]Receipt, len(events)), make(chan struct{})
	w.left.Store(int64(len(events)))
	for i := range events {
		if err := c.enqueue(ctx, &events[i], flags, recipient{w, i}); err != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			w.settled(i, Refused, err)
		}
	}
	select {
	case <-w.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for i, receipt := range w.receipts {
		if receipt.Err != nil {
			return w.receipts, fmt.Errorf("event %d: %w", i, receipt.Err)
		}
	}
	return w.receipts, nil
}

// Send queues an event and returns without its answer. It blocks, until ctx ends, only while the
// server's credits are used up. It keeps no reference to ev, and allocates nothing for it.
//
// Unless Send returns an error, done is called once with the outcome. Callbacks run one at a time and
// hold up all answers, so they must be quick and must not call the Client. If done is nil, the next
// Flush reports a refusal.
//
// A player's events reach the server's queue in the order of the calls, also when they are sent again.
// A request does not wait for them: Flush before a claim that depends on one.
func (c *Client) Send(ctx context.Context, ev Event, done func(Outcome, error)) error {
	var flags wire.Flags
	if c.opts.Ack == AckReceived {
		flags = wire.Received
	}
	var to recipient
	if done != nil {
		to.listener = callback(done)
	}
	return c.enqueue(ctx, &ev, flags, to)
}

// Flush waits until every event queued before the call has its outcome and its callback has returned.
// It reports the events without a callback that have been refused since the previous Flush.
func (c *Client) Flush(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = nil
	for last := c.serial; c.batches.Len() > 0 && batchAt(c.batches.Front()).serial <= last; {
		if err := c.await(ctx); err != nil {
			return err
		}
	}
	unheard := c.unheard
	c.unheard = refusals{}
	if unheard.count > 0 {
		return fmt.Errorf("%d events were refused, the first with: %w", unheard.count, unheard.first)
	}
	return nil
}

// recipient is who hears an event's outcome; its listener may be nil.
type recipient struct {
	listener listener
	slot     int
}

type listener interface {
	settled(slot int, outcome Outcome, err error)
}

type callback func(Outcome, error)

func (f callback) settled(_ int, outcome Outcome, err error) { f(outcome, err) }

// waiter collects the receipts of one Push.
type waiter struct {
	receipts []Receipt
	reports  [][]byte // by slot, if changes were asked for
	left     atomic.Int64
	done     chan struct{}
}

func (w *waiter) settled(slot int, outcome Outcome, err error) {
	w.receipts[slot] = Receipt{outcome, err}
	if w.left.Add(-1) == 0 {
		close(w.done)
	}
}

// refusals sums up the refusals that no callback heard.
type refusals struct {
	count int
	first error
}

func (r *refusals) add(count int, err error) {
	r.count += count
	if r.first == nil {
		r.first = err
	}
}
