package record

import (
	"math"

	"github.com/questd/questd/internal/def"
)

// Every field is read under its one-letter name and its long one, whichever Style wrote it.
// An unknown name is an error: rewriting the record would lose it.

const lastDay = 3_000_000 // in the year 10183

func (h *Header) decode(text string) error {
	s := scanner{text: text}
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "c", "catalog":
			h.Catalog = s.int()
		case "t", "clock":
			h.ClockMs = s.int()
		case "d", "due":
			h.DueMs = s.int()
		case "a", "again":
			h.AgainMs = s.int()
		case "b", "boxes":
			h.decodeBoxes(&s)
		default:
			s.fail("a known name")
		}
	}
	return s.end()
}

func (h *Header) decodeBoxes(s *scanner) {
	for more := s.first('{', '}'); more; more = s.next('}') {
		box := Box{Name: s.key()}
		s.expect('[')
		box.Amount = s.int()
		s.expect(',')
		box.Openings = s.int()
		s.expect(']')
		h.Boxes = append(h.Boxes, box)
	}
}

func (v *Value) decode(text string) error {
	s := scanner{text: text}
	s.expect('[')
	v.N = s.int()
	s.expect(',')
	v.AtMs = s.int()
	s.expect(']')
	return s.end()
}

func (q *Quest) decode(text string) error {
	s := scanner{text: text}
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "t", "tasks":
			for more := s.first('[', ']'); more; more = s.next(']') {
				q.addTask().decode(&s)
			}
		case "p", "period":
			q.Period = def.Day(s.upTo(lastDay))
		case "o", "opened":
			q.Opened = def.Day(s.upTo(lastDay))
		case "g", "restarts":
			q.Restarts = s.int()
		case "x", "phase":
			q.Phase = Phase(s.upTo(int64(Over)))
		case "f", "done":
			q.Done = s.flag()
		case "e", "ever":
			q.Ever = s.flag()
		case "u", "unlocked":
			q.Unlocked = s.flag()
		case "r", "rerolls":
			q.Rerolls = int(s.upTo(math.MaxInt32))
		case "m", "team":
			q.Team = s.string()
		case "a", "added":
			q.AddedMs = s.int()
		case "w", "shadow":
			q.Shadow = s.int()
		case "n", "paid_finish":
			q.PaidFinish = s.flag()
		case "k", "paid":
			q.decodePaid(&s)
		case "d", "data":
			for more := s.first('{', '}'); more; more = s.next('}') {
				q.Data = append(q.Data, Datum{Key: s.key(), Value: s.raw()})
			}
		default:
			s.fail("a known name")
		}
	}
	return s.end()
}

// addTask appends a blank task, reusing the counters' memory of a recycled record.
func (q *Quest) addTask() *Task {
	if len(q.Tasks) == cap(q.Tasks) {
		q.Tasks = append(q.Tasks, Task{})
	} else {
		q.Tasks = q.Tasks[:len(q.Tasks)+1]
	}
	t := &q.Tasks[len(q.Tasks)-1]
	*t = Task{Counters: t.Counters[:0]}
	return t
}

// Align puts the tasks in the order of defs, adding a blank one for each that has no record.
// Tasks that defs no longer names follow them, so that one that comes back is not paid again.
func (q *Quest) Align(defs []*def.Task) {
	for i, d := range defs {
		j := i
		for j < len(q.Tasks) && q.Tasks[j].ID != d.ID {
			j++
		}
		if j == len(q.Tasks) {
			q.addTask().ID = d.ID
		}
		if i != j {
			q.Tasks[i], q.Tasks[j] = q.Tasks[j], q.Tasks[i]
		}
	}
}

func (t *Task) decode(s *scanner) {
	t.State, t.Kept = Active, true
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "i", "id":
			t.ID = uint32(s.upTo(math.MaxUint32))
		case "c", "counters":
			t.decodeCounters(s)
		case "s", "state":
			t.State = State(s.upTo(int64(Expired)))
		case "f", "did":
			t.Did = s.flag()
		case "l", "loops":
			t.Loops = s.int()
		case "t", "since":
			t.SinceMs = s.int()
		case "a", "accepted":
			t.AcceptedMs = s.int()
		case "x", "cut":
			t.Cut, t.CutFrom = true, State(s.upTo(int64(Expired)))
		case "o", "out":
			t.Out = s.flag()
		case "h", "held":
			t.Held = s.flag()
		default:
			s.fail("a known name")
		}
	}
}

func (t *Task) decodeCounters(s *scanner) {
	for more := s.first('{', '}'); more; more = s.next('}') {
		c := Counter{Key: s.key()}
		byDay := s.take('[')
		c.N = s.int()
		if byDay {
			s.expect(',')
			c.Day = def.Day(s.upTo(lastDay))
			s.expect(',')
			c.Today = s.int()
			s.expect(']')
		}
		t.Counters = append(t.Counters, c)
	}
}
