package record

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"
)

func load(fields []Field) (*Player, error) {
	p := new(Player)
	return p, p.Load(Read{Whole: true, Fields: fields})
}

func TestEveryStyleReadsBackWhole(t *testing.T) {
	want := Quest{
		Period: 20878, Opened: 20870, Restarts: 2, Phase: ClaimsOnly, Done: true, Ever: Milestone{true, true, 10}, Unlocked: true,
		Completed: true, StartedSec: 11, Rerolls: 1, Team: "红\"队\\\n", AddedMs: 5, Stored: true,
		Paid:       []Paid{{Task: 1, Runs: 2, Rules: 3}, {Task: 2, Runs: 1, OnlyFailed: true}},
		UnlockedMs: 6, EverCompleted: Milestone{true, true, 9},
		Round: 3, RoundDay: 20870, PlayedRound: 2, Carried: 2, Revealed: true, Played: 20877, LastMs: 7, Summed: true, EndMs: 8, Outside: true,
		Data: []Datum{{"a\"b", json.RawMessage(`{"x":[1,"}"]}`)}, {"n", json.RawMessage(`9007199254740993`)}},
	}
	for id := range uint32(40) {
		want.Tasks = append(want.Tasks, Task{
			ID: id + 1, State: State(id / 2 % 7), Interrupted: true, InterruptedIn: Active, WasDone: true, Undealt: true, Deferred: true,
			Loops: 3, SinceMs: 4, FromMs: 5, BeganMs: 6, StoppedMs: 7, Used: 8, DealtMs: 9, Started: true, ClaimedLate: true, OpenedLate: true, Persistent: true,
			Counters: []Counter{{Key: "a", N: math.MaxInt64}, {
				Key: "b", N: int64(id / 3), Day: 20878, AtMs: 1, Today: 2, Yesterday: 3, Days: AllDays, First: 20870, EndsMs: 4,
				Broken: []Streak{{20860, 20861, 2}, {20863, 20868, 6}}, Week: 20872, ThisWeek: 7, LastWeek: 8, Seen: "AAAAAAAAAAA", ResetMs: 5, Wins: []Win{{6, 1}, {9, 2}},
			}},
		})
	}
	value := Value{N: math.MinInt64, AtMs: 9, ChangedMs: 8, SetMs: 7, Seen: "AAAAAAAAAAABBBBBBBBBBB"}
	header := Header{Format: Format, SweepMs: 7, Catalog: 1, ClockMs: 2, DueMs: 3, AgainMs: 4, Boxes: []Box{{"pig\"gy", 5, 6}}}
	for _, style := range []Style{{}, {LongNames: true}, {Uncompressed: true}, {LongNames: true, Uncompressed: true}} {
		p, _ := load(nil)
		p.Header, *p.Quest("7.2"), *p.Value("hp") = header, want, value
		p.Quest("7.2").Dirty, p.Value("hp").Dirty = true, true
		p.ReplaceEnded("7.2", &want, &want)
		fields, _ := p.Changes(nil, nil, style)
		if packed := !json.Valid(fields[1].Value); packed == style.Uncompressed {
			t.Errorf("%+v: compressed is %t", style, packed)
		}
		got, err := load(fields)
		if err != nil {
			t.Fatalf("%+v: %v", style, err)
		}
		if !reflect.DeepEqual(*got.Quest("7.2"), want) || !reflect.DeepEqual(got.Header, header) || *got.Value("hp") != value ||
			!reflect.DeepEqual(got.Ended("7.2").Periods, []*Quest{&want, &want}) {
			t.Errorf("%+v: read back %+v and %+v", style, got.Header, got.Quest("7.2"))
		}
	}
}

func TestTiersStoreTheirCountOnce(t *testing.T) {
	const split = 0 // the tiers after it have another count
	for want, ids := range map[string][]uint32{
		`{"t":[{"+":2,"c":{"k":900}}]}`:                                {1, 2, 3},
		`{"t":[{"i":7,"+":1,"c":{"k":900}}]}`:                          {7, 8},
		`{"t":[{"i":10,"+":[20,30],"c":{"k":900}}]}`:                   {10, 20, 30},
		`{"t":[{"+":1,"c":{"k":900}},{"+":1,"c":{"k":901}}]}`:          {1, 2, split, 3, 4},
		`{"t":[{"+":[3],"c":{"k":900}},{"c":{"k":901}}]}`:              {1, 3, split, 4},
		`{"t":[{"i":4294967295,"c":{"k":900}},{"i":1,"c":{"k":901}}]}`: {math.MaxUint32, split, 1},
		`{"t":[{"i":3,"+":[2],"c":{"k":900}},{"i":1,"c":{"k":901}}]}`:  {3, 2, split, 1},
	} {
		p, _ := load(nil)
		q, count := p.Quest("1"), int64(900)
		q.Dirty = true
		for _, id := range ids {
			if id == split {
				count++
				continue
			}
			q.Tasks = append(q.Tasks, Task{ID: id, State: Active, Persistent: true, Counters: []Counter{{Key: "k", N: count}}})
		}
		fields, _ := p.Changes(nil, nil, Style{})
		if got := string(fields[1].Value); got != want {
			t.Errorf("%v are stored as %s, not %s", ids, got, want)
		}
		if read, err := load(fields); err != nil || !reflect.DeepEqual(read.Quest("1").Tasks, q.Tasks) {
			t.Errorf("%v read back as %+v: %v", ids, read.Quest("1").Tasks, err)
		}
	}
}

func TestADamagedRecordIsAnError(t *testing.T) {
	for _, text := range []string{``, `{`, `{"?":1}`, `{"t":[{"i":1,"s":7}]}`, `{"t":[{"+":99999999}]}`, `{"p":1}x`, `{"p":-1}`, `{"m":"a`, "x\x9c\x00", `{"g":99999999999999999999}`} {
		if _, err := load([]Field{{Name: "1", Value: []byte(text)}}); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}

func TestAFieldThatWasNotReadIsNotTakenForBlank(t *testing.T) {
	var p Player
	if err := p.Load(Read{Names: []string{"1", "v:hp"}}); err != nil {
		t.Fatal(err)
	}
	if p.Quest("1") == nil || p.Value("hp") == nil || p.Quest("2") != nil || p.Value("mp") != nil {
		t.Error("only what was asked for may read as blank")
	}
}

// FuzzRecords checks that whatever decodes can be written and read again unchanged.
func FuzzRecords(f *testing.F) {
	f.Add(`{"c":1,"t":2,"b":{"p":[1,2]}}`, `{"p":20878,"d":{"k":[1]},"t":[{"i":1,"s":3,"c":{"aB3dE":2,"x":[1,2,3]}}]}`, `[1,2]`)
	f.Fuzz(func(t *testing.T, header, quest, value string) {
		fields := []Field{{Name: "h", Value: []byte(header)}, {Name: "1", Value: []byte(quest)}, {Name: "v:a", Value: []byte(value)}}
		var rounds [3][]Field
		for i := range rounds {
			p, err := load(fields)
			if err != nil && i == 0 {
				return
			} else if err != nil {
				t.Fatalf("what was written does not read: %v", err)
			}
			p.Quest("1").Dirty, p.Value("a").Dirty = true, true
			fields, _ = p.Changes(nil, nil, Style{})
			rounds[i] = fields
		}
		if !reflect.DeepEqual(rounds[1], rounds[2]) {
			t.Errorf("%q became %q", rounds[1], rounds[2])
		}
	})
}
