package engine

import (
	"testing"

	"github.com/questd/questd/internal/store"
)

func TestTheCacheForgetsADeletedField(t *testing.T) {
	for name, firstRev := range map[string]int64{"a new player": 0, "a player known in part": 1} {
		cache := recordCache{room: cacheBytes}
		names := []string{"1", "e:1"}
		both := []store.Field{{Name: "1", Value: []byte("today")}, {Name: "e:1", Value: []byte("yesterday")}}
		cache.learn(&store.Read{Player: "p", Names: names, Rev: firstRev}, &store.Write{Rev: 2, Fields: both})
		deletion := &store.Write{Rev: 3, Fields: []store.Field{{Name: "e:1"}}}
		cache.learn(&store.Read{Player: "p", Names: names, Rev: 2, Fields: both}, deletion)

		read := store.Read{Player: "p", Names: names}
		if !cache.fill(&read) || len(read.Fields) != 1 || string(read.Fields[0].Value) != "today" {
			t.Errorf("%s: the cache gives %q", name, read.Fields)
		}
	}
}
