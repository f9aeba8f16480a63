package httpapi

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/fault"
	"github.com/questd/questd/internal/intake"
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

// feeder pushes one request's events in order.
type feeder struct {
	service  call.Service
	to       call.Receiver // nil when nobody waits for the commit
	ended    endings
	inFlight int
	// stall measures silence, not the whole request: a large batch may take long on a sound store.
	stall *time.Timer
	tally Tally
}

// feed gives up at the first event that ends busy or unavailable, since the caller must send all again.
func feed(ctx context.Context, service call.Service, items []intake.Item, await bool) (*Tally, error) {
	f := &feeder{service: service, stall: time.NewTimer(answerTimeout), tally: Tally{Rejected: []Rejection{}}}
	defer f.stall.Stop()
	if await {
		f.ended = make(endings, min(len(items), feedWindow))
		f.to = f.ended
	}
	for i := range items {
		var err error
		if items[i].Err != nil {
			err = f.count(ending{i, call.Refused, items[i].Err})
		} else {
			err = f.push(ctx, i, &items[i].Event)
		}
		if err != nil {
			return nil, err
		}
	}
	for f.inFlight > 0 {
		if err := f.await(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(f.tally.Rejected, func(a, b Rejection) int { return cmp.Compare(a.Index, b.Index) })
	return &f.tally, nil
}

func (f *feeder) push(ctx context.Context, index int, ev *event.Event) error {
	// Endings are taken as they come, so that nothing is pushed past an event that has failed.
	for f.inFlight == feedWindow || len(f.ended) > 0 {
		if err := f.await(ctx); err != nil {
			return err
		}
	}
	for waited := time.Duration(0); ; {
		outcome, refusal := f.service.Push(ev, f.to, index)
		switch {
		case outcome == call.Queued && f.to != nil:
			f.inFlight++
			return nil
		case refusal == nil || refusal.Code != fault.Busy || waited >= busyPatience:
			return f.count(ending{index, outcome, refusal})
		case f.inFlight > 0:
			if err := f.await(ctx); err != nil {
				return err
			}
		default:
			began := time.Now()
			time.Sleep(busyPause)
			waited += time.Since(began)
		}
	}
}

// await counts the next ending.
func (f *feeder) await(ctx context.Context) error {
	select {
	case end := <-f.ended:
		f.inFlight--
		f.stall.Reset(answerTimeout)
		return f.count(end)
	case <-f.stall.C:
		return fault.New(fault.Unavailable, "no event was committed for %v", answerTimeout)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *feeder) count(end ending) error {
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
			return end.err
		}
		f.tally.Rejected = append(f.tally.Rejected, Rejection{end.index, end.err.Code, end.err.Detail})
	}
	return nil
}
