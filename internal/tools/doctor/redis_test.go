package doctor_test

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

var safe = []string{"--appendfsync", "always", "--maxmemory", "100mb", "--repl-diskless-sync-delay", "0"}

func connect(t *testing.T, addr string) *redis.Client {
	db := redis.NewClient(&redis.Options{Addr: addr, MaxRetries: -1, DialerRetries: 1})
	t.Cleanup(func() { db.Close() })
	return db
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

func TestOneRedis(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t, safe...)
	db, config := connect(t, server.Addr), node.Config{Redis: server.URL}
	examine(t, config).want("ok redis: there is no store")
	if keys := db.DBSize(t.Context()).Val(); keys != 0 {
		t.Fatalf("%d keys were made", keys)
	}
	_, stop := serve(t, config)
	stop()
	written := func() string {
		return db.InfoMap(t.Context(), "persistence").Item("Persistence", "rdb_changes_since_last_save")
	}
	before := written()
	config.Catalog = harness.File(t, "next.yaml", strings.Replace(game, "9", "8", 1))
	if examine(t, config).want("ok store: .*players: 1,", "ok catalog: .*will publish"); written() != before || before == "" {
		t.Errorf("Redis's count of changes went from %q to %q", before, written())
	}

	for _, c := range []struct{ setting, bad, good, finding string }{
		{"appendfsync", "no", "always", "fail redis .*appendfsync no"},
		{"appendfsync", "everysec", "always", "fail redis .*everysec"},
		{"no-appendfsync-on-rewrite", "yes", "no", "fail redis .*no-appendfsync-on-rewrite"},
		{"maxmemory-policy", "volatile-lru", "noeviction", "fail redis .*volatile-lru"},
		{"maxmemory", "0", "100mb", "warn redis .*maxmemory is not set"},
		{"min-replicas-to-write", "1", "0", "fail redis .*min-replicas-to-write"},
		{"appendonly", "no", "no", "fail redis .*appendonly no"},
	} {
		must(t, db.ConfigSet(t.Context(), c.setting, c.bad).Err())
		examine(t, config).want(c.finding)
		must(t, db.ConfigSet(t.Context(), c.setting, c.good).Err())
	}
	config.RedisWaitReplicas = 1
	examine(t, config).want("fail redis .*--redis-wait-replicas")
	config.RedisWaitAOF = true
	examine(t, config).want("fail redis .*--redis-wait-aof")

	// As on a managed service, which forbids CONFIG.
	must(t, db.Do(t.Context(), "acl", "setuser", "game", "on", ">hunter2", "~*", "+@all", "-config", "-@scripting").Err())
	examine(t, node.Config{Redis: "redis://game:hunter2@" + server.Addr}).want(
		"fail redis .*appendonly no", "fail redis .*no scripts", "fail redis: .*channels")
	examine(t, node.Config{Redis: "redis://game:hunter22@" + server.Addr}).want("fail redis: .*WRONGPASS")
}

func TestEveryMasterOfAClusterIsJudged(t *testing.T) {
	t.Parallel()
	var masters []*redis.Client
	var bus string
	for i := range 2 {
		bus = port(testenv.FreeAddr(t))
		server := testenv.Redis(t, append([]string{"--cluster-enabled", "yes", "--cluster-port", bus}, safe...)...)
		masters = append(masters, connect(t, server.Addr))
		must(t, masters[i].ClusterAddSlotsRange(t.Context(), i*8192, i*8192+8191).Err())
	}
	first, second := masters[0].Options().Addr, masters[1].Options().Addr
	must(t, masters[0].Do(t.Context(), "cluster", "meet", "127.0.0.1", port(second), bus).Err())
	for _, master := range masters {
		testenv.Eventually(t, "the cluster is whole", func() bool { return strings.Contains(master.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	must(t, masters[1].ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	examine(t, node.Config{Redis: "redis+cluster://" + first}).want(
		"ok redis "+first, "fail redis "+second+": .*maxmemory-policy", "warn redis .*no replica", "warn redis .*cluster-require-full-coverage")
	examine(t, node.Config{Redis: "redis://" + first}).want(`fail redis: .*redis\+cluster://`)
}

func TestAReplicaThatASentinelWouldPromoteIsJudged(t *testing.T) {
	t.Parallel()
	master := testenv.Redis(t, safe...)
	replica := testenv.Redis(t, "--replicaof", "127.0.0.1", port(master.Addr), "--appendonly", "no")
	db := connect(t, master.Addr)
	testenv.Eventually(t, "the replica follows", func() bool { return strings.Contains(db.Info(t.Context(), "replication").Val(), "state=online") })

	addr := testenv.FreeAddr(t)
	sentinel := exec.Command(testenv.Program(t, "redis-server"), harness.File(t, "sentinel.conf",
		fmt.Sprintf("bind 127.0.0.1\nport %s\nsentinel monitor game 127.0.0.1 %s 2\n", port(addr), port(master.Addr))), "--sentinel")
	must(t, sentinel.Start())
	t.Cleanup(func() {
		_ = sentinel.Process.Kill()
		_ = sentinel.Wait()
	})
	asker := connect(t, addr)
	testenv.Eventually(t, "the sentinel knows the replica", func() bool {
		replicas, _ := asker.Do(t.Context(), "sentinel", "replicas", "game").Slice()
		return len(replicas) == 1
	})

	config := node.Config{Redis: "redis+sentinel://" + addr + "/game"}
	examine(t, config).want("warn redis "+replica.Addr+": it does not sync", "warn sentinel .*NOQUORUM")
	examine(t, node.Config{Redis: replica.URL}).want("fail redis .*it is a replica")
}
