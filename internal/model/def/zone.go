package def

import (
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxZoneBytes is twice the length of the longest IANA name.
	maxZoneBytes = 64
	// maxZones is many times the number of IANA zones, so only names that are none can fill the cache.
	maxZones = 16_384
)

// zones remembers what each name turned out to be, since a lookup searches files, and longest where it fails.
var zones struct {
	byName sync.Map // name → *time.Location, which is nil if the name is no zone
	added  atomic.Int64
}

// LoadZone finds an IANA zone. It refuses the machine's own, on which nodes may differ.
func LoadZone(name string) (*time.Location, bool) {
	if name == "" || len(name) > maxZoneBytes {
		return nil, false
	}
	if known, ok := zones.byName.Load(name); ok {
		zone, _ := known.(*time.Location)
		return zone, zone != nil
	}
	if zones.added.Add(1)%maxZones == 0 {
		zones.byName.Clear()
	}
	// The name may be a small part of a large record, which the cache must not keep alive.
	name = strings.Clone(name)
	zone := lookUpZone(name)
	zones.byName.Store(name, zone)
	return zone, zone != nil
}

func lookUpZone(name string) *time.Location {
	if name == "Local" || name == "localtime" || !fs.ValidPath(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	return zone
}
