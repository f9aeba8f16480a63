// Package census counts how many players are in each state of each quest. It reads the store when it is
// asked, away from the lanes, so it adds nothing to a write.
package census

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/store"
)

const (
	// A count reads at most maxSample players, and fewer where players times tasks would pass maxWork.
	maxSample = 5_000
	minSample = 200
	maxWork   = 2_000_000
	// leastSample is for a catalog so full of quests that must be run for every player that minSample passes maxWork.
	leastSample = 20
	// maxNames bounds the ids that are listed to draw a sample from.
	maxNames = 200_000
	walkPage = 1_000

	// A count is kept for restFactor times as long as it took, so that asking often costs at most 5% of a core.
	restFactor = 20
	minKeep    = time.Second
)

// QuestStats is where the players of the store stand in the live catalog. Sunk players are not counted.
type QuestStats struct {
	Time       time.Time    `json:"time" doc:"When it was counted."`
	Catalog    int64        `json:"catalog" doc:"The catalog's version."`
	Players    int64        `json:"players" doc:"In the store, without those who have been sunk."`
	Sampled    int64        `json:"sampled" doc:"How many of them were counted."`
	Unreadable int64        `json:"unreadable" doc:"Players who were drawn, but whose records or profiles cannot be read."`
	Estimate   bool         `json:"estimate" doc:"The counts are scaled up from a sample."`
	Quests     []QuestCount `json:"quests" doc:"In file order."`
}

// QuestCount is the players in each state of one quest. A paused one is counted as if it were live.
type QuestCount struct {
	ID      uint32           `json:"id"`
	Started int64            `json:"started" doc:"Players with progress in the current period."`
	States  map[string]int64 `json:"states" doc:"hidden, locked, active, done and expired."`
	Tasks   []TaskCount      `json:"tasks"`
}

// TaskCount is the players in each state of one task, of those who see the quest and were dealt the task.
type TaskCount struct {
	ID     uint32           `json:"id"`
	States map[string]int64 `json:"states" doc:"All seven states."`
}

// Store is what a Census needs of the store.
type Store interface {
	store.Walker
	Info() store.Info
	Load(ctx context.Context, reads []*store.Read)
	Sums(ctx context.Context, names []string) ([]int64, error)
	Backlog(ctx context.Context, nowMs int64) (store.Backlog, error)
}

// Census counts on demand, and keeps its last count for a while.
type Census struct {
	store    Store
	catalogs *registry.Registry
	profiles Profiles

	turn  chan struct{} // one count at a time; it guards the rest
	last  *QuestStats
	until time.Time
}

// New reads nothing yet. profiles is nil where they are all in the store.
func New(s Store, catalogs *registry.Registry, profiles Profiles) *Census {
	return &Census{store: s, catalogs: catalogs, profiles: profiles, turn: make(chan struct{}, 1)}
}

// Quests returns a recent count, which the caller must not change.
func (c *Census) Quests(ctx context.Context) (*QuestStats, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	start, catalog := time.Now(), c.catalogs.Live().Catalog()
	now := c.catalogs.Now()
	if c.last != nil && c.last.Catalog == catalog.Version && now.Before(c.until) {
		return c.last, nil
	}
	stats, err := c.count(ctx, catalog, sampleSize(catalog), now)
	if err != nil {
		return nil, err
	}
	c.last, c.until = stats, c.catalogs.Now().Add(max(restFactor*time.Since(start), minKeep))
	return stats, nil
}

func sampleSize(catalog *def.Catalog) int {
	tasks := 1
	for _, q := range catalog.Quests {
		tasks += len(q.Tasks)
	}
	alwaysRun := 1
	for q := range alwaysIndividual(catalog) {
		alwaysRun += len(q.Tasks)
	}
	return min(max(maxWork/tasks, minSample), max(maxWork/alwaysRun, leastSample), maxSample)
}

func (c *Census) count(ctx context.Context, catalog *def.Catalog, limit int, now time.Time) (*QuestStats, error) {
	players, everyone, err := c.draw(ctx, limit)
	if err != nil {
		return nil, err
	}
	t := newTally(c, catalog, now.UnixMilli())
	if err := t.addAll(ctx, players); err != nil {
		return nil, err
	}
	stats := &QuestStats{
		Time: now.UTC(), Catalog: catalog.Version, Players: t.counted + t.unreadable,
		Sampled: t.counted, Unreadable: t.unreadable, Estimate: !everyone,
	}
	scale := 1.0
	if stats.Estimate {
		backlog, err := c.store.Backlog(ctx, now.UnixMilli())
		if err != nil {
			return nil, err
		}
		stats.Players, scale = backlog.Players, float64(backlog.Players)/float64(max(stats.Players, 1))
	}
	stats.Quests = t.result(scale)
	return stats, nil
}

// draw picks up to limit players. It lists whole partitions, which a hash fills, because the
// start of a listing may be in the order of ids, and so hold only the oldest players.
func (c *Census) draw(ctx context.Context, limit int) (players []string, everyone bool, err error) {
	listed := map[string]struct{}{}
	for _, partition := range rand.Perm(c.store.Info().Partitions) {
		if len(listed) > limit {
			break
		}
		for cursor := ""; len(listed) < maxNames; {
			if players, cursor, err = c.store.Walk(ctx, partition, cursor, walkPage); err != nil {
				return nil, false, err
			}
			for _, player := range players {
				listed[player] = struct{}{}
			}
			if cursor == "" {
				break
			}
		}
	}
	players = slices.Collect(maps.Keys(listed))
	rand.Shuffle(len(players), func(i, j int) { players[i], players[j] = players[j], players[i] })
	return players[:min(len(players), limit)], len(players) <= limit, nil
}
