package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/effect"
)

// fetchTimeout bounds the reading of a catalog or of remote values for a parked player.
const fetchTimeout = 30 * time.Second

// supply arranges for what a run lacked. What the store has is read on the lane, in a batch;
// for anything slower the player is parked.
func (w *worker) supply(j *job, need *effect.Need, oldVersion int64) (missingSums []string) {
	j.clearWrite()
	switch {
	case need.Whole:
		j.State.whole, j.read.All, j.loaded = true, true, false
	case need.Old:
		if j.State.facts.Old = w.opts.Catalogs.Cached(oldVersion); j.State.facts.Old != nil {
			return w.run(j)
		}
		w.fetch(j, func(ctx context.Context, facts *effect.Facts) (err error) {
			facts.Old, err = w.opts.Catalogs.Version(ctx, oldVersion)
			return err
		})
	case len(need.Values) > 0:
		player, attrs := j.Player, need.Values
		w.fetch(j, func(ctx context.Context, facts *effect.Facts) error {
			var values map[string]int64
			if w.opts.Sources != nil {
				values = w.opts.Sources.Values(ctx, player, attrs)
			}
			if facts.Values == nil {
				facts.Values = map[string]effect.Reading{}
			}
			for _, attr := range attrs {
				n, ok := values[attr.Name]
				facts.Values[attr.Name] = effect.Reading{N: n, OK: ok}
			}
			return nil
		})
	default:
		return need.Sums
	}
	return nil
}

func (w *worker) fetch(j *job, get func(context.Context, *effect.Facts) error) {
	w.park(j, func(state *turnState) error {
		ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
		defer cancel()
		return get(ctx, &state.facts)
	})
}

// catchUpCatalog parks a player who has run with a newer catalog than this node has.
func (w *worker) catchUpCatalog(j *job, version int64) {
	catalogs := w.opts.Catalogs
	w.fetch(j, func(ctx context.Context, _ *effect.Facts) error {
		if err := catalogs.Refresh(ctx); err != nil {
			return err
		}
		if live := catalogs.Live().Catalog().Version; live < version {
			return fmt.Errorf("the player has run with catalog version %d, but the store's newest is %d", version, live)
		}
		return nil
	})
}

// readSums reads, once for the whole batch, the team sums that some of these jobs lack.
func (w *worker) readSums(jobs []*job, names []string) {
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	names = slices.Compact(names)
	var sums []int64
	var err error
	failed := w.roundTrip(w.probes.read.Observe, func(ctx context.Context) { sums, err = w.opts.Store.Sums(ctx, names) })
	if err != nil {
		for _, j := range jobs {
			if j.loaded {
				failed(j, err)
			}
		}
		return
	}
	for i, name := range names {
		w.sums[name] = sums[i]
	}
}
