//go:build unix

package chaos

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/questd/questd/client"
)

const (
	rivalPlayers = 3
	rivalsEach   = 4
	prizeQuest   = 3
)

type move string

const (
	win   move = "win"
	claim move = "claim"
	look  move = "look"
)

// standing is a player's place in the prize quest. A claim answers the run that it paid, or nothing.
type standing struct{ wins, run int64 }

var oneCopy = porcupine.Model{
	Init: func() any { return standing{run: 1} },
	Step: func(state, input, output any) (bool, any) {
		now, seen := state.(standing), output.(standing)
		switch {
		case input == win:
			return true, standing{min(now.wins+1, winsPerPrize), now.run}
		case input == look:
			return seen == now, now
		case now.wins < winsPerPrize:
			return seen == standing{}, now
		default:
			return seen == standing{run: now.run}, standing{run: now.run + 1}
		}
	},
}

// rivals win, claim and look for the same few players through all nodes at once.
type rivals struct {
	over    atomic.Bool
	running sync.WaitGroup
	mu      sync.Mutex
	moves   [rivalPlayers][]porcupine.Operation
	prizes  [rivalPlayers]int64
}

func rivalID(n int) string { return "rival-" + strconv.Itoa(n) }

func startRivals(l *load) *rivals {
	r, began := new(rivals), time.Now()
	for n := range rivalPlayers * rivalsEach {
		player, c, random := n/rivalsEach, l.clients[n%len(l.clients)], rand.New(rand.NewPCG(l.random.Uint64(), 0))
		r.running.Go(func() {
			for !r.over.Load() {
				op := porcupine.Operation{ClientId: n, Input: []move{win, win, claim, look}[random.IntN(4)], Call: int64(time.Since(began))}
				seen, err := l.play(c, rivalID(player), op.Input.(move))
				if l.check(err); err != nil {
					return
				}
				op.Output, op.Return = seen, int64(time.Since(began))
				r.mu.Lock()
				if r.moves[player] = append(r.moves[player], op); op.Input == claim && seen.run > 0 {
					r.prizes[player]++
				}
				r.mu.Unlock()
				time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			}
		})
	}
	l.t.Cleanup(r.stop)
	return r
}

func (r *rivals) stop() {
	r.over.Store(true)
	r.running.Wait()
}

func (l *load) play(c *client.Client, player string, m move) (standing, error) {
	ctx := l.t.Context()
	switch m {
	case win:
		_, err := c.Push(ctx, client.Event{Player: player, Attr: "win"})
		return standing{}, err
	case look:
		quest, err := c.Quest(ctx, player, prizeQuest)
		if err != nil {
			return standing{}, err
		}
		return standing{quest.Tasks[0].Progress, quest.Tasks[0].Run}, nil
	default:
		result, err := c.Claim(ctx, player, prizeQuest, 1)
		if err == nil {
			return standing{run: result.Grants[0].Run}, nil
		}
		if client.CodeOf(err) == client.CodeWrongState {
			err = nil
		}
		return standing{}, err
	}
}
