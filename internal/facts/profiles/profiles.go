package profiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/store"
)

const (
	defaultTTL      = time.Hour
	defaultReadRate = 10_000

	// queryTimeout bounds one statement, so that a MySQL that is down is reported within 5 s.
	queryTimeout = 2 * time.Second
	// batchSize is how many players one statement serves at most.
	batchSize = 256
)

// Store is where players' records are. One that is also a store.ProfileCache holds the cache; any
// other serves a single node, whose memory does.
type Store interface {
	Load(ctx context.Context, reads []*store.Read)
	Commit(ctx context.Context, token string, nowMs int64, writes []*store.Write)
	Info() store.Info
}

// Options configure a Keeper. Store and DSN are required.
type Options struct {
	Store      Store
	DSN        string
	ReplicaDSN string
	TTL        time.Duration
	ReadRate   int // players a second
	Metrics    *capture.Metrics
	Log        *slog.Logger
}

// Keeper is an engine.Profiles and a call.Tier.
type Keeper struct {
	opts    Options
	cache   store.ProfileCache
	primary *table
	replica *table // nil if there is none
	reads   *readQueue
	saves   *saveQueue

	hits, misses, lagging, lost, throttled, cacheFailures prometheus.Counter

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open starts a Keeper, also while MySQL is down. It refuses settings that can never work.
func Open(ctx context.Context, opts Options) (*Keeper, error) {
	opts.TTL, opts.ReadRate = cmp.Or(opts.TTL, defaultTTL), cmp.Or(opts.ReadRate, defaultReadRate)
	opts.Log = cmp.Or(opts.Log, slog.Default())
	if opts.Metrics == nil {
		opts.Metrics = capture.New()
	}
	k := &Keeper{opts: opts, reads: newReadQueue(opts.ReadRate), saves: newSaveQueue()}
	k.cache, _ = opts.Store.(store.ProfileCache)
	if k.cache == nil {
		k.cache = newMemoryCache(memoryBytes)
	}
	if err := k.connect(ctx); err != nil {
		return nil, errors.Join(err, k.disconnect())
	}
	k.watch(opts.Metrics)
	ctx, k.stop = context.WithCancel(context.WithoutCancel(ctx))
	for range readers {
		k.running.Go(func() { k.serveReads(ctx) })
	}
	k.running.Go(func() { k.serveSaves(ctx) })
	return k, nil
}

func (k *Keeper) connect(ctx context.Context) (err error) {
	if k.primary, err = openTable(k.opts.DSN, "profiles_mysql", &k.opts); err != nil {
		return err
	}
	k.primary.schema = k.primary.db.Schema("profiles", migrations...)
	if k.opts.ReplicaDSN != "" {
		if k.replica, err = openTable(k.opts.ReplicaDSN, "profiles_replica", &k.opts); err != nil {
			return fmt.Errorf("the replica: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := k.primary.schema.Ensure(ctx); mysqldb.Misconfigured(err) {
		return err
	} else if err != nil {
		k.opts.Log.Warn("MySQL does not answer; until it does, only cached profiles can be read", "cause", err)
	}
	return nil
}

func (k *Keeper) watch(m *capture.Metrics) {
	lookups := m.Counters("profile_cache_lookups_total",
		"Look-ups in the profile cache. A stale entry is a hit, and then a read of MySQL.", "result")
	k.hits, k.misses = lookups.WithLabelValues("hit"), lookups.WithLabelValues("miss")
	k.lagging = m.Counter("profile_replica_lagging_total", "Answers of the replica that were too old to use.")
	k.lost = m.Counter("profile_lost_total", "Reads that found MySQL without a profile that it had acknowledged.")
	k.throttled = m.Counter("profile_reads_throttled_total", "Reads of MySQL that were refused by the rate limit.")
	k.cacheFailures = m.Counter("profile_cache_failures_total", "Calls to the profile cache that failed.")
	m.Gauge("profile_dirty", "Profiles that this node knows to be in the store and not yet in MySQL.", k.saves.depth)
	m.Gauge("profile_reads_waiting", "Profiles that are being read from MySQL.", k.reads.depth)
	pools := []*mysqldb.DB{k.primary.db}
	if k.replica != nil {
		pools = append(pools, k.replica.db)
	}
	mysqldb.Watch(m, "profile", pools...)
}

// Close follows the engine's. A profile that has not been saved stays in the store, and in force.
func (k *Keeper) Close() error {
	k.stop()
	k.running.Wait()
	return k.disconnect()
}

func (k *Keeper) disconnect() (err error) {
	for _, t := range []*table{k.primary, k.replica} {
		if t != nil {
			err = errors.Join(err, t.db.Close())
		}
	}
	return err
}

// Cached implements engine.Profiles.
func (k *Keeper) Cached(ctx context.Context, entries []store.CachedProfile) {
	if k.cache.GetProfiles(ctx, entries) != nil {
		k.cacheFailures.Inc()
	}
	found := 0
	for i := range entries {
		if entries[i].Found {
			found++
		}
	}
	k.hits.Add(float64(found))
	k.misses.Add(float64(len(entries) - found))
}

// entry lives for the TTL give or take a tenth, so that what was cached together does not expire together.
func (k *Keeper) entry(player string, profile store.Profile) store.CachedProfile {
	ttl := k.opts.TTL
	return store.CachedProfile{Player: player, Profile: profile, TTL: ttl - ttl/10 + rand.N(ttl/5+1)}
}

// remember may fail and do no harm: what stays in the cache is below the player's stamp.
func (k *Keeper) remember(ctx context.Context, entries []store.CachedProfile) error {
	if len(entries) == 0 {
		return nil
	}
	err := k.cache.PutProfiles(ctx, entries)
	if err != nil {
		k.cacheFailures.Inc()
		return fmt.Errorf("write the profile cache: %w", err)
	}
	return nil
}
