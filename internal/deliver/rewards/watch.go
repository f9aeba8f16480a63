package rewards

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	watchEvery = 2 * time.Second
	maxWatched = 1024 // more than this is an outage, in which a new grant would fare no better
)

// watchlist holds the players whom this node put into a long backoff. The store lets their new
// grants wait behind the refused one, so the node looks for them.
type watchlist struct {
	mu      sync.Mutex
	players map[string]watched
}

type watched struct {
	owed   store.Owed
	newest string // the id of the last grant that was left pending
}

func (w *watchlist) update(v *visit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.players, v.Player)
	if v.wait <= watchEvery || !suspect(v.Owed) || len(w.players) >= maxWatched ||
		webhook.AnswerIn(v.refusal).RetryAfter > 0 {
		return
	}
	for _, grant := range slices.Backward(v.Pending) {
		if !slices.Contains(v.Accepted, grant.ID) {
			w.players[v.Player] = watched{owed: v.Owed, newest: grant.ID}
			return
		}
	}
}

// waiting forgets the players whose backoff is over, and returns the others.
func (w *watchlist) waiting(nowMs int64) []watched {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.players, func(_ string, player watched) bool { return player.owed.DueMs <= nowMs })
	return slices.Collect(maps.Values(w.players))
}

func (w *watchlist) forget(player string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.players, player)
}

func (p *Pusher) watch(ctx context.Context) {
	for span.Sleep(ctx, watchEvery) {
		for _, player := range p.stuck.waiting(p.now().UnixMilli()) {
			if p.hurry(ctx, player) != nil {
				break // Run reports a store that is down
			}
		}
	}
}

// hurry ends the backoff of a player who has earned something new.
func (p *Pusher) hurry(ctx context.Context, player watched) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	pending, err := p.queue.Pending(ctx, player.owed.Player)
	if err != nil || len(pending) > 0 && pending[len(pending)-1].ID == player.newest {
		return err
	}
	p.stuck.forget(player.owed.Player)
	defer p.Wake()
	player.owed.DueMs = p.now().UnixMilli()
	return p.queue.Reschedule(ctx, player.owed)
}
