package history

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/questd/questd/internal/jsonout"
	"github.com/questd/questd/internal/store"
)

const (
	leaseBeats = 6
	renewBeats = 2
	rosterDoc  = "history/drainers"
)

// roster says until when, in Unix milliseconds, each drainer counts as alive. It only spreads the work:
// whatever it holds, the leases keep two nodes off one partition, and it is written anew within seconds.
type roster struct {
	Format int              `json:"format"`
	Until  map[string]int64 `json:"until"`
}

// share keeps the leases of this node's share of the partitions, and gives them up when ctx ends.
func (h *History) share(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, renewBeats*h.opts.beat) {
		able := !slices.ContainsFunc(h.shards, func(s *shard) bool { return stranded(s.trouble()) })
		h.complain(ctx, "cannot lease the history outbox", h.lease(ctx, able))
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = h.lease(leaving, false) // they expire anyway
}

func (h *History) lease(ctx context.Context, able bool) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Embedded files are not shared out: with all partitions at one node, its file is whole.
	place, nodes := 0, 1
	if h.spool != nil {
		// With no roster, as when Redis is full, take whatever is free.
		if names, err := h.enlist(ctx, able); err == nil && able {
			place, nodes = slices.Index(names, h.opts.Node), len(names)
		}
	}
	var wanted, held []int
	var take, free []string
	for partition := range h.info.Partitions {
		if able && partition%nodes == place {
			wanted, take = append(wanted, partition), append(take, leaseName(partition))
		}
	}
	before := *h.held.Load()
	for _, partition := range before {
		if !able || partition%nodes != place {
			free = append(free, leaseName(partition))
		}
	}
	var takeErr, freeErr error
	if len(take) > 0 {
		var ours []bool
		ours, takeErr = h.opts.Store.Lease(ctx, h.opts.Node, leaseBeats*h.opts.beat, take...)
		if takeErr != nil && errors.Is(ctx.Err(), context.Canceled) {
			h.held.Store(&wanted) // the node is stopping, and must free whatever the call took
			return takeErr
		}
		for i := range ours {
			if ours[i] {
				held = append(held, wanted[i])
			}
		}
	}
	if h.held.Store(&held); !slices.Equal(before, held) {
		h.nudge()
	}
	if len(free) > 0 {
		_, freeErr = h.opts.Store.Lease(ctx, h.opts.Node, 0, free...)
	}
	return errors.Join(takeErr, freeErr)
}

func leaseName(partition int) string { return "history/" + strconv.Itoa(partition) }

// enlist puts this node on the roster or takes it off, and returns the names on it, sorted.
func (h *History) enlist(ctx context.Context, able bool) ([]string, error) {
	for {
		docs, err := h.opts.Store.GetDocs(ctx, rosterDoc)
		if err != nil {
			return nil, err
		}
		var r roster
		if json.Unmarshal(docs[0].Data, &r) != nil || r.Until == nil {
			r = roster{Format: 1, Until: map[string]int64{}}
		}
		nowMs, spanMs := time.Now().UnixMilli(), (leaseBeats * h.opts.beat).Milliseconds()
		maps.DeleteFunc(r.Until, func(node string, untilMs int64) bool { return untilMs < nowMs || node == h.opts.Node })
		if able {
			r.Until[h.opts.Node] = nowMs + spanMs
		}
		docs[0].Data = jsonout.Must(r)
		if _, err := h.opts.Store.PutDoc(ctx, docs[0]); !errors.Is(err, store.ErrConflict) {
			return slices.Sorted(maps.Keys(r.Until)), err
		}
	}
}
