package registry

import (
	"fmt"
	"runtime"
	"testing"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestOldVersionsTakeNoMoreThanTheCachesBytes(t *testing.T) {
	const room, versions = 2 << 20, 24
	r := open(t, volatile(t))
	r.old = newVersionCache(room)
	for version := range versions {
		var all []string
		for id := range 300 {
			all = append(all, fmt.Sprintf("id: %d, name: v%d, %s", id+1, version, hunt))
		}
		publish(t, r, Publish{Files: quests(all...)})
	}
	if first, err := r.Version(t.Context(), 1); err != nil || first.Quest(1).Name.Default != "v0" || r.Cached(1) != first {
		t.Fatalf("a version that was put out did not come back: %v", err)
	}
	if r.Cached(versions-1) == nil || r.Cached(2) != nil {
		t.Error("want the recently used to stay, and the others to go")
	}
	full := liveHeap()
	r.old = newVersionCache(room)
	if took := full - liveHeap(); took > room {
		t.Errorf("a cache of %d bytes took %d", room, took)
	} else {
		t.Log(took)
	}
	runtime.KeepAlive(r)
}
