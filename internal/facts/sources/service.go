package sources

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/model/def"
)

const (
	maxQueuedReads  = 4096
	maxReadsInBatch = 100
	// So many failures in a row open the breaker; after breakerRest one request tries again.
	breakerFailures = 5
	breakerRest     = 2 * time.Second
)

// read is one caller's question to one service.
type read struct {
	player   string
	attrs    []*def.Attr
	deadline time.Time
	answer   chan map[string]int64 // has room for the one answer
}

type service struct {
	client    *webhook.Client
	breaker   *gobreaker.CircuitBreaker[reply]
	probe     *capture.Downstream
	log       *slog.Logger
	timeout   time.Duration
	queue     chan *read
	closed    <-chan struct{}
	complaint rate.Sometimes
	lastTaken atomic.Pointer[time.Time] // the deadline of the read that left the queue last
}

func newService(
	name string, config Config, closed <-chan struct{}, metrics *capture.Metrics, log *slog.Logger,
) (*service, error) {
	switch {
	case name == "" || name == "local":
		return nil, errors.New("this name stands for the values that questd keeps itself")
	case config.Timeout < 0:
		return nil, errors.New("the timeout is negative")
	case config.Pool < 0 || config.Pool > maxPool:
		return nil, fmt.Errorf("the pool must be from 1 to %d", maxPool)
	}
	s := &service{
		probe: metrics.Downstream("source:" + name), log: log.With("source", name), timeout: config.Timeout,
		queue: make(chan *read, maxQueuedReads), closed: closed, complaint: rate.Sometimes{Interval: 10 * time.Second},
	}
	s.breaker = gobreaker.NewCircuitBreaker[reply](gobreaker.Settings{
		Timeout:     breakerRest,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= breakerFailures },
		OnStateChange: func(_ string, _, to gobreaker.State) {
			if to == gobreaker.StateClosed {
				s.log.Info("the data service answers again")
			}
		},
	})
	s.probe.Queue(func() int64 { return int64(len(s.queue)) }, s.queueAge)
	var err error
	s.client, err = webhook.New(webhook.Options{
		URL: config.URL, Token: config.Token, Timeout: config.Timeout, Pool: config.Pool, Probe: s.probe,
	})
	return s, err
}

// queueAge is a little too high: a channel does not show its head, so it goes by the read before that.
func (s *service) queueAge() time.Duration {
	deadline := s.lastTaken.Load()
	if deadline == nil || len(s.queue) == 0 {
		return 0
	}
	return time.Since(deadline.Add(-s.timeout))
}

func (s *service) submit(r *read) {
	if s.breaker.State() != gobreaker.StateOpen {
		select {
		case s.queue <- r:
			return
		default:
		}
	}
	s.probe.Dropped(1)
	r.answer <- nil
}

func (s *service) await(ctx context.Context, r *read) map[string]int64 {
	select {
	case values := <-r.answer:
		return values
	case <-time.After(time.Until(r.deadline)):
	case <-ctx.Done():
	case <-s.closed:
	}
	// The answer may have come in time, while the caller waited for a slower service.
	select {
	case values := <-r.answer:
		return values
	default:
		return nil
	}
}

func (s *service) work(ctx context.Context) {
	for {
		select {
		case first := <-s.queue:
			if batch := s.gather(first); len(batch) > 0 {
				s.ask(ctx, batch)
			}
		case <-ctx.Done():
			return
		}
	}
}

// gather takes what is waiting and still wanted. It never waits for more.
func (s *service) gather(next *read) (batch []*read) {
	for now := time.Now(); ; {
		s.lastTaken.Store(&next.deadline)
		if now.Before(next.deadline) {
			batch = append(batch, next)
		} else {
			s.probe.Dropped(1)
		}
		if len(batch) == maxReadsInBatch {
			return batch
		}
		select {
		case next = <-s.queue:
		default:
			return batch
		}
	}
}

func (s *service) ask(ctx context.Context, batch []*read) {
	answer, err := s.breaker.Execute(func() (reply, error) { return exchange(ctx, s.client, batch) })
	if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
		s.probe.Dropped(len(batch))
	}
	for _, r := range batch {
		values, flaw := answer.valuesFor(r)
		r.answer <- values
		if err == nil {
			err = flaw
		}
	}
	if err != nil && ctx.Err() == nil {
		s.complaint.Do(func() {
			s.log.Warn("cannot read from the data service; quests that need it are stale", "error", err)
		})
	}
}
