// Package tracebook keeps, in the store, which players are traced and what every node has seen them do.
package tracebook

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

// The limits of tracing.
const (
	MaxPlayers = 100
	MaxSpan    = 24 * time.Hour
	// Keep is how long a trace can be read after it has ended.
	Keep       = 24 * time.Hour
	MaxEntries = 200

	maxBytes      = 512 << 10 // of one player's entries
	maxEntryBytes = 64 << 10
	maxUnsaved    = 8 << 20 // bytes, of all players on one node
)

const (
	indexDoc = "traces/index"
	// Prefix begins the name of every document of this package.
	Prefix = "traces/"
	format = 1
	poll   = 250 * time.Millisecond
)

func entriesDoc(player string) string { return Prefix + "player/" + hex.EncodeToString([]byte(player)) }

type index struct {
	Format  int              `json:"format"`
	UntilMs map[string]int64 `json:"until"`
}

type entry struct {
	TimeMs int64           `json:"time"`
	JSON   json.RawMessage `json:"json"`
}

// page is one player's entries.
type page struct {
	Format  int     `json:"format"`
	Entries []entry `json:"entries"`
	Dropped int     `json:"dropped"`
}

// Book is one node's hand in the traces. Its fields are set before its first use.
type Book struct {
	Docs  store.Docs
	NowMs func() int64

	active atomic.Pointer[map[string]int64] // nil while nobody is traced

	following sync.Mutex // orders reads of the index, and saves
	mu        sync.Mutex
	unsaved   map[string]*page
	size      int
}

// Traced costs one atomic load while nobody is traced, and a map's lookup while somebody is.
func (b *Book) Traced(player string) bool {
	active := b.active.Load()
	return active != nil && b.among(*active, player)
}

func (b *Book) among(active map[string]int64, player string) bool {
	untilMs, traced := active[player]
	return traced && b.NowMs() < untilMs
}

