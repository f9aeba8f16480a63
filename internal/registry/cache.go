package registry

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/questd/questd/internal/def"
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

// weigh is at least the memory that a version takes, judged by its JSON, in which aliases are expanded.
func weigh(source Source) int {
	const overhead, perByte = 4 << 10, 16
	return overhead + perByte*len(source.JSON)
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
	cached := cachedVersion{c, weigh(source)}
	v.lru.Add(c.Version, cached)
	v.room -= cached.bytes
	for v.room < 0 && v.lru.Len() > 1 {
		v.lru.RemoveOldest()
	}
}
