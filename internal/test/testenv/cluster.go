package testenv

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

const clusterSlots = 16384

// Admin returns a client of one Redis server, which closes when the test ends.
func (s *Server) Admin() *redis.Client {
	admin := redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2, DisableIdentity: true, ReadTimeout: patience})
	s.t.Cleanup(func() { _ = admin.Close() })
	return admin
}

func (s *Server) do(args ...any) *redis.Cmd {
	s.t.Helper()
	admin := redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2, DisableIdentity: true, ReadTimeout: patience})
	defer admin.Close()
	reply := admin.Do(context.Background(), args...)
	if reply.Err() != nil {
		s.t.Fatalf("%v: %v", args, reply.Err())
	}
	return reply
}

func (s *Server) says(want string, args ...any) bool {
	s.t.Helper()
	text, _ := s.do(args...).Text()
	return strings.Contains(text, want)
}

// CutOff breaks a replica's link to its master, and keeps it from coming back.
func (s *Server) CutOff() {
	s.t.Helper()
	s.do("config", "set", "masterauth", "wrong")
	s.do("client", "kill", "type", "master")
}

// Backup copies a Redis's files. restore kills the server, and starts it again from that copy.
func (s *Server) Backup() (restore func()) {
	s.t.Helper()
	live, kept := filepath.Join(s.dir, "appendonlydir"), s.t.TempDir()
	if err := os.CopyFS(kept, os.DirFS(live)); err != nil {
		s.t.Fatal(err)
	}
	return func() {
		s.t.Helper()
		s.Kill()
		if err := errors.Join(os.RemoveAll(live), os.CopyFS(live, os.DirFS(kept))); err != nil {
			s.t.Fatal(err)
		}
		s.Start()
	}
}

// AwaitPromotion waits until a replica has become a master.
func (s *Server) AwaitPromotion() {
	s.t.Helper()
	Eventually(s.t, "the replica's promotion", func() bool { return s.says("role:master", "info", "replication") })
}

// AwaitSync waits until a replica follows its master, and the master counts on it.
func (s *Server) AwaitSync() {
	s.t.Helper()
	Eventually(s.t, "the replica to be in sync", func() bool {
		return s.says("master_link_status:up", "info", "replication")
	})
	link := s.Admin().InfoMap(context.Background(), "replication")
	master := &Server{t: s.t, Addr: net.JoinHostPort("127.0.0.1", link.Item("Replication", "master_port"))}
	Eventually(s.t, "the master to know it", func() bool { return master.says("state=online", "info", "replication") })
}

var quickSync = []string{"--repl-diskless-sync-delay", "0"}

// Cluster is a Redis Cluster that one test owns.
type Cluster struct {
	URL     string
	Masters []*Server

	t        testing.TB
	args     []string
	busPorts map[*Server]string
}

// RedisCluster starts masters that share the slots evenly, in order. args are further settings.
func RedisCluster(t testing.TB, masters int, args ...string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, args: args, busPorts: map[*Server]string{}}
	var addrs []string
	for i := range masters {
		s := c.start()
		s.do("cluster", "set-config-epoch", i+1)
		s.do("cluster", "addslotsrange", i*clusterSlots/masters, (i+1)*clusterSlots/masters-1)
		c.meet(s)
		c.Masters, addrs = append(c.Masters, s), append(addrs, s.Addr)
	}
	for _, s := range c.Masters {
		Eventually(t, "the cluster to form", func() bool { return s.says("cluster_state:ok", "cluster", "info") })
	}
	c.URL = "redis+cluster://" + strings.Join(addrs, ",")
	return c
}

// Admin returns a client of the whole cluster, which closes when the test ends.
func (c *Cluster) Admin() *redis.ClusterClient {
	admin := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{c.Masters[0].Addr}, Protocol: 2, DisableIdentity: true, ReadTimeout: patience,
	})
	c.t.Cleanup(func() { _ = admin.Close() })
	return admin
}

