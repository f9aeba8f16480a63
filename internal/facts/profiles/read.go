package profiles

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

const (
	readers = 4
	// maxWait is how long a read may wait for the rate limit, and readTimeout how long it may take in all.
	maxWait     = time.Second
	readTimeout = 3500 * time.Millisecond
	maxFlights  = 1 << 15

	// A replica that fails is left alone for a while, so that its timeout is not paid by every read.
	replicaTimeout = 500 * time.Millisecond
	replicaRest    = 5 * time.Second
)

var errThrottled = fault.New(fault.Busy, "too many profiles are being read from MySQL; send it again")

// flight is one read of one player, which any number of callers await.
type flight struct {
	player  string
	stamp   int64
	primary bool

	done    chan struct{}
	profile store.Profile
	err     error
}

type readQueue struct {
	pace  *rate.Limiter
	ready chan *flight // has room for every flight

	mu      sync.Mutex
	flights map[string]*flight // the newest of each player
	count   int

	replicaRestsUntil atomic.Int64 // Unix ms
}

func newReadQueue(perSecond int) *readQueue {
	return &readQueue{
		pace:  rate.NewLimiter(rate.Limit(perSecond), max(perSecond/10, 1)),
		ready: make(chan *flight, maxFlights), flights: map[string]*flight{},
	}
}

func (q *readQueue) depth() float64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return float64(q.count)
}

// join returns a flight that asks at least as much as the caller does, or nil if there is no room for one.
func (q *readQueue) join(player string, stamp int64, primary bool) *flight {
	q.mu.Lock()
	defer q.mu.Unlock()
	if f := q.flights[player]; f != nil && f.stamp == stamp && (f.primary || !primary) {
		return f
	}
	turn := q.pace.Reserve()
	wait := turn.Delay()
	if wait > maxWait || q.count == maxFlights {
		turn.Cancel()
		return nil
	}
	f := &flight{player: player, stamp: stamp, primary: primary, done: make(chan struct{})}
	q.flights[player], q.count = f, q.count+1
	time.AfterFunc(wait, func() { q.ready <- f })
	return f
}

func (q *readQueue) land(flights []*flight) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, f := range flights {
		q.count--
		if q.flights[f.player] == f {
			delete(q.flights, f.player)
		}
		close(f.done)
	}
}

// Read implements engine.Profiles.
func (k *Keeper) Read(ctx context.Context, player string, stamp int64, forWrite bool) (store.Profile, error) {
	// Without a stamp nothing could show that the replica's answer lags.
	f := k.reads.join(player, stamp, forWrite || stamp == 0)
	if f == nil {
		k.throttled.Inc()
		return store.Profile{}, errThrottled
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	select {
	case <-f.done:
		return f.profile, f.err
	case <-ctx.Done():
		return store.Profile{}, fmt.Errorf("read the player's profile: MySQL %s: %w", k.primary.db.Name, ctx.Err())
	}
}

// serveReads makes one query of whatever is waiting.
func (k *Keeper) serveReads(ctx context.Context) {
	for {
		var batch []*flight
		select {
		case f := <-k.reads.ready:
			batch = append(batch, f)
		case <-ctx.Done():
			return
		}
		for more := true; more && len(batch) < batchSize; {
			select {
			case f := <-k.reads.ready:
				batch = append(batch, f)
			default:
				more = false
			}
		}
		panicked := rescue.Run("reading profiles", func() {
			_ = k.fetch(ctx, batch) // the callers have their copies all the same
		})
		for _, f := range batch {
			f.err = cmp.Or(panicked, f.err)
		}
		k.reads.land(batch)
	}
}

// fetch gives each flight its result, and caches the good ones. Its error is the cache's.
func (k *Keeper) fetch(ctx context.Context, flights []*flight) error {
	rest := k.fromReplica(ctx, flights)
	found, err := k.primary.get(ctx, playersOf(rest)...)
	for _, f := range rest {
		if err != nil {
			f.err = fmt.Errorf("read the player's profile: %w", err)
			continue
		}
		f.err = f.accept(found)
		if f.err != nil {
			k.lost.Inc()
		}
	}
	entries := make([]store.CachedProfile, 0, len(flights))
	for _, f := range flights {
		if f.err == nil {
			entries = append(entries, k.entry(f.player, f.profile))
		}
	}
	return k.remember(ctx, entries)
}

// fromReplica returns the flights that the replica could not serve.
func (k *Keeper) fromReplica(ctx context.Context, flights []*flight) (rest []*flight) {
	if k.replica == nil || time.Now().UnixMilli() < k.reads.replicaRestsUntil.Load() {
		return flights
	}
	var asked []*flight
	for _, f := range flights {
		if f.primary {
			rest = append(rest, f)
		} else {
			asked = append(asked, f)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, replicaTimeout)
	defer cancel()
	found, err := k.replica.get(ctx, playersOf(asked)...)
	if err != nil {
		k.reads.replicaRestsUntil.Store(time.Now().Add(replicaRest).UnixMilli())
		k.opts.Log.Warn("the profiles' replica failed, so the primary is read", "cause", err)
		return flights
	}
	for _, f := range asked {
		if f.accept(found) != nil {
			k.lagging.Inc()
			rest = append(rest, f)
		}
	}
	return rest
}

// accept takes the flight's row, unless it cannot be what the stamp stands for.
func (f *flight) accept(found map[string]store.Profile) error {
	profile, exists := found[f.player]
	if exists {
		if err := new(event.Tags).UnmarshalJSON(profile.JSON); err != nil {
			return fmt.Errorf("%w: its row is damaged: %w", store.ErrProfileLost, err)
		}
	}
	if !profile.Meets(f.stamp) {
		return fmt.Errorf("%w: it has version %d, not %d", store.ErrProfileLost, profile.Version, f.stamp)
	}
	f.profile = profile
	return nil
}

func playersOf(flights []*flight) []string {
	players := make([]string, len(flights))
	for i, f := range flights {
		players[i] = f.player
	}
	return players
}
