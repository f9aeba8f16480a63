package historyline

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
)

// lineBytes is where a line is ended and the next begun, so that each fits a Kafka message and a MySQL packet.
const lineBytes = 32 << 10

// Writer spells one commit's records as Decode reads them, with no reflection.
type Writer struct {
	buf        []byte
	player     string
	rev, nonce int64
	rows       int
	start      int    // of the open line
	list       string // the open line's open list; empty if no line is open
}

// NewWriter appends to buf.
func NewWriter(buf []byte, player string, rev int64) Writer {
	return Writer{buf: buf, player: player, rev: rev, nonce: rand.Int64N(maxNonce)}
}

// Log adds the rows by time. At one instant transitions come first, then grants, then messages.
func (w *Writer) Log(log *effect.Log) {
	moves, grants, messages := log.Moves, log.Grants, log.Messages
	for len(moves)+len(grants)+len(messages) > 0 {
		grantMs, messageMs := int64(math.MaxInt64), int64(math.MaxInt64)
		if len(grants) > 0 {
			grantMs = grants[0].TimeMs
		}
		if len(messages) > 0 {
			messageMs = messages[0].TimeMs
		}
		switch {
		case len(moves) > 0 && moves[0].TimeMs <= min(grantMs, messageMs):
			w.row(Move, &moves[0].Origin)
			w.text(`,"f":`, moves[0].From)
			w.text(`,"o":`, moves[0].To)
			moves = moves[1:]
		case len(grants) > 0 && grantMs <= messageMs:
			w.row(Grant, &grants[0].Origin)
			w.text(`,"id":`, grants[0].ID)
			w.text(`,"it":`, grants[0].Item)
			w.number(`,"am":`, grants[0].Amount)
			w.text(`,"b":`, grants[0].Box)
			w.text(`,"m":`, grants[0].Meta)
			grants = grants[1:]
		default:
			w.row(Message, &messages[0].Origin)
			w.text(`,"id":`, messages[0].ID)
			w.text(`,"m":`, messages[0].Template)
			messages = messages[1:]
		}
		w.buf = append(w.buf, '}')
	}
}

// State adds how a quest stands. It follows Log.
func (w *Writer) State(quest uint32, epoch int64, rec *record.Quest) {
	state, period := "active", cmp.Or(rec.Period, rec.RoundDay, rec.Opened)
	if rec.Done {
		state = "done"
	} else if rec.Phase != record.Open {
		state = "expired"
	}
	w.item("states")
	w.buf = jsonout.Int(w.buf, `{"q":`, int64(quest))
	w.number(`,"e":`, epoch)
	w.number(`,"d":`, int64(period))
	w.text(`,"s":`, state)
	w.buf = append(w.buf, `,"a":{`...)
	for i := range rec.Tasks {
		if task := &rec.Tasks[i]; task.Persistent && !task.Undealt {
			w.buf = strconv.AppendUint(append(jsonout.Comma(w.buf), '"'), uint64(task.ID), 10)
			w.text(`":`, task.State.String())
		}
	}
	w.buf = append(w.buf, "}}"...)
}

// Lines ends the last line, and returns the buffer.
func (w *Writer) Lines() []byte {
	if w.list != "" {
		w.buf, w.list = append(w.buf, "]}\n"...), ""
	}
	return w.buf
}

func (w *Writer) row(kind string, o *effect.Origin) {
	w.item("rows")
	w.rows++
	w.text(`{"k":`, kind)
	w.number(`,"t":`, o.TimeMs)
	w.number(`,"q":`, int64(o.Quest))
	w.number(`,"e":`, o.Epoch)
	w.number(`,"d":`, int64(o.Period))
	w.number(`,"a":`, int64(o.Task))
	w.number(`,"n":`, o.Run)
	w.text(`,"y":`, o.Reason)
}

// item makes room for one more in the named list.
func (w *Writer) item(list string) {
	if len(w.buf)-w.start > lineBytes {
		w.Lines()
	}
	switch w.list {
	case list:
		w.buf = append(w.buf, ',')
		return
	case "":
		w.start = len(w.buf)
		w.number(`{"v":`, Format)
		w.text(`,"p":`, w.player)
		w.number(`,"r":`, w.rev)
		w.number(`,"x":`, w.nonce)
		w.number(`,"i":`, int64(w.rows))
	default:
		w.buf = append(w.buf, ']')
	}
	w.buf, w.list = append(append(append(w.buf, `,"`...), list...), `":[`...), list
}

func (w *Writer) number(prefix string, n int64) {
	if n != 0 {
		w.buf = jsonout.Int(w.buf, prefix, n)
	}
}

func (w *Writer) text(prefix, s string) {
	if s != "" {
		w.buf = jsonout.String(append(w.buf, prefix...), s)
	}
}
