package profiles

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/store"
)

// Warmed counts the players of a Warm.
type Warmed struct {
	Cached  int `json:"cached" doc:"Profiles that were read from MySQL."`
	Moved   int `json:"moved" doc:"Profiles that were still in the store, and are now in MySQL too."`
	Missing int `json:"missing" doc:"Players without a profile. That is cached as well."`
	Lost    int `json:"lost" doc:"Players whose profile is lost or damaged."`
}

// Add adds another's counts.
func (w *Warmed) Add(o Warmed) {
	*w = Warmed{w.Cached + o.Cached, w.Moved + o.Moved, w.Missing + o.Missing, w.Lost + o.Lost}
}

// Warm gives each player a fresh entry in the cache. It shares the rate limit of other reads, and may be repeated.
func (k *Keeper) Warm(ctx context.Context, players []string) (warmed Warmed, err error) {
	players = slices.Compact(slices.Sorted(slices.Values(players)))
	for part := range slices.Chunk(players, min(batchSize, k.reads.pace.Burst())) {
		if err := k.reads.pace.WaitN(ctx, len(part)); err != nil {
			return warmed, fmt.Errorf("wait for the limit on reads of MySQL: %w", err)
		}
		if err := k.warm(ctx, part, &warmed); err != nil {
			return warmed, err
		}
	}
	return warmed, nil
}

func (k *Keeper) warm(ctx context.Context, players []string, warmed *Warmed) error {
	var (
		saves   []*save
		flights []*flight
	)
	for _, read := range k.load(ctx, players) {
		field := fieldOf(read)
		switch stamp := store.StampOf(field); {
		case read.Err != nil:
			return read.Err
		case field != nil && stamp == 0:
			saves = append(saves, &save{player: read.Player})
		default:
			flights = append(flights, &flight{player: read.Player, stamp: stamp, primary: stamp == 0})
		}
	}
	if err := errors.Join(k.save(ctx, saves), k.fetch(ctx, flights)); err != nil {
		return err
	}
	for _, s := range saves {
		k.conclude(s)
		switch {
		case s.err == nil:
			warmed.Moved++
		case !s.final || errors.Is(s.err, errSunk):
			return s.err
		default:
			warmed.Lost++
		}
	}
	for _, f := range flights {
		switch {
		case errors.Is(f.err, store.ErrProfileLost):
			warmed.Lost++
		case f.err != nil:
			return f.err
		case len(f.profile.JSON) == 0:
			warmed.Missing++
		default:
			warmed.Cached++
		}
	}
	return nil
}
