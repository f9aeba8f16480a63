package history

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	leaseBeats = 6
	renewBeats = 2
)

// share keeps the leases of this node's partitions, and gives them up when ctx ends.
// Two nodes on one partition would only do the work twice.
func (h *History) share(ctx context.Context) {
	all := store.AllPartitions(h.info.Partitions)
	for ok := true; ok; ok = span.Sleep(ctx, renewBeats*h.opts.beat) {
		wanted := all
		// Embedded files are not shared out: with all partitions at one node, its file is whole.
		if h.opts.Share != nil && h.spool != nil {
			wanted = h.opts.Share()
		}
		h.complain(ctx, "cannot lease the history outbox", h.lease(ctx, wanted))
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = h.opts.Store.Lease(leaving, h.opts.Node, 0, leaseNames(all)...) // they expire anyway
}

func (h *History) lease(ctx context.Context, wanted []int) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var held []int
	var takeErr, freeErr error
	if len(wanted) > 0 {
		var ours []bool
		ours, takeErr = h.opts.Store.Lease(ctx, h.opts.Node, leaseBeats*h.opts.beat, leaseNames(wanted)...)
		for i := range ours {
			if ours[i] {
				held = append(held, wanted[i])
			}
		}
	}
	before := *h.held.Swap(&held)
	if !slices.Equal(before, held) {
		h.wakeDrainer()
	}
	free := slices.DeleteFunc(slices.Clone(before), func(p int) bool { return slices.Contains(wanted, p) })
	if len(free) > 0 {
		_, freeErr = h.opts.Store.Lease(ctx, h.opts.Node, 0, leaseNames(free)...)
	}
	return errors.Join(takeErr, freeErr)
}

func leaseNames(partitions []int) []string {
	names := make([]string, len(partitions))
	for i, partition := range partitions {
		names[i] = "history/" + strconv.Itoa(partition)
	}
	return names
}
