package profiles

import (
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
)

func TestMemoryCache(t *testing.T) {
	c := newMemoryCache(2 * (entryOverhead + 1))
	put := func(player string, version int64, ttl time.Duration) {
		_ = c.PutProfiles(t.Context(), []store.CachedProfile{{Player: player, Profile: store.Profile{Version: version}, TTL: ttl}})
	}
	want := func(player string, version int64) {
		t.Helper()
		entries := []store.CachedProfile{{Player: player}}
		if _ = c.GetProfiles(t.Context(), entries); entries[0].Version != version || entries[0].Found != (version != 0) {
			t.Errorf("%s is %+v, want version %d", player, entries[0], version)
		}
	}
	put("a", 1, time.Hour)
	put("b", 1, time.Hour)
	put("a", 3, time.Hour)
	put("a", 2, time.Hour)
	want("b", 1)
	want("a", 3)
	put("c", 1, -time.Second)
	want("a", 3)
	want("b", 0)
	want("c", 0)
}
