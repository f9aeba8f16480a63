package registry

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/questd/questd/internal/model/def"
)

const cacheBytes = 128 << 20

// versionCache keeps old versions for players who last ran with them. The least recently used go first, and the
// last one stays whatever its size: right after a publish every player needs it.
type versionCache struct {
	mu   sync.Mutex
	lru  *simplelru.LRU[int64, cachedVersion]
	room int
}

type cachedVersion struct {
	catalog *def.Catalog
	bytes   int
}

func newVersionCache(bytes int) *versionCache {
	cache := &versionCache{room: bytes}
	// It fails only for a size below 1.
	cache.lru, _ = simplelru.NewLRU(math.MaxInt32, func(_ int64, gone cachedVersion) { cache.room += gone.bytes })
	return cache
}

// About what each part of a catalog takes in memory, rounded up.
const (
	catalogBytes = 4 << 10
	questBytes   = 896
	taskBytes    = 640
	partBytes    = 288 // an attribute, a box, a condition with its rule, an action, a branch or a test
	valueBytes   = 64
)

// weigh estimates a version's memory. Twice its JSON stands for all of its text.
func weigh(c *def.Catalog, source Source) int {
	bytes := catalogBytes + 2*len(source.JSON) + partBytes*(len(c.Attrs)+len(c.Boxes))
	for _, q := range c.Quests {
		bytes += questBytes + taskBytes*len(q.Tasks) + valueBytes*(len(q.Requires)+len(q.RequiresAny))
		if q.Audience != nil {
			bytes += weighWhere(q.Audience.Profile)
		}
		q.WalkActions(func(a *def.Action) { bytes += partBytes * (1 + len(a.Branches)) })
		for _, t := range q.Tasks {
			t.WalkConds(func(c *def.Cond) { bytes += partBytes + weighWhere(c.Where) })
		}
	}
	return bytes
}

func weighWhere(where def.Where) (bytes int) {
	for _, test := range where {
		bytes += partBytes + valueBytes*len(test.OneOf)
	}
	return bytes
}

func (v *versionCache) get(version int64) *def.Catalog {
	v.mu.Lock()
	defer v.mu.Unlock()
	cached, _ := v.lru.Get(version)
	return cached.catalog
}

func (v *versionCache) add(c *def.Catalog, source Source) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.lru.Contains(c.Version) {
		return
	}
	cached := cachedVersion{c, weigh(c, source)}
	v.lru.Add(c.Version, cached)
	v.room -= cached.bytes
	for v.room < 0 && v.lru.Len() > 1 {
		v.lru.RemoveOldest()
	}
}
