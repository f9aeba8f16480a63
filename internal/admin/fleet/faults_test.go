//go:build unix

package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// pauseHoldingLock freezes a node between taking a lock and committing, and returns that lock. A node takes one only
// after losing to a rival, so the test holds most locks at each step. The others are frozen meanwhile, so that any
// other holder can only be this node.
func pauseHoldingLock(t *testing.T, db redis.Cmdable, victim *harness.Server, others ...*harness.Server) (lock, holder string) {
	t.Helper()
	const rival = "the test"
	signal := func(sig syscall.Signal, nodes ...*harness.Server) {
		for _, n := range nodes {
			n.Signal(sig)
		}
	}
	var locks []string
	for p := range players {
		locks = append(locks, fmt.Sprintf("qd:{%d}:l:%d", store.PartitionOf(strconv.Itoa(p), store.DefaultPartitions), p))
	}
	signal(syscall.SIGSTOP, victim)
	signal(syscall.SIGSTOP, others...)
	defer signal(syscall.SIGCONT, others...)
	step := 0
	testenv.Eventually(t, "the node to hold a lock", func() bool {
		step++
		pipe := db.Pipeline()
		for i, key := range locks {
			if (i+step)%4 == 0 {
				pipe.Del(t.Context(), key)
			} else {
				pipe.Set(t.Context(), key, rival, time.Second)
			}
		}
		if _, err := pipe.Exec(t.Context()); err != nil {
			t.Fatal(err)
		}
		signal(syscall.SIGCONT, victim)
		time.Sleep(time.Millisecond << (step % 6)) // a busy machine may not run it at all in the shortest
		signal(syscall.SIGSTOP, victim)
		time.Sleep(20 * time.Millisecond) // for what it has sent; too short a wait only picks a worse moment
		return slices.ContainsFunc(locks, func(key string) bool {
			lock, holder = key, db.Get(t.Context(), key).Val()
			return holder != "" && holder != rival
		})
	})
	return lock, holder
}

func TestSameEventsToThreeNodesThatAreKilledAndPaused(t *testing.T) {
	t.Parallel()
	cluster, rewards := testenv.RedisCluster(t, 3), newReceiver(t)
	db := cluster.Admin()
	nodes, l := serveThree(t, cluster.URL, "--reward-url", rewards.URL), newLoad(t)
	for _, n := range nodes {
		l.addBattles(n.TCP)
	}
	l.await(0, 1, 2)
	for turn := range faultTurns {
		a, b, c := turn%3, (turn+1)%3, (turn+2)%3
		nodes[a].Kill()
		l.await(b, c)
		nodes[a] = nodes[a].Restart()
		l.await(a)

		lock, token := pauseHoldingLock(t, db, nodes[b], nodes[a], nodes[c])
		testenv.Eventually(t, "the paused node's lock to expire", func() bool { return db.Get(t.Context(), lock).Val() != token })
		l.await(a, c) // they write the players whom it had loaded
		nodes[c].Kill()
		nodes[b].Signal(syscall.SIGCONT)
		nodes[c] = nodes[c].Restart()
		l.await(a, b, c)
	}
	wantExact(t, nodes[0], l.stop(), rewards)
	if delivered, _, _ := rewards.counts(); delivered == 0 {
		t.Error("no reward was delivered")
	}
	for i, master := range cluster.Masters {
		if len(master.Admin().Keys(t.Context(), "qd:*:p:*").Val()) == 0 {
			t.Errorf("master %d holds no player", i)
		}
	}
}

func TestSlotMigrationAndFailoverOnACluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.RedisCluster(t, 3)
	replicas := map[*testenv.Server]*testenv.Server{}
	for _, master := range cluster.Masters {
		replicas[master] = cluster.AddReplica(master)
	}
	// Each way of sending has its own handling of redirects.
	plain, waiting := serve(t, cluster.URL, "--allow-data-loss"), serve(t, cluster.URL)
	l := newLoad(t)
	l.addBattles(plain.TCP)
	l.addBattles(waiting.TCP)
	l.await(0, 1)

	busy := fmt.Sprintf("{%d}", store.PartitionOf("0", store.DefaultPartitions))
	for _, tag := range []string{busy, "{shared}"} {
		from, to := cluster.Holder(tag), cluster.Masters[0]
		if to == from {
			to = cluster.Masters[1]
		}
		cluster.Migrate(tag, from, to, func() {
			if tag != busy {
				l.await(0, 1) // the catalog's slot is not in the players' way
				return
			}
			admin := from.Admin()
			testenv.Eventually(t, "a script to meet the migration", func() bool {
				return strings.Contains(admin.Info(t.Context(), "errorstats").Val(), "TRYAGAIN")
			})
			plain.Send(`{"player": "1", "attr": "open"}`) // of another partition
		})
		l.await(0, 1)
	}
	rounds := l.stop()
	wantExact(t, plain, rounds, nil)

	// From here on only writes that wait are made, so the failover must lose none.
	plain.Kill()
	c, failing := dial(t, waiting.TCP, client.Options{}), newLoad(t)
	failing.add(func(ctx context.Context, round int) error {
		_, err := c.Push(ctx, everyone("battle", fmt.Sprint("c", round))...)
		return err
	})
	failing.await(0)
	victim := cluster.Masters[0]
	replicas[victim].CutOff()
	time.Sleep(lagFor)
	victim.Kill()
	replicas[victim].AwaitPromotion()
	failing.await(0)
	wantExact(t, waiting, rounds+failing.stop(), nil)
}

// lagFor is time enough for writes that a cut-off replica lacks, and for the node to see that it is gone.
const lagFor = 700 * time.Millisecond

// failover kills a Sentinel's master under load, cutFor after its replica has lost touch, and wants nothing lost.
func failover(t *testing.T, cutFor time.Duration, flags ...string) {
	group := testenv.RedisSentinel(t)
	node, l := serve(t, group.URL, flags...), newLoad(t)
	l.addBattles(node.TCP)
	l.await(0)
	if cutFor > 0 {
		group.Replica.CutOff()
		time.Sleep(cutFor)
	}
	group.Master.Kill()
	group.Replica.AwaitPromotion()
	if len(flags) > 0 { // they ask for a replica even of a new master
		group.Master.Start()
		host, port, _ := strings.Cut(group.Replica.Addr, ":")
		// Sentinel would say so too, but only after some seconds.
		if err := group.Master.Admin().Do(t.Context(), "replicaof", host, port).Err(); err != nil {
			t.Fatal(err)
		}
	}
	l.await(0)
	wantExact(t, node, l.stop(), nil)
}

func TestSentinelFailoverToALaggingReplicaLosesNothing(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"defaults": nil,
		"waitaof":  {"--redis-wait-replicas", "1", "--redis-wait-aof"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			failover(t, lagFor, flags...)
		})
	}
}