// Add queues an entry for the next save. It does not block on the store.
func (b *Book) Add(x *explain.Explanation) {
	data := jsonout.Must(x)
	for len(data) > maxEntryBytes && len(x.Quests)+len(x.Moves)+len(x.Grants) > 0 {
		x.Quests, x.Moves, x.Grants = x.Quests[:len(x.Quests)/2], x.Moves[:len(x.Moves)/2], x.Grants[:len(x.Grants)/2]
		x.Cut = true
		data = jsonout.Must(x)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unsaved == nil {
		b.unsaved = map[string]*page{}
	}
	p := b.unsaved[x.Player]
	if p == nil {
		p = new(page)
		b.unsaved[x.Player] = p
	}
	if b.size > maxUnsaved {
		p.Dropped++
		return
	}
	p.Entries, b.size = append(p.Entries, entry{x.Time.UnixMilli(), data}), b.size+len(data)
}

// Run follows the index and saves entries until ctx ends, and then saves once more.
func (b *Book) Run(ctx context.Context, log *slog.Logger) {
	complain := rate.Sometimes{Interval: time.Minute}
	for last := false; !last; {
		round, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		last = ctx.Err() != nil
		if !last || b.active.Load() != nil {
			if _, err := b.sync(round); err != nil {
				complain.Do(func() { log.Warn("cannot follow the traces", "cause", err) })
			}
		}
		cancel()
		span.Sleep(ctx, poll)
	}
}

// sync reads the index, forgets the traces that are too old, and saves this node's entries.
func (b *Book) sync(ctx context.Context) (index, error) {
	b.following.Lock()
	defer b.following.Unlock()
	x, _, err := jsondoc.Get[index](ctx, b.Docs, indexDoc, format)
	if err != nil {
		return x, err
	}
	active, nowMs := map[string]int64{}, b.NowMs()
	for player, untilMs := range x.UntilMs {
		if nowMs < untilMs {
			active[player] = untilMs
		} else if nowMs > untilMs+Keep.Milliseconds() {
			err = cmp.Or(err, b.remove(ctx, player))
			delete(x.UntilMs, player)
		}
	}
	if len(active) > 0 {
		b.active.Store(&active)
	} else {
		b.active.Store(nil)
	}

	b.mu.Lock()
	unsaved := b.unsaved
	b.unsaved, b.size = nil, 0
	b.mu.Unlock()
	for player, more := range unsaved {
		if _, listed := x.UntilMs[player]; listed {
			err = cmp.Or(err, b.save(ctx, player, more))
		}
	}
	return x, err
}

func (b *Book) save(ctx context.Context, player string, more *page) error {
	err := jsondoc.Update(ctx, b.Docs, entriesDoc(player), format, func(p *page) error {
		p.Format, p.Entries, p.Dropped = format, append(p.Entries, more.Entries...), p.Dropped+more.Dropped
		slices.SortStableFunc(p.Entries, func(a, b entry) int { return cmp.Compare(a.TimeMs, b.TimeMs) })
		first, size := len(p.Entries), 0
		for ; first > 0 && len(p.Entries)-first < MaxEntries && size < maxBytes; first-- {
			size += len(p.Entries[first-1].JSON)
		}
		p.Entries, p.Dropped = p.Entries[first:], p.Dropped+first
		return nil
	})
	if err != nil {
		return err
	}
	// An erase may have come in between, and must not leave these behind.
	x, _, err := jsondoc.Get[index](ctx, b.Docs, indexDoc, format)
	if _, listed := x.UntilMs[player]; err != nil || listed {
		return err
	}
	return jsondoc.Delete(ctx, b.Docs, entriesDoc(player))
}

// Set traces a player for a span from now. A span of 0 ends a trace, and keeps its entries.
func (b *Book) Set(ctx context.Context, player string, span time.Duration) error {
	if span < 0 || span > MaxSpan {
		return fault.New(fault.InvalidRequest, "a trace lasts from 0s to %v, not %v", MaxSpan, span)
	}
	var evicted string
	err := jsondoc.Update(ctx, b.Docs, indexDoc, format, func(x *index) error {
		evicted = ""
		if x.UntilMs == nil {
			*x = index{format, map[string]int64{}}
		}
		if _, listed := x.UntilMs[player]; !listed && span == 0 {
			return jsondoc.ErrNoChange
		} else if !listed && len(x.UntilMs) >= MaxPlayers {
			evicted = slices.MinFunc(slices.Collect(maps.Keys(x.UntilMs)), func(a, b string) int {
				return cmp.Compare(x.UntilMs[a], x.UntilMs[b])
			})
			if x.UntilMs[evicted] > b.NowMs() {
				return fault.New(fault.LimitExceeded, "%d players are being traced, which is the limit; stop one first", MaxPlayers)
			}
			delete(x.UntilMs, evicted)
		}
		x.UntilMs[player] = b.NowMs() + span.Milliseconds()
		return nil
	})
	if err != nil || evicted == "" {
		return err
	}
	return jsondoc.Delete(ctx, b.Docs, entriesDoc(evicted))
}

// Delete ends a player's trace and forgets its entries.
func (b *Book) Delete(ctx context.Context, player string) error {
	if err := b.remove(ctx, player); err != nil {
		return err
	}
	_, err := b.sync(ctx)
	return err
}

func (b *Book) remove(ctx context.Context, player string) error {
	err := jsondoc.Update(ctx, b.Docs, indexDoc, format, func(x *index) error {
		if _, listed := x.UntilMs[player]; !listed {
			return jsondoc.ErrNoChange
		}
		delete(x.UntilMs, player)
		return nil
	})
	if err != nil {
		return err
	}
	return jsondoc.Delete(ctx, b.Docs, entriesDoc(player))
}

// Get returns a player's trace, with all that this node has seen, and what the others have saved.
func (b *Book) Get(ctx context.Context, player string) (explain.Trace, error) {
	x, err := b.sync(ctx)
	if err != nil {
		return explain.Trace{}, err
	}
	p, _, err := jsondoc.Get[page](ctx, b.Docs, entriesDoc(player), format)
	trace := explain.Trace{
		TraceStatus: x.status(player, b.NowMs()), Entries: make([]explain.Explanation, len(p.Entries)), Dropped: p.Dropped,
	}
	for i, e := range p.Entries {
		err = cmp.Or(err, json.Unmarshal(e.JSON, &trace.Entries[i]))
	}
	return trace, err
}

// List returns every trace that can still be read, by player.
func List(ctx context.Context, from store.Docs, nowMs int64) ([]explain.TraceStatus, error) {
	x, _, err := jsondoc.Get[index](ctx, from, indexDoc, format)
	list := []explain.TraceStatus{}
	for _, player := range slices.Sorted(maps.Keys(x.UntilMs)) {
		list = append(list, x.status(player, nowMs))
	}
	return list, err
}

func (x index) status(player string, nowMs int64) explain.TraceStatus {
	untilMs, listed := x.UntilMs[player]
	if !listed {
		return explain.TraceStatus{Player: player}
	}
	return explain.TraceStatus{Player: player, Until: time.UnixMilli(untilMs).UTC(), Active: nowMs < untilMs}
}
