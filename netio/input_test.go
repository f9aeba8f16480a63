package netio

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

// recorder is a transport without a socket.
type recorder struct{ bytes.Buffer }

func (*recorder) CloseWrite() error { return nil }
func (*recorder) close()            {}

func offline() (*session, *recorder) {
	fake := &service{subs: map[string]func([]byte){}}
	out := new(recorder)
	opts := Options{Service: fake, Streams: fake, Credits: defaultCredits}
	s := newSession(&Server{opts: opts, limits: defaultLimits, partials: call.NewRoom(defaultLimits.partialBytes)}, out, nil)
	s.feed(helloFrame)
	s.awaitWriter()
	return s, out
}

func (s *session) awaitWriter() {
	for busy := true; busy; runtime.Gosched() {
		s.mu.Lock()
		busy = s.backlog > 0
		s.mu.Unlock()
	}
}

// FuzzFrames checks that no input upsets a session, and that how it is cut into reads changes no answer.
func FuzzFrames(f *testing.F) {
	stream := slices.Concat(
		push(0, 1, "a/win/1", "?", "a/busy", "a"), push(wire.Received|wire.Chained, 2, "a/win", "b/win"),
		frame(wire.Request, 3, `{"op":"put_profile","player":"a","profile":{"x":1}}`),
		frame(wire.Subscribe, 4, "a"), frame(wire.Ping, 5, ""), frame(0x33, 6, "x"),
	)
	for _, size := range []uint8{0, 2, 9, 10, 40} {
		f.Add(stream, size)
		f.Add(slices.Concat(stream, []byte("not a frame at all"), stream), size)
	}
	f.Fuzz(func(t *testing.T, input []byte, size uint8) {
		if bytes.Contains(input, []byte("seen")) || bytes.Contains(input, []byte("old")) {
			t.Skip("the service answers these in no fixed order")
		}
		whole, want := offline()
		whole.feed(input)
		pieces, got := offline()
		for piece := range slices.Chunk(input, int(size)+1) {
			piece = bytes.Clone(piece)
			pieces.feed(piece)
			clear(piece) // as a transport reuses its buffer
		}
		whole.awaitWriter()
		pieces.awaitWriter()
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("in pieces %q\nwhole %q", got.Bytes(), want.Bytes())
		}
	})
}

const ignoredPerFrame = 512

func ignoredFrame(flags wire.Flags, tags event.Tags) []byte {
	var events []byte
	for i := range ignoredPerFrame {
		events = wire.AppendEvent(events, &event.Event{
			ID: "ABCDEFGHIJKL" + strconv.Itoa(i), Player: strconv.Itoa(100000 + i), HasKey: true, Key: event.Key{9, 0, uint32(i)}, Tags: tags,
		})
	}
	return wire.AppendPush(nil, flags, 1, ignoredPerFrame, events)
}

func TestIgnoredEventsAllocateNothing(t *testing.T) {
	// The race detector makes pools drop a part of what they are given, which costs a few allocations a frame.
	allowed := 0.0
	if raceDetector {
		allowed = 16
	}
	for _, flags := range []wire.Flags{0, wire.Received} {
		s, out := offline()
		input := ignoredFrame(flags, event.Tags{{Name: "result", Value: event.TextOf("win")}})
		perFrame := testing.AllocsPerRun(200, func() {
			out.Reset()
			s.feed(input)
			s.awaitWriter()
		})
		if want := wire.HeaderBytes + wire.CountBytes + ignoredPerFrame; perFrame > allowed || out.Len() != want {
			t.Errorf("flags %d: %v allocations a frame, and an answer of %d bytes for %d", flags, perFrame, out.Len(), want)
		}
	}
}

func BenchmarkIgnoredEvents(b *testing.B) {
	s, out := offline()
	input := ignoredFrame(wire.Received, nil)
	b.ReportAllocs()
	for b.Loop() {
		out.Reset()
		s.feed(input)
		s.awaitWriter()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*ignoredPerFrame), "ns/event")
}
