//go:build unix

package chaos

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
)

const (
	players   = 2000
	burstSize = 200
	// spread is how long one round's events take to send: about as long as a fault lasts.
	spread = time.Second
)

// load sends events through the Go client, which resends whatever a fault swallows.
type load struct {
	t       *testing.T
	random  *rand.Rand
	clients []*client.Client // one for each node

	sent   int
	hits   [players]int64
	bursts int64
	twice  atomic.Int64 // ids that both nodes answered as applied
}

func newLoad(s *stack, seed uint64) *load {
	l := &load{t: s.t, random: rand.New(rand.NewPCG(seed, 0))}
	for _, node := range s.nodes {
		c, err := client.Dial(s.t.Context(), node.TCP, client.Options{})
		s.must(err)
		s.t.Cleanup(func() { c.Close() })
		l.clients = append(l.clients, c)
	}
	return l
}

// Every other id is not a number, and so shares its bits in the cold tier's bitmap.
func playerID(n int) string { return []string{"", "p-"}[n%2] + strconv.Itoa(n) }

// round sends n events while `during` runs, each tenth to both nodes, and waits until all are answered.
func (l *load) round(n int, during func()) {
	var sender sync.WaitGroup
	defer sender.Wait()
	random := rand.New(rand.NewPCG(l.random.Uint64(), 0))
	sender.Go(func() {
		began := time.Now()
		for i := range n {
			time.Sleep(time.Until(began.Add(spread * time.Duration(i) / time.Duration(n))))
			player, first, applied := random.IntN(players), random.IntN(len(l.clients)), new(atomic.Int64)
			l.sent++
			l.hits[player]++
			ev := client.Event{ID: strconv.Itoa(l.sent), Player: playerID(player), Attr: "hit"}
			for j, c := range l.clients {
				if j != first && l.sent%10 != 0 {
					continue
				}
				l.check(c.Send(l.t.Context(), ev, func(outcome client.Outcome, err error) {
					if l.check(err); outcome == client.Applied && applied.Add(1) > 1 {
						l.twice.Add(1)
					}
				}))
			}
		}
		for _, c := range l.clients {
			l.check(c.Flush(l.t.Context()))
		}
	})
	time.Sleep(spread / 10)
	during()
}

func (l *load) check(err error) {
	if err != nil {
		l.t.Error(err)
	}
}

// burst earns many rewards at once, and so much history.
func (l *load) burst() {
	_, err := l.clients[0].Push(l.t.Context(), client.Event{Player: "whale", Attr: "burst", Delta: new(int64(burstSize))})
	l.check(err)
	l.bursts += burstSize
}
