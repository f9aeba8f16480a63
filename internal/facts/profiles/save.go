package profiles

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

const (
	// maxQueued bounds both queues. A profile that finds no room stays in the store until it is next read.
	maxQueued   = 100_000
	repairEvery = time.Second
	saveRounds  = 3
)

var (
	errBehind = errors.New("too many profiles are waiting to be written")
	errClosed = errors.New("this node is shutting down")
	errSunk   = errors.New("the player has moved to the cold tier")
	errNewer  = errors.New("MySQL holds a higher version")
)

// save is one player whose profile field may hold a profile.
type save struct {
	player string
	done   func(error) // nil for a repair

	err   error // nil once MySQL has the profile
	moved bool  // this save wrote it there
	final bool  // trying again would do nothing
}

type saveQueue struct {
	wake chan struct{}

	mu      sync.Mutex
	awaited []*save
	dirty   map[string]struct{} // nobody waits for these
	closed  bool
}

func newSaveQueue() *saveQueue {
	return &saveQueue{wake: make(chan struct{}, 1), dirty: map[string]struct{}{}}
}

func (q *saveQueue) depth() float64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return float64(len(q.awaited) + len(q.dirty))
}

func (q *saveQueue) markDirty(player string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.dirty) < maxQueued {
		q.dirty[player] = struct{}{}
	}
}

func (q *saveQueue) add(s *save) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return errClosed
	case len(q.awaited) >= maxQueued:
		return errBehind
	}
	q.awaited = append(q.awaited, s)
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return nil
}

// take returns up to limit saves: those that are awaited, and then up to repairs others.
func (q *saveQueue) take(limit, repairs int) []*save {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(limit, len(q.awaited))
	batch := slices.Clone(q.awaited[:n])
	q.awaited = slices.Delete(q.awaited, 0, n)
	for _, s := range batch {
		delete(q.dirty, s.player)
	}
	for player := range q.dirty {
		if len(batch) >= min(limit, n+repairs) {
			break
		}
		batch = append(batch, &save{player: player})
		delete(q.dirty, player)
	}
	return batch
}

// Save implements engine.Profiles.
func (k *Keeper) Save(player string, done func(error)) {
	if done == nil {
		k.saves.markDirty(player)
	} else if err := k.saves.add(&save{player: player, done: done}); err != nil {
		done(err)
	}
}

func (k *Keeper) serveSaves(ctx context.Context) {
	tick := time.NewTicker(repairEvery)
	defer tick.Stop()
	for {
		repairs := 0
		select {
		case <-k.saves.wake:
		case <-tick.C:
			repairs = min(int(k.saves.depth()), k.opts.ReadRate)
		case <-ctx.Done():
			k.saves.mu.Lock()
			k.saves.closed = true
			k.saves.mu.Unlock()
			k.refuse(errClosed)
			return
		}
		for batch := k.saves.take(batchSize, repairs); len(batch) > 0; batch = k.saves.take(batchSize, repairs) {
			var err error
			panicked := rescue.Run("saving profiles", func() { err = k.save(ctx, batch) })
			for _, s := range batch {
				s.err = cmp.Or(panicked, s.err)
				k.conclude(s)
				if s.done == nil {
					repairs--
				}
			}
			if err != nil {
				k.refuse(err) // each batch behind would wait for the same timeout
				break
			}
		}
	}
}

func (k *Keeper) refuse(err error) {
	for _, s := range k.saves.take(maxQueued, 0) {
		s.err = err
		k.conclude(s)
	}
}

func (k *Keeper) conclude(s *save) {
	if !s.final {
		k.saves.markDirty(s.player)
	}
	if s.done != nil {
		s.done(s.err)
	}
}

// save moves profiles from the store to MySQL and the cache, and gives each save its result. Its error is MySQL's.
func (k *Keeper) save(ctx context.Context, batch []*save) (err error) {
	firsts := make(map[string]*save, len(batch))
	var todo []*save
	for _, s := range batch {
		if firsts[s.player] == nil {
			firsts[s.player], todo, s.err = s, append(todo, s), errBehind
		}
	}
	for round := 0; round < saveRounds && len(todo) > 0 && err == nil; round++ {
		todo, err = k.saveOnce(ctx, todo)
	}
	for _, s := range batch {
		first := firsts[s.player]
		s.err, s.final = first.err, first.final
	}
	return err
}

