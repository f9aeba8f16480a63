package record

import (
	"math"

	"github.com/questd/questd/internal/model/def"
)

// Every field is read under its one-letter name and its long one, whichever Style wrote it.
// An unknown name is an error: rewriting the record would lose it.

func (h *Header) decode(text string) error {
	s := scanner{text: text}
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "v", "format":
			h.Format = s.upTo(Format)
		case "c", "catalog":
			h.Catalog = s.int()
		case "t", "clock":
			h.ClockMs = s.int()
		case "d", "due":
			h.DueMs = s.int()
		case "a", "again":
			h.AgainMs = s.int()
		case "s", "sweep":
			h.SweepMs = s.int()
		case "x", "erasures":
			h.Erasures = s.int()
		case "w", "release":
			h.ReleaseMs = s.int()
		case "m", "admitted":
			for more := s.first('[', ']'); more; more = s.next(']') {
				h.Admitted = append(h.Admitted, uint32(s.upTo(math.MaxUint32)))
			}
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
		s.list(&box.Amount, &box.Openings)
		h.Boxes = append(h.Boxes, box)
	}
}

func (v *Value) decode(text string) error {
	s := scanner{text: text}
	s.expect('[')
	v.N = s.int()
	s.expect(',')
	v.AtMs = s.int()
	v.ChangedMs = v.AtMs
	if s.take(',') {
		v.ChangedMs = v.AtMs - s.int()
		s.expect(',')
		v.SetMs = v.AtMs - s.int()
	}
	if s.take(',') {
		v.Seen = s.seen()
	}
	s.expect(']')
	return s.end()
}

func (q *Quest) decode(text string) error {
	s := scanner{text: text}
	q.decodeFrom(&s)
	return s.end()
}

func (q *Quest) decodeFrom(s *scanner) {
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "t", "tasks":
			q.decodeTasks(s)
		case "b", "started":
			q.StartedSec = s.int()
		case "q", "enough":
			q.Completed = s.flag()
		case "p", "period":
			q.Period = s.day()
		case "o", "opened":
			q.Opened = s.day()
		case "g", "restarts":
			q.Restarts = s.int()
		case "x", "phase":
			q.Phase = Phase(s.upTo(int64(Over)))
		case "f", "done":
			q.Done = s.flag()
		case "e", "ever":
			q.Ever.Reached = s.flag()
		case "u", "unlocked":
			q.Unlocked = s.flag()
		case "U", "unlocked_at":
			q.UnlockedMs = s.int()
		case "E", "ever_before":
			q.Ever.Before = s.flag()
		case "F", "ever_at":
			q.Ever.AtMs = s.int()
		case "c", "completed":
			q.EverCompleted.Reached = s.flag()
		case "C", "completed_before":
			q.EverCompleted.Before = s.flag()
		case "A", "completed_at":
			q.EverCompleted.AtMs = s.int()
		case "v", "revealed":
			q.Revealed = s.flag()
		case "R", "round":
			q.Round = s.int()
		case "D", "round_day":
			q.RoundDay = s.day()
		case "Y", "played_round":
			q.PlayedRound = s.int()
		case "h", "carried":
			q.Carried = int(s.upTo(def.MaxTasks))
		case "y", "played":
			q.Played = s.day()
		case "l", "last":
			q.LastMs = s.int()
		case "s", "summed":
			q.Summed = s.flag()
		case "z", "end":
			q.EndMs = s.int()
		case "i", "outside":
			q.Outside = s.flag()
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
		case "G", "rewarded":
			q.Rewarded = s.flag()
		case "W", "waived":
			q.Waived = s.flag()
		case "M", "made_good":
			q.MadeGood = s.day()
		case "k", "paid":
			q.decodePaid(s)
		case "d", "data":
			for more := s.first('{', '}'); more; more = s.next('}') {
				q.Data = append(q.Data, Datum{Key: s.key(), Value: s.raw()})
			}
		default:
			s.fail("a known name")
		}
	}
	q.Completed = q.Completed || q.Done
	q.EverCompleted.Reached = q.EverCompleted.Reached || q.Ever.Reached
	q.EverCompleted.Before = q.EverCompleted.Before || q.Ever.Before
}

func (q *Quest) decodeTasks(s *scanner) {
	var lastID uint32
	for more := s.first('[', ']'); more; more = s.next(']') {
		first := len(q.Tasks)
		q.addTask().ID = lastID + 1
		var ids [8]uint32
		for _, id := range q.Tasks[first].decode(s, ids[:0]) {
			t := q.addTask()
			room := t.Counters
			*t = q.Tasks[first]
			t.ID, t.Counters = id, append(room, t.Counters...)
		}
		lastID = q.Tasks[len(q.Tasks)-1].ID
	}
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

// decode reads a task, and appends the ids of those that stand as it does.
func (t *Task) decode(s *scanner, alike []uint32) []uint32 {
	t.State, t.Persistent = Active, true
	for more := s.first('{', '}'); more; more = s.next('}') {
		switch s.key() {
		case "i", "id":
			t.ID = uint32(s.upTo(math.MaxUint32))
		case "c", "counters":
			t.decodeCounters(s)
		case "+", "alike":
			alike = decodeAlike(s, t.ID, alike)
		case "s", "state":
			t.State = State(s.upTo(int64(Expired)))
		case "f", "did":
			t.WasDone = s.flag()
		case "l", "loops":
			t.Loops = s.int()
		case "t", "since":
			t.SinceMs = s.int()
		case "a", "accepted":
			t.FromMs = s.int()
		case "b", "began":
			t.BeganMs = s.int()
		case "d", "dealt":
			t.DealtMs = s.int()
		case "g", "started":
			t.Started = s.flag()
		case "z", "stopped":
			t.StoppedMs = s.int()
		case "u", "used":
			t.Used = s.int()
		case "k", "claimed_late":
			t.ClaimedLate = s.flag()
		case "n", "opened_late":
			t.OpenedLate = s.flag()
		case "x", "cut":
			t.Interrupted, t.InterruptedIn = true, State(s.upTo(int64(Expired)))
		case "o", "out":
			t.Undealt = s.flag()
		case "h", "held":
			t.Deferred = s.flag()
		default:
			s.fail("a known name")
		}
	}
	return alike
}

// decodeAlike appends a list of ids, or so many as a number says, counting on from first.
func decodeAlike(s *scanner, first uint32, ids []uint32) []uint32 {
	if s.peek() != '[' {
		for i := range uint32(s.upTo(def.MaxTasks)) {
			ids = append(ids, first+1+i)
		}
		return ids
	}
	for more := s.first('[', ']'); more; more = s.next(']') {
		ids = append(ids, uint32(s.upTo(math.MaxUint32)))
	}
	return ids
}

func (t *Task) decodeCounters(s *scanner) {
	for more := s.first('{', '}'); more; more = s.next('}') {
		c := Counter{Key: s.key()}
		c.decode(s)
		t.Counters = append(t.Counters, c)
	}
}
