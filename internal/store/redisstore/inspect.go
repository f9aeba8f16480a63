package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// Inspection is what a deployment of Redis says about itself.
type Inspection struct {
	// Store is for reading. If Redis holds none under the prefix its Info is zero, and it can only be closed.
	Store    *Store
	Standing Standing
	Servers  []Server
	// Cluster is CLUSTER INFO, and Sentinels each one's verdict on its quorum. Both are nil for one server.
	Cluster   map[string]string
	Sentinels map[string]error
}

// Server is a master, or a replica that a failover could make one.
type Server struct {
	Addr     string
	Replica  bool
	Info     map[string]string
	Settings map[string]string // nil where CONFIG is forbidden
	Scripts  error             // why it runs no scripts
	Err      error             // why there is no Info
	Verdict  Verdict           // of a master that answers
}

// Inspect creates no store. It writes only where CONFIG is denied, a key that lasts a second.
// The caller closes the Store.
func Inspect(ctx context.Context, opts Options) (*Inspection, error) {
	s, addr, err := dial(ctx, opts, nil)
	if err != nil {
		return nil, err
	}
	found := &Inspection{Store: s}
	if err = s.readInfo(ctx, opts.Partitions); err == nil {
		found.Standing, err = s.Standing(ctx)
	}
	if err == nil {
		err = found.survey(ctx, opts.URL)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("Redis at %s: %w", addr, err), s.Close()) //nolint:staticcheck // a name
	}
	slices.SortFunc(found.Servers, func(a, b Server) int { return cmp.Compare(a.Addr, b.Addr) })
	return found, nil
}

func (s *Store) readInfo(ctx context.Context, partitions int) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	stored, err := s.db.Get(ctx, s.keys.info()).Result()
	if errors.Is(err, redis.Nil) {
		_, err = store.NewInfo(partitions)
		return err
	} else if err != nil {
		return err
	}
	if s.info, err = s.decodeInfo(stored, partitions); err != nil {
		return err
	}
	s.keys.setPartitions(s.info)
	return nil
}

func (found *Inspection) survey(ctx context.Context, url string) error {
	at, err := parseURL(url)
	if err != nil {
		return err
	}
	switch db := found.Store.db.(type) {
	case *redis.ClusterClient:
		var mu sync.Mutex
		visit := func(replica bool) func(context.Context, *redis.Client) error {
			return func(ctx context.Context, db *redis.Client) error {
				server, state := found.examine(ctx, db, db.Options().Addr, replica), fields(db.ClusterInfo(ctx).Val())
				mu.Lock()
				defer mu.Unlock()
				// Servers may disagree, and the worst view counts.
				found.Servers = append(found.Servers, server)
				if found.Cluster == nil || state["cluster_state"] == "fail" {
					found.Cluster = state
				}
				return nil
			}
		}
		return errors.Join(db.ForEachMaster(ctx, visit(false)), db.ForEachSlave(ctx, visit(true)))
	case *redis.Client:
		addr := at.options.Addr
		if at.topology == bySentinel {
			addr = found.askSentinels(ctx, at)
		}
		found.Servers = append(found.Servers, found.examine(ctx, db, addr, false))
	}
	return nil
}

// askSentinels adds their verdicts and the replicas that they know, and returns the master's address.
func (found *Inspection) askSentinels(ctx context.Context, at *location) (master string) {
	reach := func(addr, user, password string) *redis.Options {
		return &redis.Options{
			Addr: addr, Username: user, Password: password, TLSConfig: at.options.TLSConfig, Protocol: 2,
			DisableIdentity: true, ContextTimeoutEnabled: true, DialTimeout: callTimeout, DialerRetries: 1, MaxRetries: -1,
		}
	}
	found.Sentinels = map[string]error{}
	replicas := map[string]bool{}
	for _, addr := range at.addrs {
		sentinel := redis.NewSentinelClient(reach(addr, at.sentinelUser, at.sentinelPassword))
		asking, cancel := bounded(ctx)
		found.Sentinels[addr] = sentinel.CkQuorum(asking, at.master).Err()
		if pair := sentinel.GetMasterAddrByName(asking, at.master).Val(); len(pair) == 2 {
			master = net.JoinHostPort(pair[0], pair[1])
		}
		for _, replica := range sentinel.Replicas(asking, at.master).Val() {
			replicas[net.JoinHostPort(replica["ip"], replica["port"])] = true
		}
		cancel()
		_ = sentinel.Close()
	}
	for addr := range replicas {
		db := redis.NewClient(reach(addr, at.options.Username, at.options.Password))
		found.Servers = append(found.Servers, describe(ctx, db, addr, true))
		_ = db.Close()
	}
	return cmp.Or(master, at.master)
}

// examine adds to a master's description the verdict that a node would reach.
func (found *Inspection) examine(ctx context.Context, db *redis.Client, addr string, replica bool) Server {
	server, s := describe(ctx, db, addr, replica), found.Store
	if replica || server.Err != nil && !Denied(server.Err) {
		return server
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	server.Scripts = db.Eval(ctx, "return 1", nil).Err()
	record := nextRecord(server, s.readRecord(ctx, db, s.fieldOf(ctx, db)))
	server.Verdict = s.verdictOn(ctx, db, server, record)
	return server
}

func describe(ctx context.Context, db *redis.Client, addr string, replica bool) Server {
	ctx, cancel := bounded(ctx)
	defer cancel()
	info, err := db.Info(ctx).Result()
	server := Server{Addr: addr, Replica: replica, Info: fields(info), Err: err}
	if err != nil {
		return server
	}
	read := redis.NewMapStringStringCmd(ctx, "config", "get",
		"appendfsync", "no-appendfsync-on-rewrite", "stop-writes-on-bgsave-error",
		"min-replicas-to-write", "cluster-require-full-coverage")
	err = db.Process(ctx, read)
	if err != nil && !isReply(err) {
		server.Err = err
	} else if len(read.Val()) > 0 {
		server.Settings = read.Val()
	}
	return server
}

func fields(info string) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(info) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			all[name] = value
		}
	}
	return all
}
