// Package teams carries players' contributions from the store's team outbox, where commits put them, to their
// teams' sums. It knows up to what time the sums are complete, which a team quest needs to close a period.
package teams

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/model/capped"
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
	// Poll is how often all partitions are carried, and not only this node's.
	Poll = time.Second

	storeTimeout = 30 * time.Second
	retryGap     = 10 * time.Millisecond
)

var errSumsBehind = fault.New(fault.Unavailable, "a team's sum is not complete yet; send it again")

// Store holds the outbox and the sums.
type Store interface {
	ReadOutbox(ctx context.Context, outbox store.Outbox, partitions []int, perPartition int) ([]store.Entry, error)
	TrimOutbox(ctx context.Context, outbox store.Outbox, throughSeq map[int]int64) error
	AddShares(ctx context.Context, partition int, shares []store.Share) error
}

// Options configure a Carrier.
type Options struct {
	Store      Store
	Partitions int
	Share      func() []int // the partitions that are this node's; nil means all
	Now        func() time.Time
	Log        *slog.Logger
	Damaged    prometheus.Counter
}

// A Carrier works in rounds, one at a time. Any number of nodes may carry the same partition.
type Carrier struct {
	Options
	summedMs atomic.Int64
	round    chan struct{} // a mutex that can be given up on
	sweptAt  time.Time     // when the last round over all partitions began
	woken    chan struct{}
}

// New starts nothing: the caller runs the rounds.
func New(opts Options) *Carrier {
	return &Carrier{Options: opts, round: make(chan struct{}, 1), woken: make(chan struct{}, 1), sweptAt: time.Now()}
}

// SummedMs says that the sums hold every contribution that any node committed before this time.
func (c *Carrier) SummedMs() int64 { return c.summedMs.Load() }

// Wake says that a commit has added to the outbox. It does not block.
func (c *Carrier) Wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

// Woken is ready after a Wake.
func (c *Carrier) Woken() <-chan struct{} { return c.woken }

// Carry is one round, and reports whether it found work. Once in a while it goes beyond this node's partitions,
// since only a round over all of them moves SummedMs on.
func (c *Carrier) Carry(ctx context.Context) (bool, error) {
	return c.inRound(ctx, func() (bool, error) {
		if c.Share == nil || time.Since(c.sweptAt) >= Poll {
			return c.sweep(ctx)
		}
		carried, _, err := c.carry(ctx, c.Share())
		return carried, err
	})
}

// CarryAll is one round over all partitions.
func (c *Carrier) CarryAll(ctx context.Context) (bool, error) {
	return c.inRound(ctx, func() (bool, error) { return c.sweep(ctx) })
}

// Await returns once SummedMs has reached ms. It does the work itself, and all who wait share it.
func (c *Carrier) Await(ctx context.Context, ms int64, patience time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		_, err := c.inRound(waiting, func() (bool, error) {
			if c.SummedMs() >= ms {
				return false, nil
			}
			return c.sweep(ctx)
		})
		if c.SummedMs() >= ms {
			return nil
		}
		// ms may still be in the future, if another node's clock gave it.
		select {
		case <-waiting.Done():
			return errSumsBehind
		case <-time.After(retryGap):
		}
		if err != nil {
			return err
		}
	}
}

func (c *Carrier) inRound(ctx context.Context, do func() (bool, error)) (bool, error) {
	select {
	case c.round <- struct{}{}:
		defer func() { <-c.round }()
		return do()
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// sweep carries all partitions. If that leaves nothing behind, the sums hold all that was committed
// before it began, whichever node carried it: an entry leaves the outbox only once its sums have it.
func (c *Carrier) sweep(ctx context.Context) (carried bool, err error) {
	partitions := make([]int, c.Partitions)
	for i := range partitions {
		partitions[i] = i
	}
	startMs := c.Now().UnixMilli()
	c.sweptAt = time.Now()
	carried, more, err := c.carry(ctx, partitions)
	if err == nil && !more {
		c.summedMs.Store(max(c.summedMs.Load(), startMs))
	}
	return carried, err
}

// carry moves a page of each partition's contributions to their sums, and reports whether a page was full.
// A sum skips what it has had, so a crash before the trim, or a second node, adds nothing twice.
func (c *Carrier) carry(ctx context.Context, partitions []int) (carried, more bool, err error) {
	reading, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	entries, err := c.Store.ReadOutbox(reading, store.TeamOutbox, partitions, sharesPerRound)
	var carrying errgroup.Group
	carrying.SetLimit(carriers)
	for rest := entries; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Partition == rest[0].Partition {
			n++
		}
		page := rest[:n]
		carrying.Go(func() error {
			return rescue.Try("team contributions", func() error { return c.carryPartition(ctx, page) })
		})
		more = more || n == sharesPerRound
		rest = rest[n:]
	}
	return len(entries) > 0, more, cmp.Or(carrying.Wait(), err)
}

// carryPartition has a deadline of its own: under one for the round, a slow store would starve the last partitions.
func (c *Carrier) carryPartition(ctx context.Context, entries []store.Entry) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	last := entries[len(entries)-1]
	var shares []store.Share
	for _, entry := range entries {
		for _, share := range Fold(c.sharesOf(entry)) {
			shares = append(shares, store.Share{
				Sum: share.Sum, Seq: entry.Seq, Amount: share.Amount, Keep: share.Keep,
			})
		}
	}
	if err := c.Store.AddShares(ctx, last.Partition, shares); err != nil {
		return err
	}
	return c.Store.TrimOutbox(ctx, store.TeamOutbox, map[int]int64{last.Partition: last.Seq})
}

// sharesOf skips a damaged line, which would otherwise keep every team's period from ever closing.
func (c *Carrier) sharesOf(entry store.Entry) (shares []effect.Share) {
	for line := range bytes.Lines(entry.Lines) {
		var share effect.Share
		if err := json.Unmarshal(line, &share); err != nil {
			c.Damaged.Inc()
			c.Log.Error("a contribution to a team cannot be decoded, and is left out",
				"partition", entry.Partition, "entry", entry.Seq, "line", string(line), "cause", err)
			continue
		}
		shares = append(shares, share)
	}
	return shares
}

// Fold adds up the shares of each sum.
func Fold(shares []effect.Share) (folded []effect.Share) {
	if len(shares) < 2 {
		return shares
	}
	places := map[string]int{}
	for _, share := range shares {
		if i, ok := places[share.Sum]; ok {
			folded[i].Amount = capped.Add(folded[i].Amount, share.Amount)
		} else {
			places[share.Sum] = len(folded)
			folded = append(folded, share)
		}
	}
	return folded
}
