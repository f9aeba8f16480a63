package historyline

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
)

func decodeAll(t *testing.T, lines []byte) (records []*Record) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		r, err := Decode(Stamp(line, "S", 7))
		if err != nil || len(line) > 2*lineBytes || !bytes.Contains(line, Mark(r.Player)) {
			t.Fatalf("%v: %.300s", err, line)
		}
		records = append(records, r)
	}
	return records
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	const player = "a\"\n\\玩家\x00"
	early, late := effect.Origin{TimeMs: 5, Quest: 1<<32 - 1, Epoch: 2, Period: 20000, Task: 3, Run: 4, Reason: "claim"}, effect.Origin{TimeMs: 9}
	w := NewWriter(nil, player, 1234)
	w.Log(&effect.Log{
		Moves:    []effect.Move{{Origin: early, From: "claimable", To: "done"}, {Origin: late, From: "done", To: "reset"}},
		Grants:   []effect.Grant{{Origin: early, ID: "g", Item: "金", Amount: 1<<63 - 1, Box: "piggy"}},
		Messages: []effect.Message{{Origin: early, ID: "m", Template: "two\nlines"}},
	})
	w.State(7, 2, &record.Quest{Done: true, Opened: 20000, Tasks: []record.Task{
		{ID: 1, State: record.Done, Persistent: true}, {ID: 2}, {ID: 3, Persistent: true, Undealt: true}, {ID: 4, State: record.Active, Persistent: true},
	}})
	got := decodeAll(t, w.Lines())
	move := Row{Kind: Move, TimeMs: 5, Quest: 1<<32 - 1, Epoch: 2, Period: 20000, Task: 3, Run: 4, Reason: "claim"}
	grant, message := move, move
	move.From, move.To = "claimable", "done"
	grant.Kind, grant.Ref, grant.Item, grant.Amount, grant.Box = Grant, "g", "金", 1<<63-1, "piggy"
	message.Kind, message.Ref, message.Text = Message, "m", "two\nlines"
	want := []*Record{{
		Store: "S", Seq: 7, Format: 1, Player: player, Rev: 1234, Nonce: w.nonce,
		Rows:   []Row{move, grant, message, {Kind: Move, TimeMs: 9, From: "done", To: "reset"}},
		States: []State{{Quest: 7, Epoch: 2, Period: 20000, State: "done", Tasks: []byte(`{"1":"done","4":"active"}`)}},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %s\nwant %s", jsonout.Must(got), jsonout.Must(want))
	}
}

// checkReader fails if readWritten takes a line, and makes of it anything else than encoding/json does.
func checkReader(t *testing.T, line []byte) {
	t.Helper()
	got, want := readWritten(line), new(Record)
	if got != nil && (json.Unmarshal(line, want) != nil || !reflect.DeepEqual(got, want)) {
		t.Fatalf("%s\ngot  %+v\nwant %+v", line, got, want)
	}
}

func TestReaderTakesWhatIsWrittenAndAgreesWithJSONOnAnyDamage(t *testing.T) {
	origin := effect.Origin{TimeMs: 5, Quest: 1<<32 - 1, Epoch: 2, Period: 20000, Task: 3, Run: 4, Reason: "claim"}
	w := NewWriter(nil, "玩家", 1234)
	w.Log(&effect.Log{
		Moves:    []effect.Move{{Origin: origin, From: "claimable", To: "done"}},
		Grants:   []effect.Grant{{Origin: origin, ID: "g", Item: "gold", Amount: 1e18 - 1, Box: "piggy"}},
		Messages: []effect.Message{{ID: "m", Template: "well done"}},
	})
	w.State(7, 2, &record.Quest{Opened: 20000, Tasks: []record.Task{{ID: 1, State: record.Done, Persistent: true}}})
	w.State(8, 0, &record.Quest{})
	bare := bytes.TrimSpace(w.Lines())
	for _, line := range [][]byte{bare, Stamp(bare, "S", 7)} {
		if readWritten(line) == nil {
			t.Fatalf("gave up on %s", line)
		}
		for at := range line {
			for _, c := range []byte("09-.e\"\\{}[],: \x00\xff") {
				checkReader(t, slices.Concat(line[:at], []byte{c}, line[at:]))
				checkReader(t, slices.Concat(line[:at], []byte{c}, line[at+1:]))
			}
			for end := at; end <= len(line); end++ {
				checkReader(t, slices.Concat(line[:at], line[end:]))
			}
		}
	}
}

