package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// feedWindow bounds one request's events in the engine, so that it leaves room for other callers.
	feedWindow = 1024
	// busyPause is the wait before a push is tried again, when no answer can say that there is room.
	busyPause = 2 * time.Millisecond
)

type ending struct {
	index   int
	outcome call.Outcome
	err     *fault.Error
}

// endings has room for a whole window, so a lane never blocks on it, even after the request has gone.
type endings chan ending

func (e endings) Settled(slot int, outcome call.Outcome, err *fault.Error) {
	e <- ending{slot, outcome, err}
}

// partialError says that some players' events must be sent again. Everyone else's have been taken.
type partialError struct {
	cause   *fault.Error // the first
	players []string
}

func (e *partialError) Error() string { return e.Unwrap().Error() }

func (e *partialError) Unwrap() error {
	whose := fmt.Sprintf("player %q", e.players[0])
	if others := len(e.players) - 1; others > 0 {
		whose += fmt.Sprintf(" and %d more", others)
	}
	return fault.New(e.cause.Code, "%s: %s", whose, e.cause.Detail)
}

// feeder pushes one request's events in order.
type feeder struct {
	service  call.Service
	items    []intake.Item
	to       call.Receiver // nil when nobody waits for the commit
	ended    endings
	inFlight int
	counted  []bool // by index
	// stall measures the time without progress, not the whole request: a large batch may take long on a sound store.
	stall *time.Timer
	// waited is the time spent on pushes that found no room, since one last found some by waiting.
	waited time.Duration
	tally  Tally

	troubled map[string]bool
	partial  partialError
}

// feed skips a player's events after one that ends busy or unavailable, or they would overtake it.
// It goes on with everyone else's, and then returns a *partialError.
func feed(ctx context.Context, service call.Service, items []intake.Item, await bool) (*Tally, error) {
	f := newFeeder(service, items)
	if await {
		f.to = f.ended
	}
	return f.run(ctx)
}

// reports gathers what a request's events moved, by the index of the first event of each commit.
type reports struct {
	endings
	changes [][]byte
}

func (r *reports) Report(slot int, changes []byte) { r.changes[slot] = changes }

// feedForChanges is feed for a caller who wants to know what the events moved.
func feedForChanges(ctx context.Context, service call.Service, items []intake.Item) (*Tally, error) {
	f := newFeeder(service, items)
	heard := &reports{f.ended, make([][]byte, len(items))}
	f.to = heard
	tally, err := f.run(ctx)
	if err == nil {
		tally.Changes, err = client.MergeChanges(heard.changes)
	}
	return tally, err
}

func newFeeder(service call.Service, items []intake.Item) *feeder {
	return &feeder{
		service: service, items: items, counted: make([]bool, len(items)), troubled: map[string]bool{},
		ended: make(endings, min(len(items), feedWindow)), tally: Tally{Rejected: []Rejection{}},
	}
}

func (f *feeder) run(ctx context.Context) (*Tally, error) {
	f.stall = time.NewTimer(answerTimeout)
	defer f.stall.Stop()
	if err := f.pushAll(ctx); err != nil {
		for i := range f.items {
			if !f.counted[i] && f.items[i].Err == nil {
				f.note(f.items[i].Event.Player, fault.From(err))
			}
		}
	}
	if f.partial.cause != nil {
		return nil, &f.partial
	}
	slices.SortFunc(f.tally.Rejected, func(a, b Rejection) int { return cmp.Compare(a.Index, b.Index) })
	return &f.tally, nil
}

// pushAll fails only if the caller has gone, or nothing moves any more.
func (f *feeder) pushAll(ctx context.Context) error {
	for i := range f.items {
		if refusal := f.items[i].Err; refusal != nil {
			f.count(ending{i, call.Refused, refusal})
		} else if err := f.push(ctx, i); err != nil {
			return err
		}
	}
	for f.inFlight > 0 {
		if err := f.await(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (f *feeder) push(ctx context.Context, index int) error {
	// Endings are taken as they come, so that nothing is pushed past an event that has failed.
	for f.inFlight == feedWindow || len(f.ended) > 0 {
		if err := f.await(ctx); err != nil {
			return err
		}
	}
	ev := &f.items[index].Event
	for tries := 0; !f.troubled[ev.Player]; tries++ {
		outcome, refusal := f.service.Push(ev, f.to, index)
		if tries > 0 && outcome == call.Queued {
			f.waited = 0
		}
		switch {
		case outcome == call.Queued && f.to != nil:
			f.inFlight++
			return nil
		case refusal == nil || refusal.Code != fault.Busy || f.waited >= busyPatience:
			f.count(ending{index, outcome, refusal})
			return nil
		case f.inFlight > 0:
			if err := f.await(ctx); err != nil {
				return err
			}
		default:
			began := time.Now()
			time.Sleep(busyPause)
			f.waited += time.Since(began)
			f.stall.Reset(answerTimeout)
		}
	}
	return nil
}

// await counts the next ending.
func (f *feeder) await(ctx context.Context) error {
	select {
	case end := <-f.ended:
		f.inFlight--
		if end.err == nil || !end.err.Code.Retry() {
			f.stall.Reset(answerTimeout)
		}
		f.count(end)
		return nil
	case <-f.stall.C:
		return fault.New(fault.Unavailable, "no event was committed for %v", answerTimeout)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *feeder) count(end ending) {
	f.counted[end.index] = true
	switch end.outcome {
	case call.Applied:
		f.tally.Applied++
	case call.Late:
		f.tally.Applied++
		f.tally.Late++
	case call.Ignored:
		f.tally.Ignored++
	case call.Duplicate:
		f.tally.Duplicate++
	case call.Queued:
		f.tally.Queued++
	case call.Refused:
		if end.err.Code.Retry() {
			f.note(f.items[end.index].Event.Player, end.err)
			return
		}
		f.tally.Rejected = append(f.tally.Rejected, Rejection{end.index, end.err.Code, end.err.Detail})
	}
}

// note records that a player's events must be sent again.
func (f *feeder) note(player string, why *fault.Error) {
	if !f.troubled[player] {
		f.troubled[player] = true
		f.partial.cause, f.partial.players = cmp.Or(f.partial.cause, why), append(f.partial.players, player)
	}
}
