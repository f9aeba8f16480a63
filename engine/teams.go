package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

const (
	// sharesPerRound bounds the outbox entries that one partition hands over at a time.
	sharesPerRound = 256
	// carriers is how many partitions are carried at once. A busy store makes every call wait behind the lanes'
	// commits, so one partition after another falls ever further behind.
	carriers = 64
)

var errSumsBehind = fault.New(fault.Unavailable, "a team's sum is not complete yet; send it again")

// teams is how far an engine has come in carrying contributions from the team outbox to their sums.
type teams struct {
	// summedMs says that the sums hold every contribution that any node committed before this time.
	summedMs atomic.Int64
	// round admits one round at a time. Unlike a mutex it can be given up on.
	round chan struct{}
	// sweptAt is the uptime at which the last round over all partitions began.
	sweptAt time.Duration
	// added tells that a commit has added to the outbox.
	added chan struct{}
}

// carryShares is one round of background work, and reports whether it found any. Once in a while it goes beyond
// this node's share, since only a round over all partitions moves summedMs on.
func (e *Engine) carryShares(ctx context.Context) (carried bool, err error) {
	err = e.inRound(ctx, func() (err error) {
		if e.opts.Share == nil || e.uptime()-e.teams.sweptAt >= teamPoll {
			carried, err = e.sweepShares(ctx)
		} else {
			carried, _, err = e.carry(ctx, e.opts.Share())
		}
		return err
	})
	return carried, err
}

// awaitSums returns once summedMs has reached the given time. It does the work itself, and all who wait share it.
func (e *Engine) awaitSums(ctx context.Context, ms int64) error {
	waiting, cancel := context.WithTimeout(ctx, callerPatience)
	defer cancel()
	for {
		err := e.inRound(waiting, func() (err error) {
			if e.teams.summedMs.Load() < ms {
				_, err = e.sweepShares(ctx)
			}
			return err
		})
		if e.teams.summedMs.Load() >= ms {
			return nil
		}
		// The time may still be ahead, if another node's clock gave it.
		if !idleFor(waiting, roundGap, nil) {
			return errSumsBehind
		}
		if err != nil {
			return err
		}
	}
}

func (e *Engine) inRound(ctx context.Context, do func() error) error {
	select {
	case e.teams.round <- struct{}{}:
		defer func() { <-e.teams.round }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// sweepShares carries all partitions. If that leaves nothing behind, the sums hold all that was committed
// before it began, whichever node carried it: an entry leaves the outbox only once its sums have it.
func (e *Engine) sweepShares(ctx context.Context) (carried bool, err error) {
	partitions := make([]int, e.info.Partitions)
	for i := range partitions {
		partitions[i] = i
	}
	startMs := e.nowMs()
	e.teams.sweptAt = e.uptime()
	carried, more, err := e.carry(ctx, partitions)
	if err == nil && !more {
		e.teams.summedMs.Store(max(e.teams.summedMs.Load(), startMs))
	}
	return carried, err
}

// carry moves a page of each partition's contributions to their sums, and reports whether a page was full.
// A sum skips what it has had, so a crash before the trim, or a second node, adds nothing twice.
func (e *Engine) carry(ctx context.Context, partitions []int) (carried, more bool, err error) {
	reading, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	entries, err := e.opts.Store.ReadOutbox(reading, store.TeamOutbox, partitions, sharesPerRound)
	var carrying errgroup.Group
	carrying.SetLimit(carriers)
	for rest := entries; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Partition == rest[0].Partition {
			n++
		}
		page := rest[:n]
		carrying.Go(func() error {
			return rescue.Try("team contributions", func() error { return e.carryPartition(ctx, page) })
		})
		more = more || n == sharesPerRound
		rest = rest[n:]
	}
	return len(entries) > 0, more, cmp.Or(carrying.Wait(), err)
}

// carryPartition has a deadline of its own: under one for the round, a slow store would starve the last partitions.
func (e *Engine) carryPartition(ctx context.Context, entries []store.Entry) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	last := entries[len(entries)-1]
	var shares []store.Share
	for _, entry := range entries {
		for _, share := range foldShares(e.sharesOf(entry)) {
			shares = append(shares, store.Share{Sum: share.Sum, Seq: entry.Seq, Amount: share.Amount, Keep: share.Keep})
		}
	}
	if err := e.opts.Store.AddShares(ctx, last.Partition, shares); err != nil {
		return err
	}
	return e.opts.Store.TrimOutbox(ctx, store.TeamOutbox, last.Partition, last.Seq)
}

// sharesOf skips a damaged line, which would otherwise keep every team's period from ever closing.
func (e *Engine) sharesOf(entry store.Entry) (shares []effect.Share) {
	for line := range bytes.Lines(entry.Lines) {
		var share effect.Share
		if err := json.Unmarshal(line, &share); err != nil {
			e.probes.corrupt.Inc()
			e.opts.Log.Error("a contribution to a team cannot be decoded, and is left out",
				"partition", entry.Partition, "entry", entry.Seq, "line", string(line), "cause", err)
			continue
		}
		shares = append(shares, share)
	}
	return shares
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
