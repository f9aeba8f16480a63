package profiles

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/questd/questd/internal/store"
)

const (
	memoryBytes   = 64 << 20
	entryOverhead = 192
)

// memoryCache is the cache of a node with the embedded store. When it is full, the least recently used go.
type memoryCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, memoryEntry]
	room    int
}

type memoryEntry struct {
	store.Profile
	until time.Time
}

func (e memoryEntry) size(player string) int { return entryOverhead + len(player) + len(e.JSON) }

func newMemoryCache(bytes int) *memoryCache {
	c := &memoryCache{room: bytes}
	c.entries, _ = simplelru.NewLRU(math.MaxInt32, func(player string, e memoryEntry) { c.room += e.size(player) })
	return c
}

func (c *memoryCache) live(player string, now time.Time) (store.Profile, bool) {
	if e, found := c.entries.Get(player); found && now.Before(e.until) {
		return e.Profile, true
	}
	return store.Profile{}, false
}

func (c *memoryCache) GetProfiles(_ context.Context, entries []store.CachedProfile) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for i := range entries {
		entries[i].Profile, entries[i].Found = c.live(entries[i].Player, now)
	}
	return nil
}

func (c *memoryCache) PutProfiles(_ context.Context, entries []store.CachedProfile) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, put := range entries {
		if old, _ := c.live(put.Player, now); old.Version > put.Version && !put.Force {
			continue
		}
		e := memoryEntry{put.Profile, now.Add(put.TTL)}
		c.entries.Remove(put.Player)
		c.entries.Add(put.Player, e)
		for c.room -= e.size(put.Player); c.room < 0; {
			c.entries.RemoveOldest()
		}
	}
	return nil
}
