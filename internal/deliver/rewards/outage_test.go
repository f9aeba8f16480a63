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

// endPause lets the pusher probe at once, and returns how many pauses it has begun.
func (g *game) endPause() (pauses int) {
	gate := &g.pusher.gate
	gate.mu.Lock()
	defer gate.mu.Unlock()
	gate.probeAt = time.Time{}
	return gate.pauses
}

func TestFailingReceiverIsLeftAloneAndThenPaid(t *testing.T) {
	// A receiver with the wrong secret may answer 400 to everything. Each player's body is then searched for a bad grant.
	searches := map[int]int{http.StatusServiceUnavailable: 0, http.StatusBadRequest: 1 + maxMisses + maxStrays}
	for status, requestsPerSearch := range searches {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			eachGame(t, func(t *testing.T, g *game) {
				const players, each = 200, 50
				var answer atomic.Int64
				answer.Store(int64(status))
				g.status = func([]string) int { return int(answer.Load()) }
				g.earnMany(players, each)
				g.newPusher()

				// One delivery at a time, so that the count does not depend on how they overlap.
				deliveries := groups(g.pusher.take(t.Context(), players))
				for _, group := range deliveries {
					g.pusher.deliver(t.Context(), group, time.Now().Add(time.Hour))
				}
				most := int64(len(deliveries) + downAfter*requestsPerSearch)
				if requests := g.requests.Swap(0); requests > most || !g.pusher.gate.down() {
					t.Fatalf("%d requests, want at most %d; down: %v", requests, most, g.pusher.gate.down())
				}

				// From then on only probes go out, of two requests at most. A slow machine may fit in more rounds of them.
				pauses, began := g.endPause(), time.Now()
				g.run()
				g.hurried("another pause", func() bool { return g.endPause() > pauses })
				requests := g.requests.Load()
				rounds := 1 + int64(time.Since(began)/pollEvery)
				if requests > rounds*2*probesAtOnce {
					t.Errorf("%d requests in %d rounds of probes", requests, rounds)
				}

				answer.Store(0)
				g.hurried("all to be paid", func() bool {
					g.endPause()
					return len(g.owed()) == 0
				})
				g.locked(func() {
					if len(g.paid) != players*each {
						t.Errorf("%d grants were paid", len(g.paid))
					}
				})
			})
		})
	}
}

func TestGateIsShutDuringAPause(t *testing.T) {
	var g gate
	for range downAfter {
		if g.shut() {
			t.Fatal("shut before the receiver is down")
		}
		g.failed(false)
	}
	g.probeAt = g.probeAt.Add(time.Hour) // however slow the machine is
	if !g.shut() || g.pauses != 1 {
		t.Errorf("shut: %v, after %d pauses", g.shut(), g.pauses)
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
