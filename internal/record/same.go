package record

import (
	"reflect"

	"github.com/questd/questd/internal/store"
)

// Same reports whether two encodings, in any styles, decode to the same records.
func Same(a, b []store.Field) bool {
	var p, q Player
	return p.Load(&store.Read{All: true, Fields: a}) == nil && q.Load(&store.Read{All: true, Fields: b}) == nil &&
		reflect.DeepEqual(p.Header, q.Header) && reflect.DeepEqual(p.quests, q.quests) &&
		reflect.DeepEqual(p.values, q.values) && reflect.DeepEqual(p.ended, q.ended)
}
