package engine

import "github.com/questd/questd/internal/fault"

// ColdTier brings back players who were moved out of the store.
type ColdTier interface{}

func (w *worker) thaw(j *job) {
	w.fail(j, fault.New(fault.Unavailable, "the player is in the cold tier, which this node cannot reach"), playerPatience)
}
