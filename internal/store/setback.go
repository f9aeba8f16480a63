package store

import "context"

// Setback is a finding that something which a store had confirmed is gone.
type Setback struct {
	// ID names this one loss, and is the same on every node that finds it. A later loss needs another.
	ID string
	// Reason is shown to anyone who asks, so it holds no address.
	Reason string
}

// Setbacks is a store that a fleet shares, and that can be marked as gone back.
type Setbacks interface {
	// WentBack makes every node answer unavailable until `questd store accept`, after which each starts afresh.
	// If an operator has accepted this setback already, it changes nothing and reports true:
	// the caller then takes what it found for the truth. It may be called while a node starts.
	WentBack(ctx context.Context, setback Setback) (accepted bool, err error)
}
