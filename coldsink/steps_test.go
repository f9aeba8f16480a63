package coldsink_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
)

// steps holds a node up just before a call to the real Redis or MongoDB, while others go on.
type steps struct {
	mu    sync.Mutex
	at    string
	do    func()
	calls map[string]int
}

func (s *steps) before(step string, do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.at, s.do = step, do
}

func (s *steps) reach(step string) {
	s.mu.Lock()
	if s.calls == nil {
		s.calls = map[string]int{}
	}
	s.calls[step]++
	do := func() {}
	if step == s.at {
		s.at, do = "", s.do
	}
	s.mu.Unlock()
	do()
}

func (s *steps) count(step string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[step]
}

func (s *steps) wantReached(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	equal(t, "the step that was not reached", s.at, "")
}

type steppedStore struct {
	*redisstore.Store
	steps *steps
}

func (s steppedStore) Commit(_ context.Context, token string, nowMs int64, writes []*store.Write) {
	s.steps.reach("commit")
	s.Store.Commit(context.Background(), token, nowMs, writes)
}

func (s steppedStore) Snapshots(ctx context.Context, players []string) ([]store.Snapshot, error) {
	s.steps.reach("snapshot")
	return s.Store.Snapshots(ctx, players)
}

func (s steppedStore) Evict(ctx context.Context, archive string, copies []store.Copy) ([]store.Hindrance, error) {
	s.steps.reach("evict")
	return s.Store.Evict(ctx, archive, copies)
}

func (s steppedStore) Claim(ctx context.Context, archive, token string, thawings []*store.Thawing) {
	s.steps.reach("claim")
	s.Store.Claim(ctx, archive, token, thawings)
}

func (s steppedStore) Restore(ctx context.Context, token string, thawings []*store.Thawing) {
	s.steps.reach("restore")
	defer s.steps.reach("restored")
	s.Store.Restore(ctx, token, thawings)
}

func (s steppedStore) EndErasure(ctx context.Context, erasure store.Erasure, wasSunk bool) error {
	s.steps.reach("end erasure")
	return s.Store.EndErasure(ctx, erasure, wasSunk)
}

func (s steppedStore) SealBitmap(ctx context.Context, partition int, archive, rebuild string, sunk int64) error {
	s.steps.reach("seal")
	return s.Store.SealBitmap(ctx, partition, archive, rebuild, sunk)
}

type steppedArchive struct {
	store.Archive
	steps *steps
}

func (a steppedArchive) Put(ctx context.Context, copies []store.Copy) error {
	a.steps.reach("put")
	return a.Archive.Put(ctx, copies)
}

func (a steppedArchive) Get(_ context.Context, archive string, writes int64, players []string) ([]store.Archived, error) {
	a.steps.reach("get")
	return a.Archive.Get(context.Background(), archive, writes, players)
}

func (a steppedArchive) Bury(ctx context.Context, player string, rev int64) error {
	a.steps.reach("bury")
	return a.Archive.Bury(ctx, player, rev)
}

// sinkAll may be called from any goroutine.
func (n *node) sinkAll() {
	if _, err := n.Sink(n.t.Context(), new(time.Duration(0)), "", forever); err != nil {
		n.t.Error(err)
	}
}

// rivals are what another node does to a player who has one wolf, and how many that leaves.
var rivals = map[string]struct {
	act    func(n *node, player string)
	wolves int64
}{
	"plays":           {func(n *node, p string) { n.send("wolf", p) }, 2},
	"plays and sinks": {func(n *node, p string) { n.send("wolf", p); n.sinkAll() }, 2},
	"erases":          {func(n *node, p string) { n.erase(p) }, 0},
	"erases in both":  {func(n *node, p string) { n.eraseInBoth(p) }, 0},
	"erases, starts afresh and sinks": {func(n *node, p string) {
		n.eraseInBoth(p)
		n.pass(time.Second)
		n.send("wolf", p, p, p)
		n.sinkAll()
	}, 3},
}

func (n *node) eraseInBoth(player string) {
	n.erase(player)
	if err := n.Erase(n.t.Context(), player); err != nil {
		n.t.Error(err)
	}
}

// eachRace gives race a fresh player of each kind of id, for each step and rival.
func eachRace(t *testing.T, s servers, steps []string, race func(slow, fast *node, step, player string, rival func(), wolves int64)) {
	cases := map[string]func(*testing.T){}
	for name, rival := range rivals {
		cases[name] = func(t *testing.T) {
			w := s.world(t)
			slow, fast := w.node(), w.node()
			for i, step := range steps {
				for _, player := range []string{strconv.Itoa(i), "at " + step} {
					fast.send("wolf", player)
					race(slow, fast, step, player, func() { rival.act(fast, player) }, rival.wolves)
					slow.steps.wantReached(t)
					fast.eraseInBoth(player)
				}
			}
			equal(t, "problems", fast.problems(), map[string]string{})
		}
	}
	together(t, cases)
}

