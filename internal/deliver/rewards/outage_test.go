package rewards

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func (g *game) earnMany(players, each int) {
	for player := range players {
		var ids []string
		for n := range each {
			ids = append(ids, fmt.Sprint(player, "-", n))
		}
		g.earn(fmt.Sprint(player), ids...)
	}
}

// hurried is await with every retry due at once.
func (g *game) hurried(what string, met func() bool) {
	g.t.Helper()
	g.await(what, func() bool {
		for _, owed := range g.owed() {
			if owed.Tries > 0 && owed.DueMs != g.nowMs.Load()+hold.Milliseconds() {
				owed.DueMs = g.nowMs.Load()
				_ = g.store.Reschedule(g.t.Context(), owed) // the next round tries again
			}
		}
		return met()
	})
}

func TestFailingReceiverIsLeftAloneAndThenPaid(t *testing.T) {
	// A receiver with the wrong secret may answer 400 to everything.
	for status, most := range map[int]int64{http.StatusServiceUnavailable: 150, http.StatusBadRequest: 1200} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			eachGame(t, func(t *testing.T, g *game) {
				const players, each = 200, 50
				var answer atomic.Int64
				answer.Store(int64(status))
				g.status = func([]string) int { return int(answer.Load()) }
				g.earnMany(players, each)
				g.start()
				g.hurried("a second pause", func() bool {
					g.pusher.gate.mu.Lock()
					defer g.pusher.gate.mu.Unlock()
					return g.pusher.gate.pauses >= 2
				})
				if requests := g.requests.Load(); requests > most {
					t.Errorf("%d requests, want at most %d", requests, most)
				}
				answer.Store(0)
				g.hurried("all to be paid", func() bool { return len(g.owed()) == 0 })
				g.locked(func() {
					if len(g.paid) != players*each {
						t.Errorf("%d grants were paid", len(g.paid))
					}
				})
			})
		})
	}
}

func TestPoisonHoldsUpNoOtherWhateverItsStatus(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		for _, players := range []int{1, 150} {
			eachGame(t, func(_ *testing.T, g *game) {
				const each = 20
				g.status = func(ids []string) int {
					if slices.Contains(ids, "0-0") {
						return status
					}
					return 0
				}
				g.earnMany(players, each)
				g.start()
				g.hurried("all others to be paid", func() (paid bool) {
					g.locked(func() { paid = len(g.paid) == players*each-1 })
					return paid
				})
			})
		}
	}
}

func TestRetryAfterHoldsThePlayerAndTheNode(t *testing.T) {
	eachGame(t, func(t *testing.T, g *game) {
		g.status = func([]string) int { return http.StatusTooManyRequests }
		g.earn("a", "first", "second")
		g.start()
		g.await("a refusal", func() bool { return g.owed()[0].Tries == 1 })
		wait := time.Duration(g.owed()[0].DueMs-g.nowMs.Load()) * time.Millisecond
		if wait != 10*time.Minute || !g.pusher.gate.shut() || g.requests.Load() != 1 {
			t.Errorf("waits %v after %d requests; shut: %v", wait, g.requests.Load(), g.pusher.gate.shut())
		}
	})
}
