package record

import "reflect"

// Same reports whether two encodings, in any styles, decode to the same records.
func Same(a, b []Field) bool {
	var p, q Player
	return p.Load(Read{Whole: true, Fields: a}) == nil && q.Load(Read{Whole: true, Fields: b}) == nil &&
		reflect.DeepEqual(p.Header, q.Header) && reflect.DeepEqual(p.quests, q.quests) &&
		reflect.DeepEqual(p.values, q.values) && reflect.DeepEqual(p.ended, q.ended)
}
