package record

import (
	"strconv"

	"github.com/questd/questd/internal/jsonout"
)

// writer appends compact JSON and leaves out whatever is zero.
type writer struct {
	buf  []byte
	long bool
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

func (w *writer) number(n int64) { w.buf = strconv.AppendInt(w.buf, n, 10) }

func (w *writer) list(numbers ...int64) {
	w.put('[')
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
	w.int('c', "catalog", h.Catalog)
	w.int('t', "clock", h.ClockMs)
	w.int('d', "due", h.DueMs)
	w.int('a', "again", h.AgainMs)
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

func (w *writer) quest(q *Quest) {
	w.put('{')
	w.int('p', "period", int64(q.Period))
	w.int('o', "opened", int64(q.Opened))
	w.int('g', "restarts", q.Restarts)
	w.int('x', "phase", int64(q.Phase))
	w.flag('f', "done", q.Done)
	w.flag('e', "ever", q.Ever)
	w.flag('u', "unlocked", q.Unlocked)
	w.int('r', "rerolls", int64(q.Rerolls))
	w.int('a', "added", q.AddedMs)
	w.int('w', "shadow", q.Shadow)
	w.flag('n', "paid_finish", q.PaidFinish)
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
		w.put('[')
		for i := range q.Tasks {
			if q.Tasks[i].Kept {
				w.task(&q.Tasks[i])
			}
		}
		w.put(']')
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

func (w *writer) task(t *Task) {
	w.buf = append(jsonout.Comma(w.buf), '{')
	w.int('i', "id", int64(t.ID))
	if t.State != Active {
		w.name('s', "state")
		w.number(int64(t.State))
	}
	if t.Cut {
		w.name('x', "cut")
		w.number(int64(t.CutFrom))
	}
	w.flag('f', "did", t.Did)
	w.flag('o', "out", t.Out)
	w.flag('h', "held", t.Held)
	w.int('l', "loops", t.Loops)
	w.int('t', "since", t.SinceMs)
	w.int('a', "accepted", t.AcceptedMs)
	if len(t.Counters) > 0 {
		w.name('c', "counters")
		w.put('{')
		for _, c := range t.Counters {
			w.key(c.Key)
			if c.Day == 0 {
				w.number(c.N)
			} else {
				w.list(c.N, int64(c.Day), c.Today)
			}
		}
		w.put('}')
	}
	w.put('}')
}
