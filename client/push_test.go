package client_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/netio"
)

var win = client.Event{Player: "42", Attr: "battle"}

func TestPushGivesAReceiptForEachEvent(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	l := newLedger()
	ctx, c := dial(t, serve(t, l, netio.Options{TLS: donor.TLS}).Addr(),
		client.Options{TLS: donor.Client().Transport.(*http.Transport).TLSClientConfig, Ack: client.AckReceived})
	full := client.Event{
		ID: "b-1", Player: "42", Attr: "battle", Delta: new(int64(0)), Value: new(int64(-7)), Time: time.UnixMilli(1780000000123),
		Tags: []client.Tag{client.Text("a", "x"), client.Int("b", 2), client.Float("c", 2.5), client.Bool("d", true)},
	}
	receipts, err := c.Push(ctx, full, full, client.Event{Player: "42", Key: &client.Key{}}, client.Event{Player: "42", Attr: "bad"},
		client.Event{Player: "42"}, client.Event{Player: "42", Attr: strings.Repeat("x", 2<<20)}, win)
	var got []string
	for _, r := range receipts {
		got = append(got, r.Outcome.String()+":"+string(client.CodeOf(r.Err)))
	}
	want := "applied: duplicate: ignored: refused:too_old refused:invalid_request refused:limit_exceeded applied:"
	if strings.Join(got, " ") != want || client.CodeOf(err) != client.CodeTooOld {
		t.Errorf("got %v and %v", got, err)
	}
	arrived := event.Event{
		ID: "b-1", Player: "42", Attr: "battle", HasDelta: true, HasValue: true, Value: -7, TimeMs: 1780000000123,
		Tags: event.Tags{
			{Name: "a", Value: event.TextOf("x")}, {Name: "b", Value: event.IntOf(2)},
			{Name: "c", Value: event.FloatOf(2.5)}, {Name: "d", Value: event.BoolOf(true)},
		},
	}
	l.with(func() {
		if !reflect.DeepEqual(l.applied[0], arrived) || l.applied[1].ID == "" {
			t.Errorf("arrived as %+v", l.applied)
		}
	})
}

func TestFlushReportsRefusalsThatNobodyHeard(t *testing.T) {
	ctx, c := dial(t, serve(t, newLedger(), netio.Options{}).Addr(), client.Options{Ack: client.AckReceived})
	var outcome client.Outcome
	must(t, c.Send(ctx, win, func(o client.Outcome, _ error) { outcome = o }))
	must(t, c.Send(ctx, client.Event{Player: "42", Attr: "bad"}, nil))
	if err := c.Flush(ctx); client.CodeOf(err) != client.CodeTooOld || outcome != client.Queued {
		t.Errorf("got %v and %v", outcome, err)
	}
	must(t, c.Flush(ctx))
}

// Through random refusals, broken connections and a move to a server with fewer credits,
// every event is applied once, and each player's in order.
func TestEventsSurviveOnceAndInOrder(t *testing.T) {
	const players, total = 7, 6000
	random := rand.New(rand.NewPCG(1, 2))
	l := newLedger()
	l.refuse = func(*event.Event) *fault.Error {
		if n := random.IntN(300); n < 2 {
			return fault.New([]fault.Code{fault.Busy, fault.Unavailable}[n], "later")
		}
		return nil
	}
	first, second := serve(t, l, netio.Options{Credits: 2000}), serve(t, l, netio.Options{Credits: 50})
	r := newRelay(t, first.Addr())
	ctx, c := dial(t, r.Addr(), client.Options{})

	heard := make([]int, total)
	for i := range int64(total) {
		must(t, c.Send(ctx, client.Event{Player: strconv.Itoa(int(i % players)), Attr: "step", Value: &i}, func(_ client.Outcome, err error) {
			if heard[i]++; err != nil {
				t.Error(err)
			}
		}))
		switch i {
		case 2500, 3500, 5500:
			r.cut()
		case 4500:
			r.point(second.Addr())
			must(t, first.Shutdown(ctx))
		}
	}
	must(t, c.Flush(ctx))
	l.with(func() {
		if len(l.applied) != total {
			t.Fatalf("applied %d events", len(l.applied))
		}
		var counts [players]int64
		for _, ev := range l.applied {
			if player := ev.Value % players; ev.Value/players != counts[player] || heard[ev.Value] != 1 {
				t.Fatalf("event %d came in place %d, and was answered %d times", ev.Value, counts[player], heard[ev.Value])
			}
			counts[ev.Value%players]++
		}
	})
}

