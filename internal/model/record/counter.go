package record

import (
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// Counter is what one condition has counted. Copies share their lists, so a list is replaced, never changed.
type Counter struct {
	Key string
	N   int64

	// For a condition that goes by days.
	Day  def.Day // the latest day counted
	AtMs int64   // the latest event counted

	// For `max_per_day`: what Day, and the day before it, added.
	Today, Yesterday int64

	// For `max_per_week`: the first day of the latest week counted, and what that week and the one before it added.
	Week               def.Day
	ThisWeek, LastWeek int64

	// For `distinct`.
	Seen Seen

	// For `days` and `streak`: bit i says that the day i before Day has been counted.
	Days uint64

	// For `streak`.
	First  def.Day  // of the streak that ends on Day
	EndsMs int64    // when that streak breaks, by the calendar in which it was last counted
	Broken []Streak // the earlier ones that a late day could still mend, oldest first

	// For `reset_on`.
	ResetMs int64 // the latest loss
	Wins    []Win // the latest ones, oldest first
}

// DaysBack is how many days before its latest a counter remembers.
const DaysBack = 32

// AllDays is Counter.Days with every remembered day counted.
const AllDays = 1<<(DaysBack+1) - 1

// Streak is a row of days.
type Streak struct {
	First, Last def.Day
	N           int64
}

// Win is what one event added to a counter that a loss sets back.
type Win struct{ AtMs, N int64 }

// Equal reports whether two counters hold the same.
func (c *Counter) Equal(o *Counter) bool {
	return c.Key == o.Key && c.N == o.N && c.Day == o.Day && c.AtMs == o.AtMs &&
		c.Today == o.Today && c.Yesterday == o.Yesterday && c.Days == o.Days &&
		c.Week == o.Week && c.ThisWeek == o.ThisWeek && c.LastWeek == o.LastWeek && c.Seen == o.Seen &&
		c.First == o.First && c.EndsMs == o.EndsMs && slices.Equal(c.Broken, o.Broken) &&
		c.ResetMs == o.ResetMs && slices.Equal(c.Wins, o.Wins)
}

// Counter returns the counter with this key, or a zero one.
func (t *Task) Counter(key string) Counter {
	for i := range t.Counters {
		if t.Counters[i].Key == key {
			return t.Counters[i]
		}
	}
	return Counter{Key: key}
}

// Count returns the count of the counter with this key, or 0.
func (t *Task) Count(key string) int64 {
	for i := range t.Counters {
		if t.Counters[i].Key == key {
			return t.Counters[i].N
		}
	}
	return 0
}

// AddCount adds to the count of the counter with this key.
func (t *Task) AddCount(key string, n int64) {
	for i := range t.Counters {
		if t.Counters[i].Key == key {
			t.Counters[i].N += n
			return
		}
	}
	t.Counters = append(t.Counters, Counter{Key: key, N: n})
}

// SetCounter adds or replaces a counter.
func (t *Task) SetCounter(c Counter) {
	for i := range t.Counters {
		if t.Counters[i].Key == c.Key {
			t.Counters[i] = c
			return
		}
	}
	t.Counters = append(t.Counters, c)
}

func sameCounters(a, b []Counter) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !a[i].Equal(&b[i]) {
			return false
		}
	}
	return true
}

// counter writes a bare count as a number, and anything more as an object.
func (w *writer) counter(c *Counter) {
	w.key(c.Key)
	if c.Equal(&Counter{Key: c.Key, N: c.N}) {
		w.number(c.N)
		return
	}
	w.put('{')
	w.int('n', "count", c.N)
	w.int('d', "day", int64(c.Day))
	w.int('a', "at", c.AtMs)
	w.int('t', "today", c.Today)
	w.int('y', "yesterday", c.Yesterday)
	w.int('m', "days", int64(c.Days))
	w.int('f', "first", int64(c.First))
	w.int('e', "ends", c.EndsMs)
	w.int('r', "reset", c.ResetMs)
	w.int('W', "week", int64(c.Week))
	w.int('T', "this_week", c.ThisWeek)
	w.int('L', "last_week", c.LastWeek)
	if c.Seen != "" {
		w.name('s', "seen")
		w.seen(c.Seen)
	}
	if len(c.Broken) > 0 {
		w.name('b', "broken")
		w.put('[')
		for _, streak := range c.Broken {
			w.list(int64(streak.First), int64(streak.Last), streak.N)
		}
		w.put(']')
	}
	if len(c.Wins) > 0 {
		w.name('w', "wins")
		w.put('[')
		var previousMs int64
		for _, win := range c.Wins {
			w.list(win.AtMs-previousMs, win.N)
			previousMs = win.AtMs
		}
		w.put(']')
	}
	w.put('}')
}

func (c *Counter) decode(s *scanner) {
	switch s.peek() {
	case '{':
		c.decodeObject(s)
	case '[':
		// Format 1 did not remember the days before the latest, so none of them may count again.
		var day int64
		s.list(&c.N, &day, &c.Today)
		c.Day, c.Yesterday, c.Days = s.checkDay(day), math.MaxInt64, AllDays
	default:
		c.N = s.int()
	}
}

func (c *Counter) decodeObject(s *scanner) {
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "n", "count":
			c.N = s.int()
		case "d", "day":
			c.Day = s.day()
		case "a", "at":
			c.AtMs = s.int()
		case "t", "today":
			c.Today = s.int()
		case "y", "yesterday":
			c.Yesterday = s.int()
		case "m", "days":
			c.Days = uint64(s.upTo(AllDays))
		case "f", "first":
			c.First = s.day()
		case "e", "ends":
			c.EndsMs = s.int()
		case "r", "reset":
			c.ResetMs = s.int()
		case "W", "week":
			c.Week = s.day()
		case "T", "this_week":
			c.ThisWeek = s.int()
		case "L", "last_week":
			c.LastWeek = s.int()
		case "s", "seen":
			c.Seen = s.seen()
		case "b", "broken":
			for more := s.first('[', ']'); more; more = s.next(']') {
				var first, last, n int64
				s.list(&first, &last, &n)
				c.Broken = append(c.Broken, Streak{s.checkDay(first), s.checkDay(last), n})
			}
		case "w", "wins":
			var atMs int64
			for more := s.first('[', ']'); more; more = s.next(']') {
				var laterMs, n int64
				s.list(&laterMs, &n)
				atMs += laterMs
				c.Wins = append(c.Wins, Win{atMs, n})
			}
		default:
			s.fail("a known name")
		}
	}
}