func (s *save) fail(err error) {
	if !s.moved {
		s.err = err
	}
}

// saveOnce takes no lock, so that a slow MySQL delays no event. The version of a profile is the revision at
// which it was read, and the stamp goes in only if that is still the revision. It returns the saves that lost.
func (k *Keeper) saveOnce(ctx context.Context, saves []*save) (again []*save, err error) {
	players := make([]string, len(saves))
	for i, s := range saves {
		players[i] = s.player
	}
	var (
		rows   []row
		dirty  []*save
		writes []*store.Write
	)
	for i, read := range k.load(ctx, players) {
		if profile := k.unsaved(ctx, saves[i], read); profile != nil {
			rows = append(rows, row{read.Player, store.Profile{Version: read.Rev, JSON: profile}})
			players[len(dirty)], dirty = read.Player, append(dirty, saves[i])
			writes = append(writes, &store.Write{
				Player: read.Player, Partition: read.Partition, Fence: store.Unchanged, OldRev: read.Rev,
			})
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	var stored map[string]store.Profile
	if err = k.primary.put(ctx, rows); err == nil {
		stored, err = k.primary.get(ctx, players[:len(dirty)]...)
	}
	if err != nil {
		for _, s := range dirty {
			s.fail(err)
		}
		return nil, err
	}
	var entries []store.CachedProfile
	for i, s := range dirty {
		version := rows[i].Version
		// A row can be ahead of the record after an erase or a loss of the store. The revision then leaps over it.
		writes[i].Rev = max(version, stored[s.player].Version) + 1
		if stored[s.player].Version != version {
			s.fail(errNewer)
			continue
		}
		s.err, s.moved = nil, true
		writes[i].Fields = []store.Field{{Name: record.ProfileField, Value: store.ProfileStamp(version)}}
		entries = append(entries, k.entry(s.player, rows[i].Profile))
	}
	_ = k.remember(ctx, entries)
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	k.opts.Store.Commit(ctx, "profiles-"+rand.Text()[:12], time.Now().UnixMilli(), writes)
	for i, s := range dirty {
		result := writes[i].Result
		s.final = result == store.Committed && writes[i].Fields != nil
		if !s.final && result != store.Unknown {
			again = append(again, s)
		}
	}
	return again, nil
}

// unsaved returns the profile in a record. If there is none to write, it gives the save its result.
func (k *Keeper) unsaved(ctx context.Context, s *save, read *store.Read) []byte {
	field := fieldOf(read)
	switch {
	case read.Err != nil:
		s.fail(read.Err)
		return nil
	case read.Cold:
		s.fail(errSunk)
	case field == nil && s.moved:
		// The player was erased while the row was on its way.
		if err := k.Erase(ctx, s.player); err != nil {
			k.opts.Log.Error("an erased player's profile may remain in MySQL; erase the player again",
				"player", s.player, "cause", err)
		}
	case field == nil || store.StampOf(field) != 0:
		s.err = nil
	default:
		profile, err := record.Unpack(field)
		if err == nil {
			err = new(event.Tags).UnmarshalJSON(profile)
		}
		if err == nil {
			return profile
		}
		s.fail(fmt.Errorf("the stored profile cannot be decoded: %w", err))
	}
	s.final = true
	return nil
}

// load reads the profile fields of players who all differ.
func (k *Keeper) load(ctx context.Context, players []string) []*store.Read {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	partitions, names := k.opts.Store.Info().Partitions, []string{record.ProfileField}
	reads := make([]*store.Read, len(players))
	for i, player := range players {
		reads[i] = &store.Read{Player: player, Partition: store.PartitionOf(player, partitions), Names: names}
	}
	k.opts.Store.Load(ctx, reads)
	return reads
}

func fieldOf(read *store.Read) []byte {
	if len(read.Fields) == 0 {
		return nil
	}
	return read.Fields[0].Value
}