func TestSendWaitsForCredits(t *testing.T) {
	l := newLedger()
	l.holding = true
	ctx, c := dial(t, serve(t, l, netio.Options{Credits: 3}).Addr(), client.Options{})
	for range 3 {
		must(t, c.Send(ctx, win, nil))
	}
	l.await(t, "the events", func() bool { return len(l.held) == 3 })
	short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	if sent, flushed := c.Send(short, win, nil), c.Flush(short); !errors.Is(sent, context.DeadlineExceeded) || !errors.Is(flushed, context.DeadlineExceeded) {
		t.Errorf("got %v and %v", sent, flushed)
	}
	l.release()
	_, err := c.Push(ctx, win, win, win, win, win)
	must(t, err)
}

func TestLargeEventsKeepToTheByteCredits(t *testing.T) {
	l := newLedger()
	l.holding = true
	ctx, c := dial(t, serve(t, l, netio.Options{}).Addr(), client.Options{})
	large := win
	for i := range 64 {
		large.Tags = append(large.Tags, client.Text(strconv.Itoa(i), strings.Repeat("x", 1024)))
	}
	const fit = 63 // of these in 4 MiB
	for range fit + 1 {
		must(t, c.Send(ctx, large, nil))
	}
	l.await(t, "the events", func() bool { return len(l.held) == fit })
	short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if err := c.Send(short, large, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	l.release()
	must(t, c.Flush(ctx))
}

func TestSilentServerIsLeft(t *testing.T) {
	r := newRelay(t, serve(t, newLedger(), netio.Options{}).Addr())
	ctx, c := dial(t, r.Addr(), client.Options{Timeout: time.Second})
	r.mute()
	_, err := c.Push(ctx, win)
	must(t, err)
}

func TestGivingUpNamesTheCause(t *testing.T) {
	l := newLedger()
	l.refuse = func(*event.Event) *fault.Error { return fault.New(fault.Busy, "the lane is full") }
	r := newRelay(t, serve(t, l, netio.Options{}).Addr())
	ctx, c := dial(t, r.Addr(), client.Options{GiveUpAfter: 600 * time.Millisecond})
	check := func(err error, code client.Code, cause string) {
		t.Helper()
		if client.CodeOf(err) != code || !strings.Contains(err.Error(), "after 600ms") || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v", err)
		}
	}
	_, err := c.Push(ctx, win)
	check(err, client.CodeBusy, "the lane is full")
	r.point(nil)
	r.cut()
	must(t, c.Send(ctx, win, nil))
	_, err = c.Grants(ctx, "42")
	check(err, client.CodeUnavailable, "handshake")
	check(c.Flush(ctx), client.CodeUnavailable, "handshake")
}

func TestCloseFailsWhatIsUnanswered(t *testing.T) {
	l := newLedger()
	l.holding = true
	ctx, c := dial(t, serve(t, l, netio.Options{}).Addr(), client.Options{})
	var heard error
	must(t, c.Send(ctx, win, func(_ client.Outcome, err error) { heard = err }))
	l.await(t, "the event", func() bool { return len(l.held) == 1 })
	closed := c.Close()
	_, pushed := c.Push(ctx, win)
	_, asked := c.Boxes(ctx, "42")
	for i, err := range []error{closed, heard, pushed, asked} {
		if !errors.Is(err, client.ErrClosed) {
			t.Errorf("%d: got %v", i, err)
		}
	}
}

func TestDialReportsARefusal(t *testing.T) {
	addr := serve(t, newLedger(), netio.Options{MaxConns: 1}).Addr()
	ctx, _ := dial(t, addr, client.Options{})
	if _, err := client.Dial(ctx, addr.String(), client.Options{}); client.CodeOf(err) != "too_many_connections" {
		t.Errorf("got %v", err)
	}
	if _, err := client.Dial(ctx, addr.String(), client.Options{GiveUpAfter: 24 * time.Hour}); err == nil || !strings.Contains(err.Error(), "dedupe") {
		t.Errorf("got %v", err)
	}
}

func sendIgnored(t testing.TB, c *client.Client, count int) {
	for i := range count {
		ev := client.Event{Player: "123456", Key: &client.Key{9, 0, 1}, Delta: new(int64(i))}
		if err := c.Send(context.Background(), ev, func(client.Outcome, error) {}); err != nil {
			t.Fatal(err)
		}
	}
	must(t, c.Flush(context.Background()))
}

func TestSendAllocatesNothingPerEvent(t *testing.T) {
	const events = 20000
	_, c := dial(t, serve(t, newLedger(), netio.Options{}).Addr(), client.Options{})
	// What is left is per frame, and counts the server's side too.
	if perEvent := testing.AllocsPerRun(2, func() { sendIgnored(t, c, events) }) / events; perEvent > 0.5 {
		t.Errorf("%v allocations an event", perEvent)
	}
}

// BenchmarkSend counts both sides of a loopback connection.
func BenchmarkSend(b *testing.B) {
	_, c := dial(b, serve(b, newLedger(), netio.Options{}).Addr(), client.Options{Ack: client.AckReceived})
	b.ReportAllocs()
	b.ResetTimer()
	sendIgnored(b, c, b.N)
}
