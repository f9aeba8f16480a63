package record

import (
	"strconv"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/jsonout"
)

// writer appends compact JSON and leaves out whatever is zero.
type writer struct {
	buf   []byte
	start int // of the field in hand
	long  bool
}

func (w *writer) name(short byte, long string) {
	w.buf = jsonout.Comma(w.buf)
	if w.long {
		w.buf = append(jsonout.String(w.buf, long), ':')
		return
	}
	w.buf = append(w.buf, '"', short, '"', ':')
}

func (w *writer) key(text string) {
	w.buf = append(jsonout.String(jsonout.Comma(w.buf), text), ':')
}

func (w *writer) put(c byte) { w.buf = append(w.buf, c) }

// begin opens a list or an object, after a comma if it follows another in a list.
func (w *writer) begin(c byte) {
	if last := len(w.buf) - 1; last >= w.start && (w.buf[last] == ']' || w.buf[last] == '}') {
		w.put(',')
	}
	w.put(c)
}

func (w *writer) number(n int64) { w.buf = strconv.AppendInt(w.buf, n, 10) }

func (w *writer) list(numbers ...int64) {
	w.begin('[')
	for _, n := range numbers {
		w.buf = jsonout.Comma(w.buf)
		w.number(n)
	}
	w.put(']')
}

func (w *writer) int(short byte, long string, n int64) {
	if n != 0 {
		w.name(short, long)
		w.number(n)
	}
}

func (w *writer) flag(short byte, long string, set bool) {
	if set {
		w.int(short, long, 1)
	}
}

func (w *writer) header(h *Header) {
	w.put('{')
	w.int('v', "format", h.Format)
	w.int('c', "catalog", h.Catalog)
	w.int('t', "clock", h.ClockMs)
	w.int('d', "due", h.DueMs)
	w.int('a', "again", h.AgainMs)
	w.int('s', "sweep", h.SweepMs)
	w.int('x', "erasures", h.Erasures)
	w.int('w', "release", h.ReleaseMs)
	if len(h.Admitted) > 0 {
		w.name('m', "admitted")
		w.put('[')
		for _, quest := range h.Admitted {
			w.buf = jsonout.Comma(w.buf)
			w.number(int64(quest))
		}
		w.put(']')
	}
	if len(h.Boxes) > 0 {
		w.name('b', "boxes")
		w.put('{')
		for _, box := range h.Boxes {
			w.key(box.Name)
			w.list(box.Amount, box.Openings)
		}
		w.put('}')
	}
	w.put('}')
}

// value gives its further times as spans before AtMs, which are mostly 0.
func (w *writer) value(v *Value) {
	if v.ChangedMs == v.AtMs && v.SetMs == 0 && v.Seen == "" {
		w.list(v.N, v.AtMs)
		return
	}
	w.list(v.N, v.AtMs, v.AtMs-v.ChangedMs, v.AtMs-v.SetMs)
	if v.Seen != "" {
		w.buf[len(w.buf)-1] = ',' // the list goes on
		w.seen(v.Seen)
		w.put(']')
	}
}

