// Package clock gives a store's game time. That is the real time, unless the store was created with a test clock,
// which operators can move forward for all nodes. Leases, retries and tokens always keep to the real time.
package clock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	docName = "clock"
	// Poll is how often a node of a test store reads the clock.
	Poll = 100 * time.Millisecond
	// maxAhead keeps revisions and the order of grants, which are made from the time, within their bounds.
	maxAhead = 20 * 365 * 24 * time.Hour
	// keptKeys is how many moves back a repeat is recognised.
	keptKeys = 100
)

// ErrNoTestClock refuses to move the clock of a real store.
var ErrNoTestClock = fault.New(fault.WrongState,
	"this store was not created with serve --test-clock, so its clock cannot be moved")

// Clock is safe for concurrent use.
type Clock struct {
	docs    store.Docs // nil unless it is a test clock
	aheadMs atomic.Int64
}

type document struct {
	AheadMs int64  `json:"ahead_ms"`
	GoalMs  int64  `json:"goal_ms"`         // what AheadMs will be once all moves have ended
	Moves   []Move `json:"moves,omitempty"` // the latest of those that had a key
}

// Move is a step forward: by a span, or else to a time.
type Move struct {
	By  time.Duration `json:"by_ns,omitempty"`
	To  time.Time     `json:"to,omitzero"`
	Key string        `json:"key,omitempty"` // a repeat with the same key moves nothing
}

// Open reads how far a test store's clock has been moved.
func Open(ctx context.Context, docs store.Docs, info store.Info) (*Clock, error) {
	if !info.TestClock {
		return new(Clock), nil
	}
	c := &Clock{docs: docs}
	return c, c.Refresh(ctx)
}

// IsTest reports whether the clock can be moved.
func (c *Clock) IsTest() bool { return c.docs != nil }

// Ahead is how far the game time is ahead of the real time.
func (c *Clock) Ahead() time.Duration { return time.Duration(c.aheadMs.Load()) * time.Millisecond }

// Now is the game time.
func (c *Clock) Now() time.Time { return time.Now().Add(c.Ahead()) }

// Refresh takes in other nodes' moves.
func (c *Clock) Refresh(ctx context.Context) error {
	if !c.IsTest() {
		return nil
	}
	_, _, err := c.read(ctx)
	return err
}

func (c *Clock) read(ctx context.Context) (stored document, rev int64, err error) {
	docs, err := c.docs.GetDocs(ctx, docName)
	if err != nil || docs[0].Rev == 0 {
		return stored, 0, err
	}
	if err := json.Unmarshal(docs[0].Data, &stored); err != nil {
		return stored, 0, fmt.Errorf("document %q: %w", docName, err)
	}
	c.adopt(stored.AheadMs)
	return stored, docs[0].Rev, nil
}

// adopt never turns the clock back, even if reads overtake each other.
func (c *Clock) adopt(aheadMs int64) {
	for known := c.aheadMs.Load(); known < aheadMs && !c.aheadMs.CompareAndSwap(known, aheadMs); {
		known = c.aheadMs.Load()
	}
}

// A Stop does what is due now, and says when the clock must stop next. The zero time means never.
type Stop func(context.Context) (next time.Time, err error)

// Advance moves a test clock, from stop to stop. It holds on this node at once, and on the others at their next poll.
// A move that is cut short goes on with its repeat, or with the next move.
func (c *Clock) Advance(ctx context.Context, move Move, stop Stop) error {
	if !c.IsTest() {
		return ErrNoTestClock
	}
	stored, err := c.change(ctx, func(d *document) error { return d.aim(move) })
	for err == nil && stored.AheadMs < stored.GoalMs {
		var next time.Time
		if next, err = stop(ctx); err != nil {
			break
		}
		stored, err = c.change(ctx, func(d *document) error {
			d.stepUntil(next)
			return nil
		})
	}
	return err
}

// change tries again when another node has changed the clock meanwhile.
func (c *Clock) change(ctx context.Context, edit func(*document) error) (document, error) {
	for {
		stored, rev, err := c.read(ctx)
		if err == nil {
			err = edit(&stored)
		}
		if err == nil {
			_, err = c.docs.PutDoc(ctx, store.Doc{Name: docName, Rev: rev, Data: jsonout.Must(stored)})
		}
		if err == nil {
			c.adopt(stored.AheadMs)
		}
		if !errors.Is(err, store.ErrConflict) || ctx.Err() != nil {
			return stored, err
		}
	}
}

// aim adds a move to the goal, unless it is a repeat.
func (d *document) aim(move Move) error {
	if i := slices.IndexFunc(d.Moves, func(made Move) bool { return made.Key == move.Key }); i >= 0 {
		if made := d.Moves[i]; made.By != move.By || !made.To.Equal(move.To) {
			return fault.New(fault.InvalidRequest, "this idempotency key was used for a different move")
		}
		return nil
	}

	goal := time.Duration(d.GoalMs) * time.Millisecond
	step, now := move.By, time.Now().Add(goal)
	if !move.To.IsZero() {
		step = move.To.Sub(now)
	}
	switch {
	case step <= 0:
		return fault.New(fault.InvalidRequest, "the clock only moves forward, and it is %s already",
			now.UTC().Format(time.RFC3339))
	case step > maxAhead-goal:
		return fault.New(fault.LimitExceeded, "the clock can be at most %s ahead of the real time", span.Span(maxAhead))
	}
	d.GoalMs += wholeMs(step)
	if move.Key != "" {
		d.Moves = append(d.Moves[max(len(d.Moves)+1-keptKeys, 0):], move)
	}
	return nil
}

// stepUntil goes to the goal, or to a stop that comes before it.
func (d *document) stepUntil(stop time.Time) {
	if stop.IsZero() {
		d.AheadMs = d.GoalMs
		return
	}
	d.AheadMs = min(max(d.AheadMs, wholeMs(min(time.Until(stop), maxAhead))), d.GoalMs)
}

// wholeMs rounds up, so that a time has been reached.
func wholeMs(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }

// Run follows other nodes' moves until ctx ends.
func (c *Clock) Run(ctx context.Context, log *slog.Logger) {
	for failing := false; c.IsTest() && span.Sleep(ctx, Poll); {
		err := c.Refresh(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("cannot read the test clock", "cause", err)
		}
		failing = err != nil
	}
}
