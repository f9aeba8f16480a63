//go:build soak

package coldsink_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

var population = flag.Int("players", 1_000_000, "players of the TestMemory… tests")

// usedMemory is all that Redis holds for data, once receipts are gone and its tables have been resized.
func (w *world) usedMemory() (bytes int64) {
	db := w.rawRedis()
	for last, steady := int64(0), 0; steady < 3; last = bytes {
		time.Sleep(2 * time.Second)
		info := db.InfoMap(w.t.Context(), "memory")
		must(w.t, info.Err())
		used, _ := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
		clients, _ := strconv.ParseInt(info.Item("Memory", "mem_clients_normal"), 10, 64)
		if bytes, steady = used-clients, steady+1; max(bytes-last, last-bytes) > 64<<10 {
			steady = 0
		}
	}
	return bytes
}

// crowd takes the answers to many events at a time.
type crowd struct {
	room    chan struct{}
	mu      sync.Mutex
	refused []int
}

func (c *crowd) Settled(player int, _ call.Outcome, err *fault.Error) {
	if err != nil {
		c.mu.Lock()
		c.refused = append(c.refused, player)
		c.mu.Unlock()
	}
	<-c.room
}

func denseID(i int) string { return strconv.Itoa(10_000_000 + i) }

func (n *node) sendToAll(players int, attr, id string) {
	left := make([]int, players)
	for i := range left {
		left[i] = i
	}
	for round := 0; len(left) > 0; round++ {
		if round == 10 {
			n.t.Fatalf("%d events are still refused", len(left))
		}
		c := &crowd{room: make(chan struct{}, 2048)}
		for _, i := range left {
			c.room <- struct{}{}
			sent := &event.Event{Player: denseID(i), Attr: attr, ID: id, HasDelta: true, Delta: 25}
			if outcome, err := n.engine.Push(sent, c, i); outcome != call.Queued {
				c.Settled(i, outcome, err)
			}
		}
		for range cap(c.room) {
			c.room <- struct{}{}
		}
		left = c.refused
	}
}

// evict takes a sink's last step alone, which is all that it writes to Redis. The copies would take most of the test's time.
func (n *node) evict(players int) {
	const page = 2000
	archive, err := n.store.PairedWith(n.t.Context())
	must(n.t, err)
	for from := 0; from < players; from += page {
		var reads []*store.Read
		for i := from; i < min(from+page, players); i++ {
			reads = append(reads, &store.Read{Player: denseID(i), Partition: store.PartitionOf(denseID(i), n.partitions)})
		}
		n.store.Load(n.t.Context(), reads)
		var copies []store.Copy
		for _, read := range reads {
			copies = append(copies, store.Copy{Player: read.Player, Rev: read.Rev})
		}
		if _, err := n.store.Evict(n.t.Context(), archive, copies); err != nil {
			n.t.Log("left to the pass:", err)
		}
	}
}

// measured is a node on a Redis of its own, with daily quests of three tasks. Events of a0, a1 and so on
// bring a player to each of the sizes, in quests.
func measured(t *testing.T, mongo *testenv.Server, sizes []int, redisArgs ...string) *node {
	w := servers{testenv.Redis(t, redisArgs...), mongo}.world(t)
	w.partitions = store.DefaultPartitions
	n := w.node()
	var text strings.Builder
	text.WriteString("attributes: {a0: {}, a1: {}, a2: {}, a3: {}}\nquests:\n")
	for quest := 1; quest <= slices.Max(sizes); quest++ {
		attr, _ := slices.BinarySearch(sizes, quest)
		fmt.Fprintf(&text, "  - id: %d\n    reset: day\n    tasks:\n", 1000+quest)
		for task := 1; task <= 3; task++ {
			fmt.Fprintf(&text, "      - {id: %d, complete: {when: {gain: a%d, at_least: %d}}}\n", task, attr, 1000*task)
		}
	}
	n.publish(text.String())
	must(t, n.engine.CatchUp(t.Context()))
	// Redis makes a latency histogram at each command's first use, and caches each script.
	n.send("a0", "first")
	n.sink(0)
	return n
}

