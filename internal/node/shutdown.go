package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/span"
)

const defaultDrainTimeout = 30 * time.Second

// Shutdown turns unready, stops taking input, finishes and answers what is queued, and closes the store.
// It gives up when ctx ends or the drain timeout has passed. An error means that queued events may be lost.
func (n *Node) Shutdown(ctx context.Context) error {
	n.stopOnce.Do(func() {
		n.draining.Store(true)
		n.log.Info("draining")
		span.Sleep(ctx, max(n.config.DrainDelay, announceLeaving(ctx, n.roster)))
		n.stopErr = n.stop(ctx)
		if n.stopErr == nil {
			n.log.Info("stopped")
		}
	})
	return n.stopErr
}

// stop also undoes a start that failed halfway, so any part may be missing.
func (n *Node) stop(ctx context.Context) error {
	timeout := cmp.Or(n.config.DrainTimeout, defaultDrainTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// A slow caller gets only half of the time: the rest is for the events that were promised a place.
	intake, cancelIntake := context.WithTimeout(ctx, timeout/2)
	defer cancelIntake()
	if n.consumer != nil {
		n.consumer.Stop(intake)
	}
	n.stopIntake(intake)

	if n.engine != nil {
		if err := n.engine.Close(ctx); err != nil {
			return errors.Join(fmt.Errorf("finish the queued work: %w", err), n.close())
		}
	}
	return n.close()
}

// stopIntake waits for the answers owed. A caller that is cut off was promised nothing, and sends again.
func (n *Node) stopIntake(ctx context.Context) {
	var ports sync.WaitGroup
	if n.tcp != nil {
		ports.Go(func() {
			if err := n.tcp.Shutdown(ctx); err != nil {
				n.log.Warn("TCP connections were cut off", "error", err)
			}
		})
	}
	switch {
	case n.http != nil:
		if err := n.http.Shutdown(ctx); err != nil {
			n.log.Warn("HTTP requests were cut off", "error", errors.Join(err, n.http.Close()))
		}
	case n.listener != nil:
		_ = n.listener.Close() // it never served
	}
	ports.Wait()
}
