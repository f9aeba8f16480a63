package redisstore

import (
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
	TestClock  bool // for a store that does not exist yet
	Limits     store.Limits
	Durability Durability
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
	polls  Polls
	log    *slog.Logger

	durability Durability
	verdicts   sync.Map // of assessed, by placeOf
	failsOver  bool     // by Sentinel or Cluster

	// direct has connections of its own, which work while the store is halted, and wait for no replica.
	direct     *Store
	witnesses  *witnesses // nil in a store that is only dialled
	guarding   atomic.Bool
	halted     atomic.Pointer[Standing] // a setback was found: it lasts until the node restarts
	suspected  atomic.Pointer[Standing] // a setback is suspected: it lasts until the next check
	acceptedMs int64                    // the last accept that this store's user has taken into account
}

var _ store.Store = (*Store)(nil)

// Open connects, refuses a Redis that can forget, and creates the store if there is none under the prefix.
func Open(ctx context.Context, opts Options) (*Store, error) {
	direct, addr, err := dial(ctx, opts, nil)
	if err != nil {
		return nil, err
	}
	s, err := openGuarded(ctx, direct, opts)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in Redis at %s: %w", addr, err), direct.Close())
	}
	return s, nil
}

func openGuarded(ctx context.Context, direct *Store, opts Options) (*Store, error) {
	if err := direct.admit(ctx); err != nil {
		return nil, err
	}
	info, err := direct.readOrCreate(ctx, opts.Partitions, opts.TestClock)
	if err != nil {
		return nil, err
	}
	standing, err := direct.Standing(ctx)
	if err != nil {
		return nil, err
	}
	direct.keys.setPartitions(info)
	witnesses := newWitnesses(&direct.keys, direct.clustered())
	s, _, err := dial(ctx, opts, witnesses.greet)
	if err != nil {
		return nil, err
	}
	s.info, s.direct, s.witnesses, s.acceptedMs = info, direct, witnesses, standing.AcceptedMs
	s.keys.setPartitions(info)
	s.spent = make([]spentReceipts, info.Partitions)
	for place, verdict := range direct.verdicts.Range {
		s.verdicts.Store(place, verdict)
	}
	s.db.AddHook(gate{s})
	s.placeWitnesses(ctx)
	return s, nil
}

// Polls narrow TakeDue and TakeOwed to some partitions, so that more nodes do not poll more. nil means all.
type Polls struct{ Timers, Owed, Mail func() []int }

// PollOnly must be called before the first poll.
func (s *Store) PollOnly(polls Polls) { s.polls = polls }

func (s *Store) polled(share func() []int) []int {
	if share != nil {
		return share()
	}
	return store.AllPartitions(s.info.Partitions)
}

// Ping implements store.Store.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	// Of a cluster it asks the master that every node needs. Another's failure is its own players' alone.
	pipe := s.db.Pipeline()
	check := s.witnesses.beside(s.keys.info()).check(ctx, pipe)
	_, err := pipe.Exec(ctx)
	switch {
	case check.fallen():
		return s.foundMissing()
	case errors.Is(err, redis.Nil):
		return nil
	}
	return err
}

// Close implements store.Store. It may be called again.
func (s *Store) Close() error {
	err := s.db.Close()
	if errors.Is(err, redis.ErrClosed) {
		return nil
	}
	if s.direct == s {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), leadTimeout)
	defer cancel()
	_ = s.expireWitnesses(ctx, 0) // or else they expire
	return errors.Join(err, s.direct.Close())
}