// TestMemoryOfPlayers counts all of Redis's memory, for dense numeric ids with five quests under way, hot and then sunk.
func TestMemoryOfPlayers(t *testing.T) {
	const quests = 5
	n := measured(t, testenv.Mongo(t), []int{quests})
	empty, players := n.usedMemory(), float64(*population)
	n.sendToAll(*population, "a0", "")
	equal(t, "hot", n.status().Hot, int64(*population))
	perPlayer := float64(n.usedMemory()-empty) / players
	t.Logf("%d players with %d quests each: %.0f bytes a player, %.0f a player-quest", *population, quests, perPlayer, perPlayer/quests)
	if perPlayer/quests > 200 {
		t.Error("the target is 200 bytes a player-quest")
	}

	n.evict(*population * 99 / 100)
	n.sink(0)
	equal(t, "sunk", n.status().Sunk, int64(*population)+1)
	perSunk := float64(n.usedMemory()-empty) / players
	var bitmaps int64
	db := n.rawRedis()
	for _, key := range n.keys("*:sunk") {
		bitmaps += db.MemoryUsage(t.Context(), key, 0).Val()
	}
	t.Logf("%.2f bytes a sunk player, of which the bitmap takes %.2f", perSunk, float64(bitmaps)/players)
	if *population >= 1_000_000 && perSunk >= 1 { // with fewer, what Redis keeps for itself outweighs them
		t.Error("the target is under 1 byte a sunk player")
	}
}

// TestMemoryByQuestsAndEventIDs gives a fiftieth of the players more and more quests, then event ids. A record is
// longer than 64 bytes, past which Redis by default gives up a hash's compact form.
func TestMemoryByQuestsAndEventIDs(t *testing.T) {
	mongo, sizes, players := testenv.Mongo(t), []int{1, 2, 5, 10}, *population/50
	cases := map[string]func(*testing.T){}
	for _, limit := range []string{"64", "256"} {
		cases["hash-max-listpack-value "+limit] = func(t *testing.T) {
			n := measured(t, mongo, sizes, "--hash-max-listpack-value", limit)
			empty, used := n.usedMemory(), int64(0)
			for attr, quests := range sizes {
				n.sendToAll(players, "a"+strconv.Itoa(attr), "")
				used = n.usedMemory()
				perPlayer := float64(used-empty) / float64(players)
				t.Logf("%d players with %d quests each: %.0f bytes a player, %.0f a player-quest", players, quests, perPlayer, perPlayer/float64(quests))
			}
			sent := 0
			for _, ids := range []int{1, 10} {
				for ; sent < ids; sent++ {
					n.sendToAll(players, "a0", rand.Text())
				}
				t.Logf("with %d live event ids each: %.0f bytes an id", ids, float64(n.usedMemory()-used)/float64(players*ids))
			}
		}
	}
	together(t, cases)
}

// TestMemoryOfHashedIDs measures how often a player who was never sunk costs a query. It fills one partition of 64.
func TestMemoryOfHashedIDs(t *testing.T) {
	w := servers{testenv.Redis(t), testenv.Mongo(t)}.world(t)
	w.partitions = 1
	n, ctx := w.node(), context.Background()
	archive, err := n.store.PairedWith(ctx)
	must(t, err)
	must(t, n.store.BeginBitmap(ctx, 0, archive, "test"))
	marked := 0
	for _, sunk := range []int{*population, 5 * *population, 10 * *population} {
		var players []string
		for ; marked < sunk/store.DefaultPartitions; marked++ {
			players = append(players, rand.Text())
		}
		for page := range slices.Chunk(players, 1000) {
			must(t, n.store.MarkAll(ctx, 0, "test", page))
		}
		const tries = 200_000
		needless := 0
		for range tries / 1000 {
			reads := make([]*store.Read, 1000)
			for i := range reads {
				reads[i] = &store.Read{Player: rand.Text()}
			}
			n.store.Load(ctx, reads)
			for _, read := range reads {
				if err = cmp.Or(err, read.Err); read.Cold {
					needless++
				}
			}
		}
		must(t, err)
		bytes := w.rawRedis().MemoryUsage(ctx, w.keys("*:sunk")[0], 0).Val()
		rate := 100 * float64(needless) / tries
		t.Logf("%d sunk: %.3f%% needless queries, %.1f bytes a sunk player", sunk, rate, float64(bytes)/float64(marked))
		if sunk <= 1_000_000 && rate > 0.05 {
			t.Error("the stated rate is under 0.05%")
		}
	}
}