func (c *Cluster) start() *Server {
	c.t.Helper()
	_, bus, _ := net.SplitHostPort(FreeAddr(c.t))
	s := Redis(c.t, append(append([]string{
		"--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "2000",
		"--cluster-replica-validity-factor", "0", "--cluster-require-full-coverage", "no",
	}, quickSync...), c.args...)...)
	c.busPorts[s] = bus
	return s
}

func (c *Cluster) meet(s *Server) {
	c.t.Helper()
	for _, other := range c.Masters {
		host, port, _ := net.SplitHostPort(other.Addr)
		s.do("cluster", "meet", host, port, c.busPorts[other])
	}
}

func (s *Server) clusterID() string { return s.do("cluster", "myid").Val().(string) }

// AddReplica gives a master a replica, and waits until it could take over.
func (c *Cluster) AddReplica(master *Server) *Server {
	c.t.Helper()
	s, id := c.start(), master.clusterID()
	c.meet(s)
	Eventually(c.t, "the replica to know its master", func() bool { return s.says(id, "cluster", "nodes") })
	s.do("cluster", "replicate", id)
	s.AwaitSync()
	for _, other := range c.Masters {
		Eventually(c.t, "the masters to know the replica", func() bool { return other.says("slave "+id, "cluster", "nodes") })
	}
	return s
}

// Holder returns the master to which a key's slot was first given.
func (c *Cluster) Holder(key string) *Server {
	c.t.Helper()
	slot := int(c.Masters[0].do("cluster", "keyslot", key).Val().(int64))
	for i, s := range c.Masters {
		if slot < (i+1)*clusterSlots/len(c.Masters) {
			return s
		}
	}
	return nil
}

// Migrate moves a key's slot a few keys at a time, as redis-cli does.
// It calls halfway once, while both masters hold some.
func (c *Cluster) Migrate(key string, from, to *Server, halfway func()) {
	c.t.Helper()
	slot := from.do("cluster", "keyslot", key).Val()
	to.do("cluster", "setslot", slot, "importing", from.clusterID())
	from.do("cluster", "setslot", slot, "migrating", to.clusterID())
	host, port, _ := net.SplitHostPort(to.Addr)
	for count := 1; ; count = 16 {
		keys, _ := from.do("cluster", "getkeysinslot", slot, count).Slice()
		if len(keys) == 0 {
			break
		}
		from.do(append([]any{"migrate", host, port, "", 0, patience.Milliseconds(), "keys"}, keys...)...)
		if count == 1 {
			halfway()
		}
	}
	to.do("cluster", "setslot", slot, "node", to.clusterID())
	from.do("cluster", "setslot", slot, "node", to.clusterID())
}

// Sentinels are a master, its replica and a Sentinel that watches them.
type Sentinels struct {
	URL                       string
	Master, Replica, Sentinel *Server
}

// RedisSentinel waits until the Sentinel could promote the replica. args are further settings of both servers.
func RedisSentinel(t testing.TB, args ...string) *Sentinels {
	t.Helper()
	args = append(args, quickSync...)
	g := &Sentinels{Master: Redis(t, args...)}
	host, port, _ := net.SplitHostPort(g.Master.Addr)
	g.Replica = Redis(t, append(args, "--replicaof", host, port)...)
	g.Replica.AwaitSync()

	g.Sentinel = newServer(t, "redis-server", "+slave slave")
	config := filepath.Join(g.Sentinel.dir, "sentinel.conf")
	text := "sentinel monitor game " + host + " " + port + " 1\nsentinel down-after-milliseconds game 2000\n"
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	g.Sentinel.listen(func(port string) []string {
		return []string{config, "--sentinel", "--bind", "127.0.0.1", "--port", port}
	})
	g.URL = "redis+sentinel://" + g.Sentinel.Addr + "/game"
	return g
}
