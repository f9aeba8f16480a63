//go:build unix && soak

package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/test/testenv"
)

const (
	players    = 60
	faultTurns = 3 // each node in each role
	restFor    = 0
)

func TestSentinelFailoversLoseNothing(t *testing.T) {
	for _, cutFor := range []time.Duration{0, time.Second, 5 * time.Second} {
		for range 3 {
			t.Run(fmt.Sprint("cut for ", cutFor), func(t *testing.T) { failover(t, cutFor) })
		}
	}
}

// TestAtomicSlotMigration needs Redis 8.4, which moves a slot without turning its scripts away.
func TestAtomicSlotMigration(t *testing.T) {
	cluster := testenv.RedisCluster(t, 3)
	node, l := serve(t, cluster.URL), newLoad(t)
	l.addBattles(node.TCP)
	l.await(0)
	from, to := cluster.Masters[0].Admin(), cluster.Masters[1].Admin()
	if err := to.Do(t.Context(), "cluster", "migration", "import", 0, 5000).Err(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the slots to move", func() bool { return strings.Contains(to.ClusterNodes(t.Context()).Val(), " 0-5000 ") })
	l.await(0)
	wantExact(t, node, l.stop(), nil)
	if strings.Contains(from.Info(t.Context(), "errorstats").Val(), "TRYAGAIN") {
		t.Error("a script was turned away")
	}
}

// A master that hangs sends no redirect, and closes no connection.
func TestFrozenMasters(t *testing.T) {
	survive := func(t *testing.T, url string, master, replica *testenv.Server) {
		node, l := serve(t, url), newLoad(t)
		l.addBattles(node.TCP)
		l.await(0)
		master.Pause()
		replica.AwaitPromotion()
		l.await(0)
	}
	t.Run("cluster", func(t *testing.T) {
		cluster := testenv.RedisCluster(t, 3)
		master := cluster.Holder("{shared}")
		survive(t, cluster.URL, master, cluster.AddReplica(master))
	})
	t.Run("sentinel", func(t *testing.T) {
		group := testenv.RedisSentinel(t)
		survive(t, group.URL, group.Master, group.Replica)
	})
}
