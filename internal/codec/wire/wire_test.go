package wire

import (
	"bytes"
	"encoding/hex"
	"math"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

var (
	byKey  = event.Event{Player: "42", HasKey: true, Key: event.Key{1, 0, 1}}
	byName = event.Event{
		Player: "42", Attr: "battle", ID: "b-1", HasDelta: true, Delta: -2, HasValue: true, Value: 300, TimeMs: 1780000000000,
		Tags: event.Tags{
			{Name: "result", Value: event.TextOf("win")},
			{Name: "hp", Value: event.IntOf(5)},
			{Name: "kd", Value: event.FloatOf(1.5)},
			{Name: "first", Value: event.BoolOf(false)},
			{Name: "mvp", Value: event.BoolOf(true)},
		},
	}
	extreme = event.Event{
		Player: strings.Repeat("é", 64), HasKey: true, Key: event.Key{math.MaxUint32, 128, 0},
		HasDelta: true, Delta: math.MinInt64, HasValue: true, Value: math.MaxInt64,
		Tags: event.Tags{{Name: "long", Value: event.TextOf(strings.Repeat("x", 20000))}},
	}
	full    = fault.New(fault.Busy, "full")
	terms   = Terms{Version: 1, Credits: 16384, ByteCredits: 4 << 20, MaxFrameBytes: 1 << 20, Subscriptions: 16384}
	results = Results{
		Outcomes: []call.Outcome{call.Applied, call.Refused, call.Ignored, call.Refused},
		Causes:   []*fault.Error{nil, full, nil, full},
	}
)

func examples() map[string][]byte {
	return map[string][]byte{
		"hello":     AppendHello(nil, Greeting{Version: 1}),
		"welcome":   AppendWelcome(nil, 0, terms),
		"push":      AppendPush(nil, 0, 7, 2, AppendEvent(AppendEvent(nil, &byKey), &byName)),
		"outcomes":  AppendOutcomes(nil, 8, &results),
		"request":   AppendFrame(nil, Request, 9, []byte(`{"op":"grants","player":"7"}`)),
		"answer":    AppendFrame(nil, Answer, 9, []byte(`{"grants":[]}`)),
		"error":     AppendFault(nil, Error, 9, full),
		"subscribe": AppendFrame(nil, Subscribe, 10, []byte("7")),
		"notice":    AppendNotice(nil, "7", []byte(`{"player":"7"}`)),
	}
}

func body(ev *event.Event) []byte {
	data, _ := NextEvent(AppendEvent(nil, ev))
	return data
}

func TestSpecMatchesCodec(t *testing.T) {
	spec, err := os.ReadFile("../../../docs/reference/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	want := examples()
	for _, block := range regexp.MustCompile("(?s)```hex (\\w+)(.*?)```").FindAllStringSubmatch(string(spec), -1) {
		name := block[1]
		got, err := hex.DecodeString(regexp.MustCompile(`#.*|\s`).ReplaceAllString(block[2], ""))
		if err != nil || !bytes.Equal(got, want[name]) {
			t.Errorf("%s (%v):\n spec  % x\n codec % x", name, err, got, want[name])
		}
		delete(want, name)
	}
	for name := range want {
		t.Errorf("the spec has no example %q", name)
	}
	types := map[string]Type{"Unsubscribe": Unsubscribe, "Ping": Ping, "GoAway": GoAway, "Fatal": Fatal}
	for name, number := range types {
		if row := "`0x" + hex.EncodeToString([]byte{byte(number)}) + "` " + name; !bytes.Contains(spec, []byte(row)) {
			t.Errorf("the spec lacks %s", row)
		}
	}
	for outcome, name := range map[call.Outcome]string{call.Queued: "queued", call.Duplicate: "duplicate"} {
		if row := "| " + string('0'+rune(outcome)) + " | " + name; !bytes.Contains(spec, []byte(row)) {
			t.Errorf("the spec lacks %s", row)
		}
	}
}

func TestVersion1FramesAreRead(t *testing.T) {
	fixture, err := os.ReadFile("testdata/version-1.hex")
	if err != nil {
		t.Fatal(err)
	}
	payload := func(name string) []byte {
		frame, _ := hex.DecodeString(string(regexp.MustCompile(`\n` + name + ` (\w+)`).FindSubmatch(fixture)[1]))
		if !bytes.Equal(frame[4:HeaderBytes], examples()[name][4:HeaderBytes]) {
			t.Errorf("%s has the header % x", name, frame[:HeaderBytes])
		}
		return frame[HeaderBytes:]
	}
	for _, name := range []string{"request", "answer", "error", "subscribe", "notice"} {
		if !bytes.HasPrefix(examples()[name][HeaderBytes:], payload(name)) {
			t.Errorf("%s is no longer % x", name, payload(name))
		}
	}
	if got, ok := ParseHello(payload("hello")); !ok || got != (Greeting{Version: 1}) {
		t.Errorf("Hello: %+v, %v", got, ok)
	}
	_, events, _ := ParsePush(payload("push"))
	for _, want := range []event.Event{byKey, byName} {
		var got event.Event
		var data []byte
		if data, events = NextEvent(events); ParseEvent(data, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got, ok := ParseWelcome(append(payload("welcome"), 9, 9)); !ok || got != terms {
		t.Errorf("a Welcome with later fields: %+v, %v", got, ok)
	}
	hello := Greeting{Version: 3, Token: "secret"}
	if got, ok := ParseHello(AppendHello(nil, hello)[HeaderBytes:]); !ok || got != hello {
		t.Errorf("Hello: %+v, %v", got, ok)
	}
	var got Results
	if !ParseOutcomes(payload("outcomes"), 0, &got) || !reflect.DeepEqual(got, results) {
		t.Errorf("Outcomes: %+v", got)
	}
}

func TestEventsRoundTripThroughOneValue(t *testing.T) {
	var reused event.Event
	for _, want := range []event.Event{byName, byKey, extreme, byName} {
		if err := ParseEvent(body(&want), &reused); err != nil {
			t.Fatal(err)
		}
		if got := reused.Clone(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestBadEventsAreRefused(t *testing.T) {
	whole := body(&byName)
	bad := map[string][]byte{
		"trailing byte":         append(body(&byKey), 0),
		"made id, and no id":    {0x80, 1, 'p'},
		"made id that is empty": {0x84, 1, 'p', 0},
		"key above 32 bits":     {hasKey, 1, 'p', 0x80, 0x80, 0x80, 0x80, 0x10, 0, 0},
		"huge string":           {0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01},
		"unknown tag type":      {hasTags, 1, 'p', 1, 1, 't', 9},
		"too many tags":         body(&event.Event{Player: "p", Tags: make(event.Tags, 65)}),
	}
	for n := range whole {
		bad["cut to "+hex.EncodeToString(whole[:n])] = whole[:n]
	}
	for name, data := range bad {
		if ParseEvent(data, new(event.Event)) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(body(&byKey))
	f.Add(body(&byName))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second event.Event
		if ParseEvent(data, &first) != nil || first.Check() != nil {
			return
		}
		if err := ParseEvent(body(&first), &second); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%+v became %+v (%v)", first, second, err)
		}
	})
}

func FuzzPayloads(f *testing.F) {
	for _, frame := range examples() {
		f.Add(frame[HeaderBytes:])
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		ParseHello(payload)
		ParseWelcome(payload)
		_, _ = ParseFault(payload)
		ParseNotice(payload)
		var first, second Results
		if ParseOutcomes(payload, 0, &first) {
			if !ParseOutcomes(AppendOutcomes(nil, 0, &first)[HeaderBytes:], 0, &second) || !reflect.DeepEqual(first, second) {
				t.Fatalf("%+v became %+v", first, second)
			}
		}
		count, events, _ := ParsePush(payload)
		for range count {
			_, events = NextEvent(events)
		}
		if len(events) > 0 {
			t.Fatalf("%d bytes are left after %d events", len(events), count)
		}
	})
}
