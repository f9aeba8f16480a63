package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// callTimeout bounds one round trip with go-redis's resends, so that a dead or frozen Redis is soon known.
	callTimeout = 2 * time.Second
	// slotsMaxAge is short because a frozen master sends no redirect that would tell of its successor.
	slotsMaxAge = time.Second
	// A cluster pipeline waits for all its masters, so long pauses for one of them would hold up the others.
	minClusterBackoff, maxClusterBackoff = 2 * time.Millisecond, 20 * time.Millisecond
)

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, callTimeout)
}

// greeting checks a new connection.
type greeting func(context.Context, *redis.Conn) error

// dial returns a store that is connected, but knows nothing yet of what Redis holds. greet may be nil.
func dial(ctx context.Context, opts Options, greet greeting) (s *Store, addr string, err error) {
	if strings.ContainsAny(opts.Prefix, "{}") {
		return nil, "", fmt.Errorf("the Redis key prefix %q holds a brace, which would put all keys in one slot", opts.Prefix)
	}
	at, err := parseURL(opts.URL)
	if err != nil {
		return nil, "", err
	}
	db, addr := connect(at, greet)
	if err := checkTopology(ctx, db); err != nil {
		return nil, "", errors.Join(fmt.Errorf("open the store in Redis at %s: %w", addr, err), db.Close())
	}
	s = &Store{
		db: db, keys: keys{prefix: cmp.Or(opts.Prefix, DefaultPrefix)}, limits: opts.Limits.OrDefaults(),
		durability: opts.Durability, failsOver: at.topology != oneServer, log: cmp.Or(opts.Log, slog.Default()),
	}
	s.direct, s.queue = s, s.grantQueue()
	return s, addr, nil
}

// Address names the place of a store: its servers, database and prefix. It holds no password.
func Address(opts Options) (string, error) {
	at, err := parseURL(opts.URL)
	if err != nil {
		return "", err
	}
	servers := cmp.Or(strings.Join(slices.Sorted(slices.Values(at.addrs)), ","), at.options.Addr)
	return fmt.Sprintf("%s/%s/%d/%s", servers, at.master, at.options.DB, cmp.Or(opts.Prefix, DefaultPrefix)), nil
}

// checkTopology refuses a URL of the wrong kind, which would otherwise work for some keys or fail obscurely.
func checkTopology(ctx context.Context, db redis.UniversalClient) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	if cluster, ok := db.(*redis.ClusterClient); ok {
		_, err := cluster.MasterForKey(ctx, DefaultPrefix)
		if err != nil && strings.Contains(err.Error(), "cluster support disabled") {
			return errors.New("it is not a Redis Cluster; leave +cluster out of the URL")
		}
		return err
	}
	info, err := db.Info(ctx, "server").Result()
	switch {
	case strings.Contains(info, "_mode:cluster") && !strings.Contains(db.ClusterInfo(ctx).Val(), "cluster_size:1\r"):
		return errors.New("it is part of a Redis Cluster; begin the URL with redis+cluster://")
	case strings.Contains(info, "_mode:sentinel"):
		return errors.New("it is a Sentinel; use redis+sentinel://host:port/master-name")
	case isReply(err): // INFO may be forbidden, and the next command tells of anything worse
		return nil
	}
	return err
}

func connect(at *location, greet greeting) (db redis.UniversalClient, addr string) {
	o := at.options
	o.OnConnect = greet
	o.Protocol = 2 // under RESP3 each reply is first checked for pushed messages
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.DisableIdentity = true
	o.ContextTimeoutEnabled = true
	o.DialTimeout = cmp.Or(o.DialTimeout, callTimeout)
	o.DialerRetries = 1 // commands are retried already
	o.PoolSize = cmp.Or(o.PoolSize, max(32, 10*runtime.GOMAXPROCS(0)))
	o.PipelinePoolSize = -1 // nearly all is pipelined, so one pool serves
	if at.topology == oneServer {
		return redis.NewClient(o), o.Addr
	}

	shared := &redis.UniversalOptions{
		Addrs: at.addrs, DB: o.DB, Username: o.Username, Password: o.Password,
		TLSConfig: o.TLSConfig, ClientName: o.ClientName,
		Protocol: o.Protocol, MaintNotificationsConfig: o.MaintNotificationsConfig,
		DisableIdentity: true, ContextTimeoutEnabled: true,
		DialTimeout: o.DialTimeout, DialerRetries: o.DialerRetries, PoolSize: o.PoolSize, MinIdleConns: o.MinIdleConns,
		ConnMaxIdleTime: o.ConnMaxIdleTime, ConnMaxLifetime: o.ConnMaxLifetime, OnConnect: greet,
		// These also bound go-redis's own search for masters, which has no context of ours.
		ReadTimeout: cmp.Or(o.ReadTimeout, callTimeout), WriteTimeout: cmp.Or(o.WriteTimeout, callTimeout),
		MasterName: at.master, SentinelUsername: at.sentinelUser, SentinelPassword: at.sentinelPassword,
	}
	addr = strings.Join(at.addrs, ",")
	if at.topology == bySentinel {
		failover := shared.Failover()
		failover.PipelinePoolSize = o.PipelinePoolSize
		return redis.NewFailoverClient(failover), addr
	}
	c := shared.Cluster()
	c.PipelinePoolSize, c.ClusterStateReloadInterval = o.PipelinePoolSize, slotsMaxAge
	c.MinRetryBackoff, c.MaxRetryBackoff = minClusterBackoff, maxClusterBackoff
	return redis.NewClusterClient(c), addr
}

func (s *Store) clustered() bool {
	_, cluster := s.db.(*redis.ClusterClient)
	return cluster
}

// masterOf returns the one server that holds a key, as far as the client knows.
func (s *Store) masterOf(ctx context.Context, key string) (*redis.Client, error) {
	if cluster, ok := s.db.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, key)
	}
	return s.db.(*redis.Client), nil
}

// eachMaster may call visit concurrently.
func (s *Store) eachMaster(ctx context.Context, visit func(*redis.Client) error) error {
	if cluster, ok := s.db.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, func(_ context.Context, master *redis.Client) error { return visit(master) })
	}
	return visit(s.db.(*redis.Client))
}

// libraryLog keeps go-redis off standard error. The failures that it tells of reach callers as errors.
type libraryLog struct{}

func (libraryLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

func init() { redis.SetLogger(libraryLog{}) }
