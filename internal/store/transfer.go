package store

import (
	"context"
	"time"
)

// Sum is a team's sum, whole.
type Sum struct {
	Name  string
	Total int64
	Keep  time.Duration // from now; 0 means for ever
	Marks map[int]int64 // the last Seq that it has had from each partition
}

// Movable is a store whose content can be exported and imported.
type Movable interface {
	Store
	// EachSum visits every sum at least once, one at a time.
	EachSum(ctx context.Context, visit func(Sum) error) error
	// Inherit stores Info.Inheriting(from). Running nodes do not notice.
	Inherit(ctx context.Context, from Info) error
	PostOutbox(ctx context.Context, outbox Outbox, partition int, lines []byte) (int64, error)
}
