package redisstore

import (
	"context"
	"time"
)

// watchEvery is how soon every node knows what one of them has found.
const watchEvery = 250 * time.Millisecond

// Guard ends a node's start: from now on, a setback halts the store.
func (s *Store) Guard(ctx context.Context) error {
	s.guarding.Store(true)
	standing, err := s.Standing(ctx)
	if err == nil {
		s.obey(standing)
	}
	return err
}

// Watch keeps the store's guard up to date until ctx ends. It returns true, sooner, once an operator has
// accepted a setback. The store then stays halted, since all that its user remembers of it may be wrong.
func (s *Store) Watch(ctx context.Context) (accepted bool) {
	for pause(ctx, watchEvery) {
		standing, err := s.Standing(ctx)
		if err != nil {
			continue // an outage reaches callers by itself
		}
		if standing.ClearedMs > s.acceptedMs {
			return true
		}
		s.obey(standing)
	}
	return false
}

func (s *Store) obey(standing Standing) {
	why := standing.Err()
	if why == nil {
		return
	}
	if s.Halted() == nil {
		s.log.Error("this node answers unavailable", "error", why)
	}
	s.halt(why)
}
