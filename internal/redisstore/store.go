// Package redisstore keeps a store in Redis 7 or later. docs/storage.md describes the keys.
package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// DefaultPrefix begins every key, unless Options name another.
const DefaultPrefix = "qd"

// Options configure a store. Zero values mean the defaults.
type Options struct {
	URL        string
	Prefix     string
	Partitions int
	Limits     store.Limits
	Wait       Wait
	Log        *slog.Logger
}

// Store is a store.Store in Redis.
type Store struct {
	queue // of grants

	db     redis.UniversalClient
	keys   keys
	info   store.Info
	limits store.Limits
	spent  []spentReceipts // by partition
	wait   Wait
	polls  Polls
	log    *slog.Logger

	// aside has connections of its own, which work while the store is halted.
	aside      *Store
	guarding   atomic.Bool
	halted     atomic.Pointer[error]
	acceptedMs int64 // the last accept that this store's user has taken into account
}

var _ store.Store = (*Store)(nil)

// Open connects, and creates the store if Redis holds none under the prefix.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s, addr, err := dial(ctx, opts)
	if err != nil {
		return nil, err
	}
	s.wait = opts.Wait
	if s.info, err = s.readOrCreate(ctx, opts.Partitions); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in Redis at %s: %w", addr, err), s.db.Close())
	}
	s.keys.setPartitions(s.info.Partitions)
	s.spent = make([]spentReceipts, s.info.Partitions)
	s.log = cmp.Or(opts.Log, slog.Default())
	s.warnOfSettings(ctx, s.log)
	if s.aside, _, err = dial(ctx, opts); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	standing, err := s.Standing(ctx)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.acceptedMs = standing.AcceptedMs
	s.db.AddHook(gate{s})
	return s, nil
}

// warnOfSettings says each thing once, however many masters it is true of.
func (s *Store) warnOfSettings(ctx context.Context, log *slog.Logger) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	var said sync.Map
	warn := func(message string, args ...any) {
		if _, again := said.LoadOrStore(message, true); !again {
			log.Warn(message, args...)
		}
	}
	err := s.eachMaster(ctx, func(master redis.UniversalClient) error {
		read := redis.NewMapStringStringCmd(ctx, "config", "get", "appendonly", "appendfsync", "maxmemory-policy")
		if err := master.Process(ctx, read); err != nil {
			return err
		}
		settings := read.Val()
		switch fsync := settings["appendfsync"]; {
		case settings["appendonly"] == "no":
			warn("Redis has appendonly no: a crash loses all progress and rewards since its last snapshot; set appendonly yes")
		case fsync == "no":
			warn("Redis has appendfsync no: a power cut loses about 30 seconds of progress and rewards; set everysec or always")
		case fsync == "everysec" && s.wait.AOF:
			warn("Redis has appendfsync everysec: every commit waits up to a second for the sync; set always")
		case fsync == "everysec":
			warn("Redis has appendfsync everysec: a crash can lose a second or two of progress and rewards; always loses none")
		}
		if policy := settings["maxmemory-policy"]; policy != "" && policy != "noeviction" {
			warn("Redis has an evicting maxmemory-policy: when full it drops players or event ids; set noeviction", "policy", policy)
		}
		return nil
	})
	if err != nil {
		log.Info("cannot read Redis's settings: check that appendonly is yes and maxmemory-policy is noeviction", "error", err)
	}
}

// Polls narrow TakeDue and TakeOwed to some partitions, so that more nodes do not poll more. nil means all.
type Polls struct{ Timers, Owed, Mail func() []int }

// PollOnly must be called before the first poll.
func (s *Store) PollOnly(polls Polls) { s.polls = polls }

func (s *Store) polled(share func() []int) []int {
	if share != nil {
		return share()
	}
	all := make([]int, s.info.Partitions)
	for i := range all {
		all[i] = i
	}
	return all
}

// Ping implements store.Store.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	// Of a cluster it asks the master that every node needs. Another's failure is its own players' alone.
	if _, cluster := s.db.(*redis.ClusterClient); cluster {
		return s.db.Exists(ctx, s.keys.info()).Err()
	}
	return s.db.Ping(ctx).Err()
}

// Close implements store.Store. It may be called again.
func (s *Store) Close() error {
	if s.aside != nil && s.aside != s {
		_ = s.aside.Close() // it holds nothing that could be lost
	}
	if err := s.db.Close(); !errors.Is(err, redis.ErrClosed) {
		return err
	}
	return nil
}