// This also shows that the failovers above would lose writes, but for the wait.
func TestAFailoverThatLosesWritesHaltsTheNode(t *testing.T) {
	t.Parallel()
	group := testenv.RedisSentinel(t)
	node := serve(t, group.URL, "--allow-data-loss")
	group.Replica.CutOff()
	node.Send(`{"player": "1", "attr": "battle"}`)
	group.Master.Kill()
	group.Replica.AwaitPromotion()
	testenv.Eventually(t, "the node to find the loss", func() bool {
		return strings.Contains(node.Do(http.MethodGet, "/readyz", "").Body, "questd store accept")
	})
	node.Do(http.MethodGet, "/v1/players/1/quests", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
}

func TestRollingRestartBehindRouters(t *testing.T) {
	t.Parallel()
	url, rewards := testenv.Redis(t).URL, newReceiver(t)
	nodes := serveThree(t, url, "--reward-url", rewards.URL)
	routers := []*harness.Server{harness.Listen(t, "route", "--redis", url), harness.Listen(t, "route", "--redis", url)}

	l := newLoad(t)
	// Over HTTP nothing is retried here: a node's restart must not show at all.
	l.add(func(_ context.Context, round int) error {
		var lines strings.Builder
		for p := range players {
			fmt.Fprintf(&lines, `{"id": "b%d", "player": "%d", "attr": "battle"}`+"\n", round, p)
		}
		reply, err := routers[0].Try(http.MethodPost, "/v1/events", lines.String())
		if err == nil && reply.Status != http.StatusOK {
			err = fmt.Errorf("status %d: %s", reply.Status, reply.Body)
		}
		return err
	})
	ordered := dial(t, routers[1].TCP, client.Options{Ack: client.AckReceived})
	l.add(func(ctx context.Context, round int) error {
		for _, ev := range append(everyone("open", ""), everyone("shut", "")...) {
			if err := ordered.Send(ctx, ev, nil); err != nil {
				return err
			}
		}
		if err := ordered.Flush(ctx); err != nil {
			return err
		}
		// The query goes behind the player's events, though they were only received.
		quest, err := ordered.Quest(ctx, strconv.Itoa(round%players), 4)
		if err == nil && quest.Tasks[0].Run != int64(round)+2 {
			err = fmt.Errorf("run %d, want %d", quest.Tasks[0].Run, round+2)
		}
		return err
	})
	l.add(func(_ context.Context, round int) error {
		reply, err := routers[0].Try(http.MethodGet, harness.Player(strconv.Itoa(round%players))+"/quests", "")
		if err == nil && reply.Status != http.StatusOK && reply.Header.Get("Retry-After") == "" {
			err = fmt.Errorf("status %d: %s", reply.Status, reply.Body)
		}
		time.Sleep(50 * time.Millisecond)
		return err
	})
	l.await(0, 1)
	for i, n := range nodes {
		if result := n.Stop(); result.Status != 0 {
			t.Fatalf("a node ended with status %d", result.Status)
		}
		l.await(0, 1)
		nodes[i] = n.Restart()
		awaitNodes(t, routers[0], 3)
		l.await(0, 1)
	}
	if result := routers[1].Stop(); result.Status != 0 {
		t.Fatalf("a router ended with status %d", result.Status)
	}
	routers[1] = routers[1].Restart()
	l.await(0, 1)

	rounds := l.stop()
	wantExact(t, routers[0], rounds, rewards)
	for p := range players {
		if run := progress(t, ordered, p, 4).Run; run != rounds+1 {
			t.Errorf("player %d is at run %d, want %d: events were lost or out of order", p, run, rounds+1)
		}
	}
}

func TestRouterGetsAroundAKilledAndAFrozenNode(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	nodes, router, l := serveThree(t, url), harness.Listen(t, "route", "--redis", url), newLoad(t)
	var streams []*client.Subscription
	for c, p := dial(t, router.TCP, client.Options{}), 0; p < players; p++ {
		stream, err := c.Subscribe(t.Context(), strconv.Itoa(p))
		if err != nil {
			t.Fatal(err)
		}
		streams = append(streams, stream)
	}
	l.addBattles(router.TCP)
	l.await(0)
	nodes[0].Kill()
	nodes[1].Signal(syscall.SIGSTOP)
	l.await(0)
	nodes[1].Signal(syscall.SIGCONT)
	l.await(0)
	rounds := l.stop()
	wantExact(t, router, rounds, nil)

	// The streams have moved too. Their readers have lagged, so make room before the last change.
	for _, stream := range streams {
		for drained := false; !drained; {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			_, _ = stream.Next(ctx)
			drained = ctx.Err() != nil
			cancel()
		}
	}
	if _, err := dial(t, nodes[2].TCP, client.Options{}).Push(t.Context(), everyone("battle", "last")...); err != nil {
		t.Fatal(err)
	}
	for _, stream := range streams {
		awaitBattles(t, stream, rounds+1)
	}
}
