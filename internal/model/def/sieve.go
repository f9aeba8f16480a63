package def

import (
	"iter"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/model/event"
)

// A sieve goes from an event's tags straight to the quests that may heed it, so that the others cost nothing.
type sieve struct {
	tags     []sievedTag
	unsorted []watcher // those with no list of values to look up
}

type sievedTag struct {
	name    string
	byValue map[event.Scalar][]watcher
}

// A watcher is a quest, and what an event that reaches it must still pass.
type watcher struct {
	quest *Quest
	where Where
}

// Heeding yields the quests for which Heeds holds. They come in no order, and some more than once.
func (a *Attr) Heeding(ev *event.Event) iter.Seq[*Quest] {
	return func(yield func(*Quest) bool) {
		watchers := a.sieve.unsorted
		for next := 0; ; next++ {
			for _, w := range watchers {
				if w.where.MatchEvent(ev) && !yield(w.quest) {
					return
				}
			}
			if next == len(a.sieve.tags) {
				return
			}
			tag := &a.sieve.tags[next]
			value := tagOf(ev, tag.name)
			value.Text = norm.NFC.String(value.Text)
			watchers = tag.byValue[value]
		}
	}
}

// makeSieve files each of the attribute's triggers under its tag with the most values, which rules out the most.
func (a *Attr) makeSieve() {
	var watchers []watcher
	values := map[string]map[event.Scalar]bool{}
	for _, q := range a.Watchers {
		for _, where := range q.filters(a) {
			watchers = append(watchers, watcher{q, where})
			for _, test := range where {
				if values[test.Tag] == nil {
					values[test.Tag] = map[event.Scalar]bool{}
				}
				for _, value := range test.OneOf {
					values[test.Tag][value] = true
				}
			}
		}
	}
	for _, w := range watchers {
		var best *Test
		for i, test := range w.where {
			if len(test.OneOf) > 0 && (best == nil || len(values[test.Tag]) > len(values[best.Tag])) {
				best = &w.where[i]
			}
		}
		a.sieve.add(w, best)
	}
}

func (s *sieve) add(w watcher, by *Test) {
	if by == nil {
		s.unsorted = append(s.unsorted, w)
		return
	}
	if len(w.where) == 1 {
		w.where = nil // the lookup is its only test
	}
	tag := s.tag(by.Tag)
	for _, value := range by.OneOf {
		tag.byValue[value] = append(tag.byValue[value], w)
	}
}

func (s *sieve) tag(name string) *sievedTag {
	for i := range s.tags {
		if s.tags[i].name == name {
			return &s.tags[i]
		}
	}
	s.tags = append(s.tags, sievedTag{name, map[event.Scalar][]watcher{}})
	return &s.tags[len(s.tags)-1]
}

// filters lists what the quest asks of an attribute's events. Tiers, which ask the same in a row, give one.
func (q *Quest) filters(attr *Attr) (filters []Where) {
	if q.Eager {
		return []Where{nil}
	}
	for _, t := range q.triggers {
		repeats := len(filters) > 0 && filters[len(filters)-1].same(t.Where)
		if t.Attr == attr && !repeats {
			filters = append(filters, t.Where)
		}
	}
	return filters
}

// Heeds reports whether an event of an attribute that the quest watches can matter to it, whatever
// the player's state. One that no `where` matches still can, if it starts the quest's clocks.
func (q *Quest) Heeds(attr *Attr, ev *event.Event) bool {
	if q.Eager {
		return true
	}
	for i := range q.triggers {
		if t := &q.triggers[i]; t.Attr == attr && t.Where.MatchEvent(ev) {
			return true
		}
	}
	return false
}
