package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store/switches"
)

// This file gets what a run lacked. Anything slower than the store is fetched off the lane, while the player
// is parked, so that the lane's other players do not wait for it.

const fetchTimeout = 30 * time.Second

var (
	errFetchTooSlow = fault.New(fault.Unavailable, "what the player's quests need did not arrive in time")
	errNoColdTier   = fault.New(fault.Unavailable, "the player may be in the cold tier, and this node has no --mongo")
)

// park has the job wait for a fetch, and refuses those of its callers who have waited too long.
func (j *job) park(timeout time.Duration, fetch func(context.Context, *turnState) error) {
	if j.batch.engine.uptime()-j.Items[0].arrived > callerPatience && j.State.tries > 0 {
		j.fail(errFetchTooSlow, contention)
	}
	j.State.tries++
	j.leaveLane(timeout, fetch)
}

// leaveLane takes the job out of the batch, calls fetch off the lane, and then has the turn served again.
// The job is reused meanwhile, so fetch must not refer to it.
func (j *job) leaveLane(timeout time.Duration, fetch func(context.Context, *turnState) error) {
	yield, state, player := j.batch.engine.opts.Yield, &j.State, j.Player
	j.stage = done
	j.Wait = func() {
		if yield != nil {
			yield(player)
			defer yield(player)
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		state.waitErr = fault.From(rescue.Try("a parked player", func() error { return fetch(ctx, state) }))
	}
}

// supply arranges for another run that has what this one lacked.
// oldVersion is the catalog that the player last ran with.
func (j *job) supply(need *effect.Need, oldVersion int64) {
	e := j.batch.engine
	j.clearWrite()
	switch {
	case need.Whole:
		j.State.usesAll = true // so that the profile is fetched
		j.record.Idle(j.batch.epoch).ClearAll()
	case need.Old:
		j.supplyOldCatalog(oldVersion)
	case len(need.Values) > 0:
		player, wanted := j.Player, need.Values
		compare := j.batch.modes.values == switches.Shadow
		j.park(fetchTimeout, func(ctx context.Context, state *turnState) error {
			fetchValues(ctx, &e.opts, player, wanted, &state.facts, compare)
			return nil
		})
	case need.SummedMs != 0:
		ms := need.SummedMs
		j.park(fetchTimeout, func(ctx context.Context, _ *turnState) error {
			return e.teams.Await(ctx, ms, callerPatience)
		})
	default:
		j.batch.missingSums = append(j.batch.missingSums, need.Sums...)
	}
}

// supplyOldCatalog leaves the job to run again at once, if that version is in memory.
func (j *job) supplyOldCatalog(version int64) {
	catalogs := j.batch.engine.opts.Catalogs
	j.State.facts.Old = catalogs.Cached(version)
	if j.State.facts.Old != nil {
		return
	}
	j.park(fetchTimeout, func(ctx context.Context, state *turnState) (err error) {
		state.facts.Old, err = catalogs.Version(ctx, version)
		return err
	})
}

// awaitCatalog parks a player who has run with a newer catalog than this node has.
func (j *job) awaitCatalog(version int64) {
	catalogs := j.batch.engine.opts.Catalogs
	j.park(fetchTimeout, func(ctx context.Context, _ *turnState) error {
		if err := catalogs.Refresh(ctx); err != nil {
			return err
		}
		live := catalogs.Live().Catalog().Version
		if live < version {
			return fmt.Errorf("the player has run with catalog version %d, but the store's newest is %d", version, live)
		}
		return nil
	})
}

// thaw parks a player who may be in the cold tier, until they are back in the store.
func (j *job) thaw() {
	cold, player := j.batch.engine.opts.Cold, j.Player
	if cold == nil {
		j.fail(errNoColdTier, playerTrouble)
		return
	}
	if j.inputs[0].erases() {
		return // it needs no record, so it also works for a player who cannot be thawed
	}
	active := j.byPlayer
	j.park(fetchTimeout, func(ctx context.Context, _ *turnState) error {
		return cold.Thaw(context.WithoutCancel(ctx), player, active) // the tier has deadlines of its own
	})
}

// fetchValues asks the data services: once for all that is wanted or, with the value_cache switch off, once for
// each quest. With compare, it counts whether the quests got different values.
func fetchValues(
	ctx context.Context, opts *Options, player string, wanted []effect.Remote, facts *effect.Facts, compare bool,
) {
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
			if opts.Sources != nil {
				// After a panic the values are absent, as when the service is down.
				_ = rescue.RunFor("remote values", player, func() { values = opts.Sources.Values(ctx, player, attrs) })
			}
			mu.Lock()
			defer mu.Unlock()
			for _, attr := range attrs {
				var reading effect.Reading
				reading.N, reading.OK = values[attr.Name]
				facts.Values[effect.Remote{Attr: attr, Quest: quest}] = reading
				shared, seen := first[attr]
				if !seen {
					first[attr] = reading
				} else if compare {
					opts.Switches.ValueCache.Compared(reading != shared)
				}
			}
		})
	}
	calls.Wait()
}
