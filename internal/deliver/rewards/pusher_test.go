package rewards

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// game is a receiver and its pushers, on a clock that only the test moves.
// It refuses a body with a grant named bad…, and hangs on one named hang….
type game struct {
	t      *testing.T
	store  store.Store
	url    string
	nowMs  atomic.Int64
	seq    atomic.Int64
	during func()                 // called while a POST is being answered
	status func(ids []string) int // if not 0, the answer
	pusher *Pusher

	requests atomic.Int64

	mu             sync.Mutex
	paid           map[string]int
	posts, hanging int
}

func eachGame(t *testing.T, test func(*testing.T, *game)) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		g := &game{t: t, store: s, paid: map[string]int{}, during: func() {}}
		g.status = func([]string) int { return 0 }
		g.nowMs.Store(time.Now().UnixMilli())
		server := httptest.NewServer(g)
		t.Cleanup(server.Close)
		g.url = server.URL
		test(t, g)
	})
}

func (g *game) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct{ Grants []client.Grant }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || len(body.Grants) == 0 {
		g.t.Errorf("a body with no grants: %v", err)
	}
	g.during()
	g.requests.Add(1)
	var ids []string
	for _, grant := range body.Grants {
		ids = append(ids, grant.ID)
	}
	if status := g.status(ids); status != 0 {
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "600")
		}
		w.WriteHeader(status)
		return
	}
	for _, grant := range body.Grants {
		if strings.HasPrefix(grant.ID, "bad") {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		if strings.HasPrefix(grant.ID, "hang") {
			g.locked(func() { g.hanging++ })
			<-r.Context().Done()
			g.locked(func() { g.hanging-- })
			return
		}
	}
	g.locked(func() {
		g.posts++
		for _, grant := range body.Grants {
			g.paid[grant.ID]++
		}
	})
}

func (g *game) locked(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
}

func (g *game) start() (stop func()) {
	g.newPusher()
	return g.run()
}

func (g *game) newPusher() {
	pusher, err := New(Options{
		Kind: Grants, Queue: g.store, Partitions: g.store.Info().Partitions, URL: g.url,
		Metrics: capture.New(), Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return time.UnixMilli(g.nowMs.Load()) },
	})
	if err != nil {
		g.t.Fatal(err)
	}
	g.pusher = pusher
}

func (g *game) run() (stop func()) {
	pusher := g.pusher
	ctx, cancel := context.WithCancel(g.t.Context())
	var running sync.WaitGroup
	running.Go(func() { pusher.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	g.t.Cleanup(stop)
	return stop
}

func (g *game) earn(player string, ids ...string) {
	partition, token := store.PartitionOf(player, g.store.Info().Partitions), rand.Text()
	lock := &store.Lock{Player: player, Partition: partition}
	g.store.Lock(g.t.Context(), token, []*store.Lock{lock})
	write := &store.Write{Player: player, Partition: partition, OldRev: lock.Rev, Rev: lock.Rev + 1, ActiveMs: 1, MaxPending: 10_000}
	for _, id := range ids {
		write.Grants = append(write.Grants, store.Grant{ID: id, Seq: g.seq.Add(1), JSON: fmt.Appendf(nil, `{"id":%q}`, id)})
	}
	if g.store.Commit(g.t.Context(), token, g.nowMs.Load(), []*store.Write{write}); write.Result != store.Committed {
		g.t.Error(write.Result, write.Err)
	}
}

func (g *game) owed() (all []store.Owed) {
	for cursor := ""; ; {
		page, next, err := g.store.ListOwed(g.t.Context(), cursor, 1000)
		if err != nil {
			g.t.Fatal(err)
		}
		if all, cursor = append(all, page...), next; cursor == "" {
			return all
		}
	}
}

func (g *game) await(what string, met func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatal("gave up waiting for", what)
		}
		g.pusher.Wake()
	}
}

func (g *game) awaitPaid(id string) {
	g.t.Helper()
	g.await(id, func() (paid bool) { g.locked(func() { paid = g.paid[id] > 0 }); return paid })
}

