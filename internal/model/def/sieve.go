package def

import (
	"iter"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/model/event"
)

// A sieve goes from an event's tags straight to the quests or statistics that may heed it, so that the others cost
// nothing.
type sieve[T any] struct {
	tags     []sievedTag[T]
	unsorted []watcher[T] // those with no list of values to look up
}

type sievedTag[T any] struct {
	name    string
	byValue map[event.Scalar][]watcher[T]
}

// A watcher is a quest or a statistic, and what an event that reaches it must still pass.
type watcher[T any] struct {
	target T
	where  Where
}

// Heeding yields the quests for which Heeds holds. They come in no order, and some more than once.
func (a *Attr) Heeding(ev *event.Event) iter.Seq[*Quest] {
	return func(yield func(*Quest) bool) { a.watchers.sift(ev, yield) }
}

// Feeding yields, once each, the statistics whose `where` the event passes.
func (a *Attr) Feeding(ev *event.Event) iter.Seq[*Attr] {
	return func(yield func(*Attr) bool) { a.statistics.sift(ev, yield) }
}

func (s *sieve[T]) sift(ev *event.Event, yield func(T) bool) {
	watchers := s.unsorted
	for next := 0; ; next++ {
		for _, w := range watchers {
			if w.where.MatchEvent(ev) && !yield(w.target) {
				return
			}
		}
		if next == len(s.tags) {
			return
		}
		tag := &s.tags[next]
		value := TagOf(ev, tag.name)
		value.Text = norm.NFC.String(value.Text)
		watchers = tag.byValue[value]
	}
}

func (a *Attr) makeSieves() {
	var quests []watcher[*Quest]
	for _, q := range a.Watchers {
		for _, where := range q.filters(a) {
			quests = append(quests, watcher[*Quest]{q, where})
		}
	}
	var statistics []watcher[*Attr]
	for _, statistic := range a.Feeds {
		statistics = append(statistics, watcher[*Attr]{statistic, statistic.Statistic.Where})
	}
	a.watchers, a.statistics = newSieve(quests), newSieve(statistics)
}

// newSieve files each watcher under its tag with the most values, which rules out the most.
func newSieve[T any](watchers []watcher[T]) (s sieve[T]) {
	values := map[string]map[event.Scalar]bool{}
	for _, w := range watchers {
		for _, test := range w.where {
			if values[test.Tag] == nil {
				values[test.Tag] = map[event.Scalar]bool{}
			}
			for _, value := range test.OneOf {
				values[test.Tag][value] = true
			}
		}
	}
	for _, w := range watchers {
		var best *Test
		for i, test := range w.where {
			lists := len(test.OneOf) > 0 && !test.Not
			if lists && (best == nil || len(values[test.Tag]) > len(values[best.Tag])) {
				best = &w.where[i]
			}
		}
		s.add(w, best)
	}
	return s
}

func (s *sieve[T]) add(w watcher[T], by *Test) {
	if by == nil {
		s.unsorted = append(s.unsorted, w)
		return
	}
	if len(w.where) == 1 {
		w.where = nil // the lookup is its only test
	}
	tag := s.tag(by.Tag)
	filed := map[event.Scalar]bool{} // a list may name a value twice
	for _, value := range by.OneOf {
		if !filed[value] {
			filed[value], tag.byValue[value] = true, append(tag.byValue[value], w)
		}
	}
}

func (s *sieve[T]) tag(name string) *sievedTag[T] {
	for i := range s.tags {
		if s.tags[i].name == name {
			return &s.tags[i]
		}
	}
	s.tags = append(s.tags, sievedTag[T]{name, map[event.Scalar][]watcher[T]{}})
	return &s.tags[len(s.tags)-1]
}

// filters lists what the quest asks of an attribute's events. Tiers, which ask the same in a row, give one.
func (q *Quest) filters(attr *Attr) (filters []Where) {
	if q.startedBy(attr) {
		return []Where{nil}
	}
	for _, t := range slices.Concat(q.triggers, q.feeds) {
		repeats := len(filters) > 0 && filters[len(filters)-1].same(t.Where)
		if t.Attr == attr && !repeats {
			filters = append(filters, t.Where)
		}
	}
	return filters
}

// startedBy reports whether even an event that no `where` matches matters, because it starts the quest's clocks.
func (q *Quest) startedBy(attr *Attr) bool {
	return q.Eager && slices.ContainsFunc(q.triggers, func(t Trigger) bool { return t.Attr == attr })
}

// Heeds reports whether an event can matter to the quest, whatever the player's state.
func (q *Quest) Heeds(attr *Attr, ev *event.Event) bool {
	matches := func(t Trigger) bool { return t.Attr == attr && t.Where.MatchEvent(ev) }
	return q.startedBy(attr) || slices.ContainsFunc(q.triggers, matches) || slices.ContainsFunc(q.feeds, matches)
}
