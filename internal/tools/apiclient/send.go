package apiclient

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
)

const (
	batchEvents = 2000
	batchBytes  = 512 << 10
	// batchLinger bounds how long an event from a slow pipe waits for company.
	batchLinger = 200 * time.Millisecond
)

// Totals say what became of the events that the server has answered.
type Totals struct {
	Applied, Ignored, Duplicate, Rejected int
	// Late counts those of Applied that came too late for some quest.
	Late int
	// Undeclared names some of the attributes that were ignored because the catalog lacks them.
	Undeclared []string
}

func (t Totals) String() string {
	applied := fmt.Sprintf("%d applied", t.Applied)
	if t.Late > 0 {
		applied += fmt.Sprintf(" (%d late)", t.Late)
	}
	return fmt.Sprintf("%s, %d ignored, %d duplicate, %d rejected", applied, t.Ignored, t.Duplicate, t.Rejected)
}

type sender struct {
	client   *Client
	patience time.Duration
	rejected func(line int, err *fault.Error)
	totals   Totals

	body  []byte
	lines []int // of the events in body
}

// Send posts items in order, a batch at a time, and tells rejected of each bad one.
// The totals hold with an error too.
func (c *Client) Send(
	ctx context.Context, items iter.Seq[intake.Item], patience time.Duration, rejected func(line int, err *fault.Error),
) (Totals, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read := make(chan intake.Item, batchEvents)
	go func() {
		defer close(read)
		for item := range items {
			select {
			case read <- item:
			case <-ctx.Done():
				return
			}
		}
	}()
	s := &sender{client: c, patience: patience, rejected: rejected}
	err := s.run(ctx, read)
	return s.totals, err
}

func (s *sender) run(ctx context.Context, read <-chan intake.Item) error {
	var linger <-chan time.Time
	for {
		select {
		case item, more := <-read:
			if !more {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				return s.flush(ctx)
			}
			if item.Fatal {
				if err := s.flush(ctx); err != nil {
					return err
				}
				return fmt.Errorf("line %d: %s; nothing from there on was sent", item.Line, item.Err.Detail)
			}
			if item.Err != nil {
				s.reject(item.Line, item.Err)
				continue
			}
			s.add(&item)
			if len(s.lines) == 1 {
				linger = time.After(batchLinger)
			}
			if len(s.lines) < batchEvents && len(s.body) < batchBytes {
				continue
			}
		case <-linger:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
}

func (s *sender) add(item *intake.Item) {
	s.body = append(intake.AppendJSON(s.body, &item.Event), '\n')
	s.lines = append(s.lines, item.Line)
}

func (s *sender) reject(line int, err *fault.Error) {
	s.totals.Rejected++
	s.rejected(line, err)
}

// flush gives the batch a key of its own: its retries count once, and a second run of the file counts again.
func (s *sender) flush(ctx context.Context) error {
	if len(s.lines) == 0 {
		return nil
	}
	var tally httpapi.Tally
	err := s.client.Do(ctx, Request{
		Method: http.MethodPost, Path: "/v1/events", Body: s.body, Patience: s.patience,
		Header: http.Header{"Content-Type": {"application/jsonl"}, "Idempotency-Key": {rand.Text()}},
	}, &tally)
	if err != nil {
		return fmt.Errorf("lines %d to %d are not confirmed, and later ones were not sent: %w",
			s.lines[0], s.lines[len(s.lines)-1], err)
	}
	s.totals.Applied += tally.Applied
	s.totals.Late += tally.Late
	s.totals.Ignored += tally.Ignored
	s.totals.Duplicate += tally.Duplicate
	for _, name := range tally.Undeclared {
		if len(s.totals.Undeclared) < httpapi.MaxUndeclared && !slices.Contains(s.totals.Undeclared, name) {
			s.totals.Undeclared = append(s.totals.Undeclared, name)
		}
	}
	for _, bad := range tally.Rejected {
		s.reject(s.lines[bad.Index], &fault.Error{Code: bad.Code, Detail: bad.Detail})
	}
	// The transport may still read the old body after an answer, so it is not reused.
	s.body, s.lines = nil, s.lines[:0]
	return nil
}
