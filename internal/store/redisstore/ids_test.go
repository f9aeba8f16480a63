package redisstore

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

const dayMs = 24 * 60 * 60 * 1000

func idDigest(n int) store.IDDigest {
	sum := sha256.Sum256([]byte(strconv.Itoa(n)))
	return store.IDDigest(sum[:])
}

// sender gives a player new ids, which are kept for a day.
type sender struct {
	t      testing.TB
	store  *Store
	player string
	nowMs  int64
	sent   int
}

// day spreads a number of ids over a day, in at most 500 commits.
func (s *sender) day(ids int) {
	commits := min(ids, 500)
	for range commits {
		s.nowMs += dayMs / int64(commits)
		s.send(ids / commits)
	}
}

func (s *sender) send(ids int) {
	w := &store.Write{Player: s.player, Fence: store.Unfenced}
	for range ids {
		s.sent++
		w.IDs = append(w.IDs, store.ID{Digest: idDigest(s.sent), UntilMs: s.nowMs + dayMs})
	}
	s.store.Commit(s.t.Context(), rand.Text(), s.nowMs, []*store.Write{w})
	must(s.t, w.Err)
	equal(s.t, "result", w.Result, store.Committed)
}

// bytesPerID includes the key's own memory, and that of the ids that have expired.
func (s *sender) bytesPerID() float64 {
	used, err := s.store.db.MemoryUsage(s.t.Context(), s.store.keys.in(0).ids(s.player), 0).Result()
	must(s.t, err)
	live, err := s.store.IDs(s.t.Context(), s.player, s.nowMs)
	must(s.t, err)
	return float64(used) / float64(len(live))
}

func TestALiveIDCostsAtMost20Bytes(t *testing.T) {
	t.Parallel()
	s := open(t, Options{URL: testenv.Redis(t).URL})
	for _, daily := range []int{20, 50, 100, 130, 200, 1000, 10_000} {
		player := sender{t: t, store: s, player: fmt.Sprint("player-", daily), nowMs: nowMs}
		for day := range 2 { // on the second, ids expire as fast as they come
			player.day(daily)
			cost := player.bytesPerID()
			t.Logf("%d ids a day, day %d: %.1f bytes each", daily, day+1, cost)
			if cost > 20 {
				t.Error("that is too much")
			}
		}
	}
}

func TestABurstOfIDsLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := open(t, Options{URL: testenv.Redis(t).URL})
	player, key := sender{t: t, store: s, player: "p", nowMs: nowMs}, s.keys.in(0).ids("p")
	player.send(2000)
	equal(t, "the pages expire", s.db.TTL(t.Context(), key).Val() > 0, true)
	for range 4 {
		player.day(30)
	}
	equal(t, "the layout", s.db.Type(t.Context(), key).Val(), "string")
	equal(t, "the ledger expires", s.db.TTL(t.Context(), key).Val() > 0, true)
	if cost := player.bytesPerID(); cost > 20 {
		t.Errorf("an id costs %.1f bytes", cost)
	}
}

func TestIDsThatShareAPageAreAllKept(t *testing.T) {
	t.Parallel()
	s := open(t, Options{URL: testenv.Redis(t).URL})
	// More than Lua can unpack fill 256 pages' room, so the next few split their page. Only few may follow, as each
	// is looked for in that page, and a call has 2 s.
	sent := 0
	for _, count := range []int{256*48 - 10, 20, 20} {
		w := &store.Write{Player: "p"}
		for range count {
			sent++
			id := store.ID{Digest: idDigest(sent), UntilMs: nowMs + dayMs}
			clear(id.Digest[:2])
			w.IDs = append(w.IDs, id)
		}
		write(t, s, store.Committed, w)
	}
	live, err := s.IDs(t.Context(), "p", nowMs)
	must(t, err)
	equal(t, "live ids", len(live), sent)
}

// BenchmarkID adds ids one at a time for a player whose old ones expire as fast.
func BenchmarkID(b *testing.B) {
	for _, daily := range []int{100, 10_000, 500_000} {
		b.Run(fmt.Sprint(daily, "_live"), func(b *testing.B) {
			s := open(b, Options{URL: testenv.Redis(b, "--appendonly", "no").URL, Durability: Durability{AllowLoss: true}})
			player := sender{t: b, store: s, player: "p", nowMs: nowMs}
			player.day(daily)
			startCPU := redisCPUSeconds(b, s)
			for b.Loop() {
				player.nowMs += dayMs / int64(daily)
				player.send(1)
			}
			b.ReportMetric((redisCPUSeconds(b, s)-startCPU)*1e9/float64(b.N), "redis-ns/commit")
		})
	}
}
