package notices

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	// catchUpAfter is time enough for the other nodes to hear of a stream, and to end the commits that they had begun.
	catchUpAfter = time.Second
	// revisionSlack allows for a revision being the time at which its input arrived, on another node's clock.
	revisionSlack = 5 * time.Second
	catchUpEvery  = 250 * time.Millisecond
	catchUpBatch  = 512
)

// blindSpot is a span in which another node may have changed a player and not said so.
type blindSpot struct{ since, checkAt time.Time }

func (d blindSpot) widen(since time.Time) blindSpot {
	if d.since.IsZero() {
		return blindSpot{since, time.Now().Add(catchUpAfter)}
	}
	if since.Before(d.since) {
		d.since = since
	}
	return d
}

// catchUp mends what the relay can lose. A stream's player whose revision is from such a span gets a
// notice of everything. The cost falls on the streams, and none on the commits of those who have none.
type catchUp struct {
	mu       sync.Mutex
	players  map[string]blindSpot
	everyone blindSpot
}

func (c *catchUp) add(player string, since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.players) < MaxSubscriptions {
		c.players[player] = c.players[player].widen(since)
	}
}

func (c *catchUp) addAll(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.everyone = c.everyone.widen(since)
}

// due takes out the blind spots whose time has come.
func (c *catchUp) due() (players map[string]time.Time, everyone time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, players := time.Now(), map[string]time.Time{}
	maps.DeleteFunc(c.players, func(player string, d blindSpot) bool {
		if now.Before(d.checkAt) {
			return false
		}
		players[player] = d.since
		return true
	})
	if now.After(c.everyone.checkAt) {
		everyone, c.everyone = c.everyone.since, blindSpot{}
	}
	return players, everyone
}

func (r *relay) runCatchUp(ctx context.Context) {
	for span.Sleep(ctx, catchUpEvery) {
		players, everyone := r.catchUp.due()
		if !everyone.IsZero() {
			for player := range r.hub.subscribers.players() {
				if since, known := players[player]; !known || everyone.Before(since) {
					players[player] = everyone
				}
			}
		}
		maps.DeleteFunc(players, func(player string, _ time.Time) bool { return !r.hub.Online(player) })
		for batch := range slices.Chunk(slices.Collect(maps.Keys(players)), catchUpBatch) {
			r.check(ctx, batch, players)
		}
	}
}

func (r *relay) check(ctx context.Context, players []string, since map[string]time.Time) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	reads := make([]*store.Read, len(players))
	for i, player := range players {
		reads[i] = &store.Read{Player: player, Partition: store.PartitionOf(player, r.Store.Info().Partitions)}
	}
	r.Store.Load(ctx, reads)
	for _, read := range reads {
		changed := read.Rev >= since[read.Player].Add(-revisionSlack).UnixMilli()
		if read.Err != nil || changed && !r.hub.toStreams.addWhole(read.Player) {
			r.catchUp.add(read.Player, since[read.Player])
		}
	}
}
