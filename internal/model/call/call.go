// Package call holds what passes between the front ends (TCP, HTTP, scenarios) and the engine.
package call

import (
	"context"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// Outcome is what became of a pushed event.
type Outcome uint8

// The outcomes. Refused comes with its cause.
const (
	Refused Outcome = iota
	Queued
	Ignored
	Applied
	Duplicate
	Late // applied, but some quest would have counted it only if it had come sooner
)

// Receiver hears, once, how a queued event ended. It is called on a lane and must not block.
type Receiver interface {
	Settled(slot int, outcome Outcome, err *fault.Error)
}

// Reporter is a Receiver that also hears what its events moved. It must be a pointer: a player's events that
// follow each other and have the same Reporter may share a report.
type Reporter interface {
	Receiver
	// Report takes a client.PlayerChanges in JSON, under the slot of its first event and before that is settled.
	Report(slot int, changes []byte)
}

// Service is what a front end drives. Neither method blocks.
type Service interface {
	// Push checks, filters and queues an event. It keeps no reference to ev or its strings.
	// After Queued, and only then, `to` hears the end under `slot`, perhaps before Push returns.
	// With a nil `to` nobody waits, so the event is held through an outage instead of being refused.
	Push(ev *event.Event, to Receiver, slot int) (Outcome, *fault.Error)
	// Submit queues a request and takes it over. done is called once, perhaps at once, and must not block.
	Submit(req *Request, done func(Answer))
}

// Answer is a request's JSON body, or its refusal.
type Answer struct {
	Body []byte
	Err  *fault.Error
	// A lobby also has a tag, which stands for all that it shows, and the time at which it was made.
	Tag   string
	NowMs int64
}

// Result returns the body, or the refusal as an error.
func (a Answer) Result() ([]byte, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	return a.Body, nil
}

// Do submits a request and waits for its body. Its error is a *fault.Error.
func Do(ctx context.Context, service Service, req *Request) ([]byte, error) {
	return Await(ctx, service, req).Result()
}

// Await submits a request and waits for its answer.
func Await(ctx context.Context, service Service, req *Request) Answer {
	answered := make(chan Answer, 1)
	service.Submit(req, func(a Answer) { answered <- a })
	select {
	case a := <-answered:
		return a
	case <-ctx.Done():
		return Answer{Err: fault.New(fault.Unavailable, "no answer in time: %v", context.Cause(ctx))}
	}
}
