package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store/switches"
)

// fetchTimeout bounds the reading of a catalog or of remote values for a parked player.
const fetchTimeout = 30 * time.Second

// supply arranges for what a run lacked. What the store has is read on the lane, in a batch;
// for anything slower the player is parked.
func (w *worker) supply(j *job, need *effect.Need, oldVersion int64) (missingSums []string) {
	j.clearWrite()
	switch {
	case need.Whole:
		j.State.whole, j.read.All, j.loaded, j.cached = true, true, false, false
	case need.Old:
		if old := w.opts.Catalogs.Cached(oldVersion); old != nil {
			if j.State.facts.Old = old; old.UsesProfile && !j.profileHere && !j.needsProfile {
				j.loaded = false // only the old catalog reads the profile, so it was not fetched
				return nil
			}
			return w.run(j)
		}
		w.fetch(j, func(ctx context.Context, facts *effect.Facts) (err error) {
			facts.Old, err = w.opts.Catalogs.Version(ctx, oldVersion)
			return err
		})
	case len(need.Values) > 0:
		player, wanted, shadow := j.Player, need.Values, w.modes.values == switches.Shadow
		w.fetch(j, func(ctx context.Context, facts *effect.Facts) error {
			w.fetchValues(ctx, player, wanted, facts, shadow)
			return nil
		})
	case need.SummedMs != 0:
		ms := need.SummedMs
		w.fetch(j, func(ctx context.Context, _ *effect.Facts) error { return w.awaitSums(ctx, ms) })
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

// fetchValues makes one call for all that is wanted or, without the value cache, one for each quest.
func (e *Engine) fetchValues(ctx context.Context, player string, wanted []effect.Remote, facts *effect.Facts, shadow bool) {
	if facts.Values == nil {
		facts.Values = map[effect.Remote]effect.Reading{}
	}
	byQuest := map[uint32][]*def.Attr{}
	for _, remote := range wanted {
		byQuest[remote.Quest] = append(byQuest[remote.Quest], remote.Attr)
	}
	var (
		calls sync.WaitGroup
		mu    sync.Mutex
		first = map[*def.Attr]effect.Reading{}
	)
	for quest, attrs := range byQuest {
		calls.Go(func() {
			var values map[string]int64
			if e.opts.Sources != nil {
				// After a panic the values are absent, as when the service is down.
				_ = rescue.RunFor("remote values", player, func() { values = e.opts.Sources.Values(ctx, player, attrs) })
			}
			mu.Lock()
			defer mu.Unlock()
			for _, attr := range attrs {
				var reading effect.Reading
				reading.N, reading.OK = values[attr.Name]
				facts.Values[effect.Remote{Attr: attr, Quest: quest}] = reading
				if shared, seen := first[attr]; !seen {
					first[attr] = reading
				} else if shadow {
					e.opts.Switches.ValueCache.Compared(reading != shared)
				}
			}
		})
	}
	calls.Wait()
}
