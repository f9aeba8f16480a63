package bench

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/client"
)

// maxUnanswered is how many events a crowd keeps in flight.
const maxUnanswered = 4096

// A crowd sends events with ids of its own over several connections. Of n connections, the i-th speaks
// for the players i, i+n, i+2n…, so that a player's events keep their order and need no lock.
type crowd []*speaker

// A speaker is one connection. The client's callbacks write the second group of fields, and Flush orders
// that before they are read.
type speaker struct {
	client     *client.Client
	index, of  int
	unanswered chan struct{}
	lastID     int

	refusal   error
	latencies []time.Duration
}

// A stint is one stretch of a crowd's load.
type stint struct {
	rate int // events a second from the whole crowd; 0 means as fast as it can
	// more and fill are told how many events the speaker has sent in this stint. fill gives all but the id.
	more func(s *speaker, sent int) bool
	fill func(s *speaker, sent int, event *client.Event)
}

// gather dials a crowd. Close it even after an error.
func (r *run) gather(ctx context.Context, players int) (crowd, error) {
	var c crowd
	conns := min(r.Conns, players)
	r.result.Conns = conns
	// With more events in flight than players, the server would fold several into each commit and look faster.
	window := max(min(maxUnanswered, players)/conns, 1)
	for i := range conns {
		conn, err := r.dial(ctx)
		if err != nil {
			return c, err
		}
		c = append(c, &speaker{client: conn, index: i, of: conns, unanswered: make(chan struct{}, window)})
	}
	return c, nil
}

func (c crowd) close() {
	for _, s := range c {
		s.client.Close()
	}
}

// share is the speaker's part of so many players or events.
func (s *speaker) share(total int) int { return (total - s.index + s.of - 1) / s.of }

// nth is the number of the speaker's n-th player.
func (s *speaker) nth(n int) int { return s.index + n*s.of }

// forEvents is the `more` of a stint of so many events.
func forEvents(events int) func(*speaker, int) bool {
	return func(s *speaker, sent int) bool { return sent < s.share(events) }
}

// until is the `more` of a stint that ends at a time.
func until(end time.Time) func(*speaker, int) bool {
	return func(_ *speaker, sent int) bool { return sent == 0 || time.Now().Before(end) }
}

// send returns the latency of each event, once all are answered.
func (c crowd) send(ctx context.Context, load stint) ([]time.Duration, error) {
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range c {
		group.Go(func() error { return s.send(ctx, load, began) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var latencies []time.Duration
	for _, s := range c {
		if s.refusal != nil {
			return nil, fmt.Errorf("an event was refused: %w", s.refusal)
		}
		latencies, s.latencies = append(latencies, s.latencies...), nil
	}
	return latencies, nil
}

func (s *speaker) send(ctx context.Context, load stint, began time.Time) error {
	var event client.Event
	for sent := 0; load.more(s, sent); sent++ {
		// With a rate, latency counts from when an event was due, so a stall that holds the sender up shows.
		due := time.Now()
		if load.rate > 0 {
			due = began.Add(time.Duration(s.nth(sent)) * time.Second / time.Duration(load.rate))
			time.Sleep(time.Until(due))
		}
		select {
		case s.unanswered <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		s.lastID++
		event.ID = strconv.Itoa(s.lastID)
		load.fill(s, sent, &event)
		if err := s.client.Send(ctx, event, func(_ client.Outcome, err error) { s.answered(due, err) }); err != nil {
			return err
		}
	}
	return s.client.Flush(ctx)
}

func (s *speaker) answered(due time.Time, refusal error) {
	<-s.unanswered
	s.latencies = append(s.latencies, time.Since(due))
	if s.refusal == nil {
		s.refusal = refusal
	}
}