func aSinkStallsAtEachStep(t *testing.T, s servers) {
	eachRace(t, s, []string{"snapshot", "put", "get", "evict"}, func(slow, fast *node, step, player string, rival func(), wolves int64) {
		slow.steps.before(step, rival)
		slow.sinkAll()
		must(slow.t, slow.Erase(slow.t.Context(), player)) // as the job would, if an erase is unfinished
		if wolves == 0 {
			listed, _, _, err := slow.WalkSunk(slow.t.Context(), store.PartitionOf(player, partitions), "", 10)
			must(slow.t, err)
			equal(slow.t, "documents after an erase before "+step, listed, nil)
		}
		fast.wantWolves(wolves, player)
	})
}

// The rival waits out the stalled thaw's lock.
func aThawStallsAtEachStep(t *testing.T, s servers) {
	cases := map[string]func(*testing.T){}
	for _, step := range []string{"claim", "get", "restore", "restored", "commit"} {
		cases[step] = func(t *testing.T) {
			eachRace(t, s, []string{step}, func(slow, fast *node, step, player string, rival func(), wolves int64) {
				fast.sinkAll()
				fast.wantTier("cold", player)
				done := make(chan struct{})
				slow.steps.before(step, func() { rival(); close(done) })
				slow.send("wolf", player)
				<-done
				fast.wantWolves(wolves+1, player)
			})
		}
	}
	together(t, cases)
}

func anEraseStallsAtEachStep(t *testing.T, s servers) {
	w := s.world(t)
	slow, fast := w.node(), w.node()
	for i, step := range []string{"get", "bury", "end erasure"} {
		for _, player := range []string{strconv.Itoa(i), "at " + step} {
			fast.send("wolf", player)
			fast.sinkAll()
			fast.erase(player)
			slow.steps.before(step, func() {
				must(t, fast.Erase(t.Context(), player))
				w.pass(time.Second)
				fast.send("wolf", player, player)
				fast.sinkAll()
				fast.wantTier("cold", player)
			})
			must(t, slow.Erase(t.Context(), player))
			slow.steps.wantReached(t)
			fast.wantWolves(2, player)
		}
	}
}

// Between one node's read and its commit, another makes the player and sinks them.
func aNewPlayerNeverReplacesASunkOne(t *testing.T, s servers) {
	w := s.world(t)
	unaware := w.node(noMongo)
	unaware.steps.before("commit", func() {
		first := w.node()
		first.send("wolf", "early")
		first.sinkAll()
	})
	if end := unaware.push("early", "wolf", ""); end.err == nil {
		t.Fatal("a node that had not heard of the cold tier made the player again")
	}
	slow, fast := w.node(), w.node()
	fast.wantWolves(1, "early")
	for _, player := range []string{"1", "named"} {
		slow.steps.before("commit", func() { fast.send("wolf", player); fast.sinkAll() })
		slow.send("wolf", player)
		slow.steps.wantReached(t)
		fast.wantWolves(2, player)
	}
}

func sinksRaceEvents(t *testing.T, s servers) {
	players := []string{"1", "2", "3", "4", "a", "b", "c", "d"}
	const rounds = 25
	calm := s.world(t).node()
	w := s.world(t)
	nodes := []*node{w.node(), w.node(), w.node()}

	var sinking sync.WaitGroup
	var over atomic.Bool
	var sunk atomic.Int64
	for _, n := range nodes[:2] {
		sinking.Go(func() {
			for !over.Load() {
				report, err := n.Sink(t.Context(), new(time.Duration(0)), "", forever)
				if sunk.Add(report.Sunk); err != nil {
					t.Error(err)
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	sent := 0
	for ; (sent < rounds || sunk.Load() < 5*int64(len(players))) && !t.Failed(); sent++ {
		var playing sync.WaitGroup
		for _, n := range nodes {
			playing.Go(func() { n.send("wolf", players...) })
			calm.send("wolf", players...)
		}
		playing.Wait()
		time.Sleep(time.Duration(sent%5) * 10 * time.Millisecond)
	}
	over.Store(true)
	sinking.Wait()
	for _, player := range players {
		equal(t, fmt.Sprintf("%q after %d sinks", player, sunk.Load()), nodes[2].stored(player), calm.stored(player))
	}
	status := nodes[0].status()
	equal(t, "hot and sunk", status.Hot+status.Sunk, int64(len(players)))
	nodes[2].wantWolves(int64(sent*len(nodes)), players...)
}
