package def

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/model/event"
)

// DeltaTag is the name under which an event's `where` tests its delta.
const DeltaTag = "delta"

// Where keeps what passes all its tests.
type Where []Test

// Test matches one tag against a list of values or, if there is none, a range. A Null bound is open.
type Test struct {
	Tag             string
	OneOf           []event.Scalar
	Not             bool // any value matches but those of OneOf
	AtLeast, AtMost event.Scalar
}

// Passes reports whether v matches. A missing tag, which is Null, never does.
func (t *Test) Passes(v event.Scalar) bool {
	if len(t.OneOf) > 0 {
		if v.Kind == event.Text {
			v.Text = norm.NFC.String(v.Text) // as Link has left the list; it copies only text that is in another form
		}
		return v.Kind != event.Null && slices.Contains(t.OneOf, v) != t.Not
	}
	return v.IsNumber() &&
		(t.AtLeast.Kind == event.Null || v.Compare(t.AtLeast) >= 0) &&
		(t.AtMost.Kind == event.Null || v.Compare(t.AtMost) <= 0)
}

// MatchEvent tests an event's tags and delta.
func (w Where) MatchEvent(ev *event.Event) bool {
	for i := range w {
		if !w[i].Passes(TagOf(ev, w[i].Tag)) {
			return false
		}
	}
	return true
}

// TagOf returns one of an event's tags, or its delta.
func TagOf(ev *event.Event, name string) event.Scalar {
	if name == DeltaTag {
		return event.IntOf(ev.Change())
	}
	return ev.Tags.Get(name)
}

// same reports whether two filters make the same tests in the same order.
func (w Where) same(o Where) bool {
	return slices.EqualFunc(w, o, func(a, b Test) bool {
		return a.Tag == b.Tag && a.Not == b.Not && a.AtLeast == b.AtLeast && a.AtMost == b.AtMost &&
			slices.Equal(a.OneOf, b.OneOf)
	})
}

// MatchProfile tests a profile's fields.
func (w Where) MatchProfile(profile event.Tags) bool {
	for i := range w {
		if !w[i].Passes(profile.Get(w[i].Tag)) {
			return false
		}
	}
	return true
}
