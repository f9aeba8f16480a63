package redisstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	// watchEvery is how soon a node knows of a changed setting, or of what another node has found.
	watchEvery = 250 * time.Millisecond
	// failoverDoubt outlasts the moment in which a master that was replaced still answers, with less than its successor.
	failoverDoubt = 3 * time.Second
)

// Guard ends a node's start: from now on, a setback halts the store.
func (s *Store) Guard(ctx context.Context) error {
	s.guarding.Store(true)
	standing, err := s.Standing(ctx)
	if err == nil {
		s.halt(standing.Reasons...)
	}
	return err
}

// Watch follows Redis's settings and contents until ctx ends. It returns true, sooner, once an operator has
// accepted a setback. The store then stays halted, since all that its user remembers of it may be wrong.
func (s *Store) Watch(ctx context.Context) (accepted bool) {
	var assessing sync.WaitGroup
	defer assessing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	assessing.Go(func() {
		for span.Sleep(ctx, watchEvery) {
			_ = s.direct.eachMaster(ctx, func(master *redis.Client) error { // an outage reaches callers by itself
				_, err := s.assessMaster(ctx, master)
				return err
			})
		}
	})
	w := watch{Store: s, renewed: time.Now()}
	for span.Sleep(ctx, watchEvery) {
		if w.look(ctx) {
			s.halt("an operator has accepted that, and this node is starting afresh")
			return true
		}
	}
	return false
}

type watch struct {
	*Store
	suspectedSince time.Time // since when something has been missing
	renewed        time.Time
}

func (w *watch) look(ctx context.Context) (accepted bool) {
	standing, standingErr := w.Standing(ctx)
	loss, lossErr := w.findLoss(ctx)
	halting := w.halted.Load()
	troubled := loss != "" || halting != nil
	if standing.ClearedMs > w.acceptedMs || standing.AcceptedMs > w.acceptedMs && troubled {
		return true
	}
	w.halt(standing.Reasons...)
	if loss != "" {
		w.suspect(ctx, loss)
	} else if lossErr == nil {
		w.suspectedSince = time.Time{}
		w.suspected.Store(nil)
	}
	if !troubled && lossErr == nil {
		w.acceptedMs = max(w.acceptedMs, standing.AcceptedMs)
	}
	if halting != nil && standingErr == nil && len(standing.Reasons) == 0 {
		// The record itself has been lost since, and the nodes that start now must know.
		_, _ = w.WentBack(ctx, store.Setback{ID: w.witnesses.owner, Reason: halting.Reasons[0]}) // or at the next look
	}
	if time.Since(w.renewed) > time.Hour && w.expireWitnesses(ctx, witnessSpan) == nil {
		w.renewed = time.Now()
	}
	return false
}

// findLoss returns the reason to think that the store went back, if there is one.
func (w *watch) findLoss(ctx context.Context) (reason string, err error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	pipe := w.direct.db.Pipeline()
	description := pipe.Get(ctx, w.keys.info())
	err = w.witnesses.verify(ctx, pipe)
	var found store.Info
	switch {
	case errors.Is(description.Err(), redis.Nil):
		return "Redis no longer holds it, and may have been emptied", nil
	case json.Unmarshal([]byte(description.Val()), &found) == nil && found.ID != w.info.ID:
		return "Redis holds another store than when this node started", nil
	case errors.Is(err, errMissing):
		return reasonMissing, nil
	}
	return "", cmp.Or(err, description.Err())
}

// foundMissing stops this node without waiting for the next look, so that it takes no event that it would drop.
func (s *Store) foundMissing() error {
	if s.guarding.Load() {
		s.suspected.Store(&Standing{Reasons: []string{reasonMissing}})
	}
	return errMissing
}

// masterScript writes nothing, but only a master runs it.
var masterScript = newScript("#!lua flags=allow-oom\nreturn 1")

// suspect stops this node at once, and the fleet when it is sure that it has not asked a former master.
func (w *watch) suspect(ctx context.Context, reason string) {
	w.suspected.Store(&Standing{Reasons: []string{reason}})
	if w.suspectedSince.IsZero() {
		w.suspectedSince = time.Now()
	}
	if w.failsOver && time.Since(w.suspectedSince) < failoverDoubt || w.halted.Load() != nil {
		return
	}
	if w.direct.runOne(ctx, masterScript, []any{w.keys.info()}).Err() == nil {
		w.halt(reason)
		_, _ = w.WentBack(ctx, store.Setback{ID: w.witnesses.owner, Reason: reason}) // or at the next look
	}
}