func TestTwoNodesPayABacklogOnceAndInBatches(t *testing.T) {
	eachGame(t, func(t *testing.T, g *game) {
		const players, hoard = 300, 600
		for n := range players {
			g.earn(fmt.Sprint(n), fmt.Sprint("g", n))
		}
		var ids []string
		for n := range hoard {
			ids = append(ids, fmt.Sprint("many", n))
		}
		g.earn("hoarder", ids...)
		g.start()
		g.start()
		g.await("all to be paid", func() bool { return len(g.owed()) == 0 })
		g.locked(func() {
			for id, times := range g.paid {
				if times != 1 {
					t.Errorf("%s was sent %d times", id, times)
				}
			}
			if len(g.paid) != players+hoard || g.posts > players*2/3 {
				t.Errorf("%d grants in %d posts", len(g.paid), g.posts)
			}
		})
	})
}

func TestRefusedGrantBacksOffAndHoldsUpNoOther(t *testing.T) {
	eachGame(t, func(t *testing.T, g *game) {
		g.earn("a", "bad", "sibling")
		g.earn("b", "neighbour")
		g.start()
		g.awaitPaid("neighbour")
		for tries := 1; ; tries++ {
			g.await("a refusal", func() bool { owed := g.owed(); return len(owed) == 1 && owed[0].Tries == tries })
			owed := g.owed() // a list is no snapshot, so the last one may have read the time before the refusal
			wait := time.Duration(owed[0].DueMs-g.nowMs.Load()) * time.Millisecond
			if want := min(time.Second<<(tries-1), 10*time.Minute); wait != want || !strings.Contains(owed[0].Refusal, "422") {
				t.Fatalf("after %d tries: waits %v, want %v; %q", tries, wait, want, owed[0].Refusal)
			}
			if tries == 12 {
				break
			}
			g.nowMs.Store(owed[0].DueMs)
		}
		g.awaitPaid("sibling")
		g.earn("a", "earned in the backoff")
		g.awaitPaid("earned in the backoff")
		g.await("only the refused grant to be left", func() bool {
			pending, err := g.store.Pending(t.Context(), "a")
			return err == nil && len(pending) == 1 && pending[0].ID == "bad"
		})
	})
}

func TestGrantEarnedDuringADeliveryFollowsAtOnce(t *testing.T) {
	eachGame(t, func(_ *testing.T, g *game) {
		g.during = sync.OnceFunc(func() { g.earn("a", "second") })
		g.earn("a", "first")
		g.start()
		g.awaitPaid("second")
	})
}

func TestHangingPlayersStarveNobodyAndAreHandedBack(t *testing.T) {
	eachGame(t, func(t *testing.T, g *game) {
		const hangs = briskDeliveries
		stop := g.start()
		for n := range hangs {
			g.earn(fmt.Sprint(n), fmt.Sprint("hang", n))
		}
		g.await("every place to hang", func() (full bool) { g.locked(func() { full = g.hanging == hangs }); return full })
		g.earn("fine", "good")
		g.awaitPaid("good")
		stop()
		for _, owed := range g.owed() {
			if owed.Tries != 0 || owed.DueMs > g.nowMs.Load() {
				t.Fatalf("a delivery timed out first, or was not handed back: %+v", owed)
			}
		}
	})
}

func TestOnlyPlayersAboveSuspicionShareAPost(t *testing.T) {
	owed := make([]store.Owed, 1024)
	owed[0] = store.Owed{Player: "refused", Tries: 2, Refusal: "answered 500"}
	owed[1] = store.Owed{Player: "outage", Tries: 9, Refusal: "cannot connect: connection refused"}
	got := groups(owed)
	if last := got[len(got)-1]; len(got) != 34 || got[32][0].Player != "outage" || len(last) != 1 || last[0].Player != "refused" {
		t.Errorf("%d groups, the last %+v", len(got), last)
	}
	if got := groups(owed[2:66]); len(got) != 64 {
		t.Errorf("64 players went in %d posts, although each had a place", len(got))
	}
}
