package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/store"
)

// sharesPerRound bounds the outbox entries that one partition hands over at a time.
const sharesPerRound = 256

// carryShares moves contributions from the team outbox to their sums, and reports whether there were any.
// A sum skips what it has had, so a crash before the trim, or a second node, adds nothing twice.
func (e *Engine) carryShares(ctx context.Context) (bool, error) {
	reading, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	partitions := make([]int, e.info.Partitions)
	for i := range partitions {
		partitions[i] = i
	}
	if e.opts.Share != nil {
		partitions = e.opts.Share()
	}
	entries, err := e.opts.Store.ReadOutbox(reading, store.TeamOutbox, partitions, sharesPerRound)
	for rest := entries; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Partition == rest[0].Partition {
			n++
		}
		if failure := e.carryPartition(ctx, rest[:n]); failure != nil {
			err = failure
		}
		rest = rest[n:]
	}
	return len(entries) > 0, err
}

// carryPartition has a deadline of its own: under one for the round, a slow store would starve the last partitions.
func (e *Engine) carryPartition(ctx context.Context, entries []store.Entry) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	last := entries[len(entries)-1]
	var shares []store.Share
	for _, entry := range entries {
		var lines []effect.Share
		for line := range bytes.Lines(entry.Lines) {
			var share effect.Share
			if err := json.Unmarshal(line, &share); err != nil {
				return fmt.Errorf("team outbox entry %d of partition %d: %w", entry.Seq, entry.Partition, err)
			}
			lines = append(lines, share)
		}
		for _, share := range foldShares(lines) {
			shares = append(shares, store.Share{Sum: share.Sum, Seq: entry.Seq, Amount: share.Amount, Keep: share.Keep})
		}
	}
	if err := e.opts.Store.AddShares(ctx, last.Partition, shares); err != nil {
		return err
	}
	return e.opts.Store.TrimOutbox(ctx, store.TeamOutbox, last.Partition, last.Seq)
}

// foldShares adds up the shares of each sum.
func foldShares(shares []effect.Share) (folded []effect.Share) {
	if len(shares) < 2 {
		return shares
	}
	places := map[string]int{}
	for _, share := range shares {
		if i, known := places[share.Sum]; known {
			folded[i].Amount += min(share.Amount, math.MaxInt64-folded[i].Amount)
		} else {
			places[share.Sum], folded = len(folded), append(folded, share)
		}
	}
	return folded
}