func (w *writer) quest(q *Quest) {
	w.begin('{')
	w.int('p', "period", int64(q.Period))
	w.int('o', "opened", int64(q.Opened))
	w.int('g', "restarts", q.Restarts)
	w.int('x', "phase", int64(q.Phase))
	w.flag('f', "done", q.Done)
	w.int('b', "started", q.StartedSec)
	w.flag('q', "enough", q.Completed && !q.Done) // being done implies it
	w.flag('e', "ever", q.Ever.Reached)
	w.flag('u', "unlocked", q.Unlocked)
	w.int('U', "unlocked_at", q.UnlockedMs)
	w.flag('E', "ever_before", q.Ever.Before)
	w.int('F', "ever_at", q.Ever.AtMs)
	w.flag('c', "completed", q.EverCompleted.Reached && !q.Ever.Reached) // being done implies it
	w.flag('C', "completed_before", q.EverCompleted.Before && !q.Ever.Before)
	w.int('A', "completed_at", q.EverCompleted.AtMs)
	w.flag('v', "revealed", q.Revealed)
	w.int('R', "round", q.Round)
	w.int('D', "round_day", int64(q.RoundDay))
	w.int('Y', "played_round", q.PlayedRound)
	w.int('h', "carried", int64(q.Carried))
	w.int('y', "played", int64(q.Played))
	w.int('l', "last", q.LastMs)
	w.flag('s', "summed", q.Summed)
	w.int('z', "end", q.EndMs)
	w.flag('i', "outside", q.Outside)
	w.int('r', "rerolls", int64(q.Rerolls))
	w.int('a', "added", q.AddedMs)
	w.int('w', "shadow", q.Shadow)
	w.flag('n', "paid_finish", q.PaidFinish)
	w.flag('G', "rewarded", q.Rewarded)
	w.flag('W', "waived", q.Waived)
	w.int('M', "made_good", int64(q.MadeGood))
	if len(q.Paid) > 0 {
		w.name('k', "paid")
		w.paid(q.Paid)
	}
	if q.Team != "" {
		w.name('m', "team")
		w.buf = jsonout.String(w.buf, q.Team)
	}
	if len(q.Data) > 0 {
		w.name('d', "data")
		w.buf = AppendData(w.buf, q.Data)
	}
	if q.Begun() {
		w.name('t', "tasks")
		w.tasks(q.Tasks)
	}
	w.put('}')
}

// AppendData writes a quest's data as a JSON object.
func AppendData(buf []byte, data []Datum) []byte {
	w := writer{buf: append(buf, '{')}
	for _, datum := range data {
		w.key(datum.Key)
		w.buf = append(w.buf, datum.Value...)
	}
	return append(w.buf, '}')
}

// tasks writes those that stand alike only once, so that tiers take little room.
func (w *writer) tasks(rest []Task) {
	w.put('[')
	var lastID uint32
	for len(rest) > 0 {
		alike := 1
		for alike < len(rest) && rest[0].equalButForID(&rest[alike]) {
			alike++
		}
		if rest[0].Persistent {
			w.begin('{')
			w.ids(rest[:alike], lastID)
			w.task(&rest[0])
			w.put('}')
			lastID = rest[alike-1].ID
		}
		rest = rest[alike:]
	}
	w.put(']')
}

// ids names tasks that stand alike. Most quests number theirs 1, 2, 3, so a first id that follows lastID is left
// out, and the others are given by their number if they go on counting.
func (w *writer) ids(alike []Task, lastID uint32) {
	first := int64(alike[0].ID)
	if first != int64(lastID)+1 {
		w.name('i', "id")
		w.number(first)
	}
	counting := len(alike) <= def.MaxTasks
	for i := range alike {
		counting = counting && int64(alike[i].ID) == first+int64(i)
	}
	if counting {
		w.int('+', "alike", int64(len(alike)-1))
		return
	}
	w.name('+', "alike")
	w.put('[')
	for i := range alike[1:] {
		w.buf = jsonout.Comma(w.buf)
		w.number(int64(alike[1+i].ID))
	}
	w.put(']')
}

// task writes all but the id.
func (w *writer) task(t *Task) {
	if t.State != Active {
		w.name('s', "state")
		w.number(int64(t.State))
	}
	if t.Interrupted {
		w.name('x', "cut")
		w.number(int64(t.InterruptedIn))
	}
	w.flag('f', "did", t.WasDone)
	w.flag('o', "out", t.Undealt)
	w.flag('h', "held", t.Deferred)
	w.int('l', "loops", t.Loops)
	w.int('t', "since", t.SinceMs)
	w.int('a', "accepted", t.FromMs)
	w.int('b', "began", t.BeganMs)
	w.int('d', "dealt", t.DealtMs)
	w.flag('g', "started", t.Started)
	w.int('z', "stopped", t.StoppedMs)
	w.int('u', "used", t.Used)
	w.flag('k', "claimed_late", t.ClaimedLate)
	w.flag('n', "opened_late", t.OpenedLate)
	if len(t.Counters) > 0 {
		w.name('c', "counters")
		w.put('{')
		for i := range t.Counters {
			w.counter(&t.Counters[i])
		}
		w.put('}')
	}
}