func TestIDIsRevisionNonceAndPlace(t *testing.T) {
	r := Record{Rev: 0x0123456789ab, Nonce: maxNonce - 1, First: 0xa00000}
	if got, want := r.ID(5), "0123456789ab"+"fffffffffe"+"a00005"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEqualMovesGetRisingIDsAcrossLines(t *testing.T) {
	log := effect.Log{Moves: make([]effect.Move, 10_000)}
	ids := map[string]bool{}
	for range 2 { // a store that lost a write may use its revision again
		w, last := NewWriter(nil, "p", 1234), ""
		w.Log(&log)
		for _, r := range decodeAll(t, w.Lines()) {
			for i := range r.Rows {
				id := r.ID(i)
				if id <= last || len(id) != IDLength || id < IDBefore(1234) || id >= IDBefore(1235) {
					t.Fatalf("%s after %s", id, last)
				}
				ids[id], last = true, id
			}
		}
	}
	if len(ids) != 20_000 {
		t.Fatalf("%d different ids", len(ids))
	}
}

func TestWritingAllocatesNothing(t *testing.T) {
	buf, log := make([]byte, 0, 1024), effect.Log{Moves: []effect.Move{{From: "active", To: "claimable"}}}
	quest := record.Quest{Tasks: []record.Task{{ID: 1, Persistent: true}}}
	if n := testing.AllocsPerRun(10, func() {
		w := NewWriter(buf, "42", 1)
		w.Log(&log)
		w.State(1, 1, &quest)
		w.Lines()
	}); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}

func TestBadLinesNameTheCauseAndTheirPlayer(t *testing.T) {
	for line, cause := range map[string]string{
		`{"v":2,"p":"ann","rows":"new"}`:                 "format 2",
		`{"v":1,"p":"ann","rows":[{"k"`:                  "damaged",
		`{"v":1,"p":"ann","states":[{"q":1,"a":7}]}`:     "tasks",
		`{"v":1,"p":"ann","r":-1}`:                       "id",
		`{"v":1,"p":"ann","rows":[{"k":"?"}]}`:           "kind",
		`{"v":1,"p":"ann","rows":[{"k":"t","t":-1}]}`:    "time",
		`{"v":1,"p":"ann","i":9223372036854775807}`:      "id",
		`{"v":1,"p":"ann","rows":[{"k":"t","t":1e100}]}`: "damaged",
	} {
		stamped := Stamp([]byte(line), "S", 7)
		if _, err := Decode(stamped); err == nil || !strings.Contains(err.Error(), cause) || PlayerOf(stamped) != "ann" || StampOf(stamped).Seq != 7 {
			t.Errorf("%s: %v, about %q", line, err, PlayerOf(stamped))
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"v":1,"p":"a","r":1,"x":2,"i":3,"rows":[{"k":"t","t":1}],"states":[{"q":1,"a":{"1":"done"}}]}`))
	f.Add([]byte(`{"v":1,"p":"","action":{"actor":"a"}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		checkReader(t, line)
		PlayerOf(line)
		StampOf(line)
		r, err := Decode(line)
		if err != nil {
			return
		}
		again, err := Decode(jsonout.Must(r))
		if err != nil || again.ID(len(r.Rows)) != r.ID(len(r.Rows)) || len(r.ID(len(r.Rows))) != IDLength {
			t.Fatalf("%s: %v", r.ID(len(r.Rows)), err)
		}
	})
}
