package recorder

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// idle ignores every event, so that what is counted and timed here is the tap's alone.
type idle struct{}

func (idle) Push(*event.Event, call.Receiver, int) (call.Outcome, *fault.Error) {
	return call.Ignored, nil
}

func (idle) Submit(_ *call.Request, done func(call.Answer)) { done(call.Answer{Body: []byte("{}")}) }

func start(t testing.TB, tap *Tap, sample float64) *Recording {
	t.Helper()
	r, refusal := tap.Start(Options{Sample: sample, Span: time.Hour})
	if refusal != nil {
		t.Fatal(refusal)
	}
	return r
}

// finish ends a recording, and counts its events by player.
func finish(t *testing.T, r *Recording) (events map[string]int, dropped int64) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	events = map[string]int{}
	if err := r.Copy(ctx, func(text []byte) error {
		for line := range bytes.Lines(text) {
			switch ev, refusal := intake.ParseEvent(line); {
			case refusal != nil:
				return refusal
			case ev.Attr == NoteAttr:
				dropped += ReadNote(&ev).Dropped
			default:
				events[ev.Player]++
			}
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return events, dropped
}

func TestSampleIsOfWholePlayers(t *testing.T) {
	tap := NewTap(idle{}, time.Now, capture.New())
	small, large := start(t, tap, 0.02), start(t, tap, 0.1)
	for i := range 30_000 {
		_, _ = tap.Push(&event.Event{Player: fmt.Sprint(i % 10_000), Attr: "a"}, nil, 0)
	}
	few, _ := finish(t, small)
	many, _ := finish(t, large)
	if len(few) < 160 || len(few) > 240 || len(many) < 900 || len(many) > 1100 {
		t.Errorf("2%% and 10%% of 10,000 players are %d and %d", len(few), len(many))
	}
	for player, n := range few {
		if n != 3 || many[player] != 3 {
			t.Errorf("%s has %d and %d events, want 3", player, n, many[player])
		}
	}
}

func TestSlowReaderLosesOnlyWhatIsCounted(t *testing.T) {
	for sent, tags := range map[int]event.Tags{bufferLines + 10: nil, 9000: {{Name: "t", Value: event.TextOf(strings.Repeat("x", 1000))}}} {
		tap := NewTap(idle{}, time.Now, capture.New())
		r := start(t, tap, 1)
		for range sent {
			_, _ = tap.Push(&event.Event{Player: "p", Attr: "a", Tags: tags}, nil, 0)
		}
		if events, dropped := finish(t, r); dropped == 0 || events["p"]+int(dropped) != sent {
			t.Errorf("of %d, %d were recorded and %d dropped", sent, events["p"], dropped)
		}
	}
}

func TestLimitOfRecordings(t *testing.T) {
	tap := NewTap(idle{}, time.Now, capture.New())
	var open []*Recording
	for range maxRecordings {
		open = append(open, start(t, tap, 1))
	}
	if _, refusal := tap.Start(Options{Sample: 1}); refusal == nil || refusal.Code != fault.Busy {
		t.Errorf("one more gave %v", refusal)
	}
	for _, r := range open {
		r.Stop()
	}
	if tap.open.Load() != nil {
		t.Error("the tap is still on")
	}
}

func TestUnrecordedEventsAllocateNothing(t *testing.T) {
	tap, ev := NewTap(idle{}, time.Now, capture.New()), &event.Event{Player: "p", Attr: "a"}
	for _, state := range []string{"off", "outside the sample"} {
		if n := testing.AllocsPerRun(100, func() { _, _ = tap.Push(ev, nil, 0) }); n != 0 {
			t.Errorf("%s: %v allocations", state, n)
		}
		start(t, tap, 1e-9)
	}
}

func BenchmarkPush(b *testing.B) {
	off, outside := NewTap(idle{}, time.Now, capture.New()), NewTap(idle{}, time.Now, capture.New())
	start(b, outside, 1e-9)
	for name, service := range map[string]call.Service{"no tap": idle{}, "off": off, "outside": outside} {
		b.Run(name, func(b *testing.B) {
			ev := &event.Event{Player: "1234567", Attr: "a"}
			for b.Loop() {
				_, _ = service.Push(ev, nil, 0)
			}
		})
	}
}
