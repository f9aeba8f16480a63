package timers

import (
	"context"
	"slices"
	"sync"
)

const maxBehind = 1 << 18

// NoteBehind notes a player who was shown a newer catalog than their record names, while the store took no writes.
// The record must catch up, since a task that is removed later is paid by the version that the record names.
func (s *Scheduler) NoteBehind(player string) { s.behind.add(player) }

// SettleBehind settles some of the players given to NoteBehind.
func (s *Scheduler) SettleBehind(ctx context.Context) (bool, error) {
	players := s.behind.take(maxQueued)
	missed, _ := s.settle(ctx, players, false)
	s.behind.add(missed...)
	return len(missed) < len(players), nil
}

type playerSet struct {
	mu      sync.Mutex
	players map[string]struct{}
}

func (p *playerSet) add(players ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, player := range players {
		if len(p.players) < maxBehind {
			p.players[player] = struct{}{}
		}
	}
}

func (p *playerSet) take(most int) (players []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for player := range p.players {
		if len(players) == most {
			break
		}
		players = append(players, player)
		delete(p.players, player)
	}
	slices.Sort(players)
	return players
}
