package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	unrecordedPoll = time.Second
	maxUnrecorded  = 1 << 18
)

// unrecorded holds the players who were shown a newer catalog than their record names, while the store took no
// writes. The record must catch up, since a task that is removed later is paid by the version that it names.
type unrecorded struct {
	mu      sync.Mutex
	players map[string]struct{}
}

func (u *unrecorded) add(players ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.players == nil {
		u.players = map[string]struct{}{}
	}
	for _, player := range players {
		if len(u.players) < maxUnrecorded {
			u.players[player] = struct{}{}
		}
	}
}

func (u *unrecorded) take(most int) (players []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for player := range u.players {
		if len(players) == most {
			break
		}
		players = append(players, player)
		delete(u.players, player)
	}
	slices.Sort(players)
	return players
}

// recordShown settles some of those players, and reports whether that worked for any.
func (e *Engine) recordShown(ctx context.Context, limiter *rate.Limiter) bool {
	players := e.unrecorded.take(8 * settleChunk)
	missed, _ := e.settle(ctx, players, false, limiter)
	e.unrecorded.add(missed...)
	return len(missed) < len(players)
}
