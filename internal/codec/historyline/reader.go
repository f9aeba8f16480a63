package historyline

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/questd/questd/internal/model/def"
)

// reader reads what Writer and Stamp spell, in their order and with no reflection. That is nearly every line.
// It gives up on all else, such as escapes, actions and damage, and Decode leaves those to encoding/json.
type reader struct {
	rest   string
	gaveUp bool
}

// readWritten returns what encoding/json would, or nil.
func readWritten(line []byte) *Record {
	needsEscape := func(c byte) bool { return c < ' ' || c == '\\' }
	if slices.ContainsFunc(line, needsEscape) || !utf8.Valid(line) {
		return nil
	}
	in, r := reader{rest: string(line)}, new(Record)
	in.expect(`{`)
	if strings.HasPrefix(in.rest, `"store":`) {
		r.Store = in.text(`"store":`)
		r.Seq = number[int64](&in, `,"seq":`)
		in.expect(`,`)
	}
	r.Format = number[int](&in, `"v":`)
	r.Player = in.text(`,"p":`)
	r.Rev = number[int64](&in, `,"r":`)
	r.Nonce = number[int64](&in, `,"x":`)
	r.First = number[int](&in, `,"i":`)
	r.Rows = list(&in, `,"rows":[`, in.row)
	r.States = list(&in, `,"states":[`, in.state)
	if in.gaveUp || in.rest != `}` || r.Format != Format {
		return nil
	}
	return r
}

func (in *reader) row() (row Row) {
	row.Kind = in.text(`{"k":`)
	row.TimeMs = number[int64](in, `,"t":`)
	row.Quest = number[uint32](in, `,"q":`)
	row.Epoch = number[int64](in, `,"e":`)
	row.Period = number[def.Day](in, `,"d":`)
	row.Task = number[uint32](in, `,"a":`)
	row.Run = number[int64](in, `,"n":`)
	row.Reason = in.text(`,"y":`)
	row.From = in.text(`,"f":`)
	row.To = in.text(`,"o":`)
	row.Ref = in.text(`,"id":`)
	row.Item = in.text(`,"it":`)
	row.Amount = number[int64](in, `,"am":`)
	row.Box = in.text(`,"b":`)
	row.Text = in.text(`,"m":`)
	return row
}

func (in *reader) state() (state State) {
	state.Quest = number[uint32](in, `{"q":`)
	state.Epoch = number[int64](in, `,"e":`)
	state.Period = number[def.Day](in, `,"d":`)
	state.State = in.text(`,"s":`)
	in.expect(`,"a":`)
	end := strings.IndexByte(in.rest, '}') + 1
	state.Tasks, in.rest = []byte(in.rest[:end]), in.rest[end:]
	in.require(end > 0 && state.Tasks[0] == '{' && json.Valid(state.Tasks))
	return state
}

// list, like number and text, returns the zero value if its prefix is not next: Writer leaves out what is zero.
func list[T any](in *reader, prefix string, members func() T) (items []T) {
	if !in.skip(prefix) {
		return nil
	}
	for more := true; more && !in.gaveUp; more = in.skip(`,`) {
		in.require(strings.HasPrefix(in.rest, `{`))
		items = append(items, members())
		in.expect(`}`)
	}
	in.expect(`]`)
	return items
}

func number[T ~int | ~int32 | ~int64 | ~uint32](in *reader, prefix string) T {
	if !in.skip(prefix) {
		return 0
	}
	const maxDigits = 18 // so many cannot overflow
	n, digits := int64(0), 0
	for ; digits < len(in.rest) && '0' <= in.rest[digits] && in.rest[digits] <= '9'; digits++ {
		n = 10*n + int64(in.rest[digits]-'0')
	}
	in.require(0 < digits && digits <= maxDigits && in.rest[0] != '0' && int64(T(n)) == n)
	in.rest = in.rest[digits:]
	return T(n)
}

func (in *reader) text(prefix string) string {
	if !in.skip(prefix) {
		return ""
	}
	in.expect(`"`)
	text, rest, closed := strings.Cut(in.rest, `"`)
	in.require(closed)
	in.rest = rest
	return text
}

func (in *reader) skip(prefix string) (found bool) {
	in.rest, found = strings.CutPrefix(in.rest, prefix)
	return found
}

func (in *reader) expect(prefix string) { in.require(in.skip(prefix)) }

func (in *reader) require(holds bool) { in.gaveUp = in.gaveUp || !holds }
