package notices

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// lobby shows the quests below 100. before may delay or refuse a request.
type lobby struct {
	call.Service
	before func() *fault.Error
}

func (l lobby) Submit(req *call.Request, done func(call.Answer)) {
	go func() {
		if l.before != nil {
			if err := l.before(); err != nil {
				done(call.Answer{Err: err})
				return
			}
		}
		answer := notice{Boxes: raw([][]byte{[]byte(`{"name":"piggy"}`)})}
		for _, id := range req.Only {
			if id < 100 {
				answer.Quests = append(answer.Quests, fmt.Appendf(nil, `{"id":%d}`, id))
			}
		}
		body, _ := json.Marshal(answer)
		done(call.Answer{Body: body})
	}()
}

func background(t *testing.T, run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(t.Context()) })
	t.Cleanup(running.Wait)
}

func startHub(t *testing.T, opts Options, service call.Service) *Hub {
	opts.Metrics, opts.Log = cmp.Or(opts.Metrics, capture.New()), slog.New(slog.DiscardHandler)
	hub, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	background(t, func(ctx context.Context) { hub.Run(ctx, service) })
	return hub
}

func listen(t *testing.T, hub *Hub, player string) (heard chan string, cancel func()) {
	heard = make(chan string, 100)
	cancel, err := hub.Subscribe(player, call.Style{}, func(notice []byte) { heard <- string(notice) })
	if err != nil {
		t.Fatal(err)
	}
	return heard, cancel
}

func hear(t *testing.T, heard chan string, want string) {
	t.Helper()
	select {
	case got := <-heard:
		if got != want {
			t.Errorf("heard %s, want %s", got, want)
		}
	case <-time.After(time.Minute):
		t.Fatal("never heard", want)
	}
}

func item(id string) [][]byte { return [][]byte{[]byte(`{"id":"` + id + `"}`)} }

func TestChangesWithinASpanMerge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		grants := 0
		hub := startHub(t, Options{OnGrant: func() { grants++ }}, lobby{})
		heard, cancel := listen(t, hub, "a")
		hub.Changed(call.Change{Player: "a", Quests: []uint32{2, 100}, Grants: item("g")})
		hub.Changed(call.Change{Player: "nobody listens", Grants: item("h")})
		time.Sleep(DefaultSpan / 2)
		hub.Changed(call.Change{Player: "a", Quests: []uint32{1, 2}, Boxes: true, Messages: item("m")})
		hear(t, heard, `{"player":"a","quests":[{"id":1},{"id":2}],"hidden":[100],"boxes":[{"name":"piggy"}],"grants":[{"id":"g"}],"messages":[{"id":"m"}]}`)
		if grants != 2 || !hub.Wants("a") || hub.Wants("b") {
			t.Errorf("told of %d grants; wants a %t, b %t", grants, hub.Wants("a"), hub.Wants("b"))
		}
		hub.Changed(call.Change{Player: "a", Quests: []uint32{1}})
		cancel()
		cancel()
		time.Sleep(time.Second)
		if len(heard) > 0 || hub.Online("a") || hub.subscribers.count.Load() != 0 {
			t.Error("the subscription outlived its cancel")
		}
	})
}

func TestSlowFetchKeepsOrderAndDelaysNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches atomic.Int64
		hub := startHub(t, Options{}, lobby{before: func() *fault.Error {
			if fetches.Add(1) == 1 {
				time.Sleep(2 * time.Second)
				return fault.New(fault.Busy, "full")
			}
			return nil
		}})
		a, _ := listen(t, hub, "a")
		b, _ := listen(t, hub, "b")
		hub.Changed(call.Change{Player: "a", Quests: []uint32{1}})
		time.Sleep(time.Second)
		hub.Changed(call.Change{Player: "a", Quests: []uint32{2}})
		hub.Changed(call.Change{Player: "b", Quests: []uint32{3}})
		hear(t, b, `{"player":"b","quests":[{"id":3}]}`)
		if len(a) > 0 {
			t.Error("a's notice came before its fetch had ended")
		}
		hear(t, a, `{"player":"a","quests":[{"id":1}]}`)
		hear(t, a, `{"player":"a","quests":[{"id":2}]}`)
	})
}

func TestFailedFetchHidesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := startHub(t, Options{}, lobby{before: func() *fault.Error { return fault.New(fault.Unavailable, "down") }})
		heard, _ := listen(t, hub, "a")
		hub.Changed(call.Change{Player: "a", Quests: []uint32{1}, Grants: item("g")})
		hear(t, heard, `{"player":"a","grants":[{"id":"g"}]}`)
	})
}

func TestLimits(t *testing.T) {
	hub, err := New(Options{Metrics: capture.New()})
	if err != nil {
		t.Fatal(err)
	}
	for range MaxSubscriptionsPerPlayer {
		listen(t, hub, "a")
	}
	if _, err := hub.Subscribe("a", call.Style{}, nil); err == nil || err.Code != fault.LimitExceeded {
		t.Errorf("got %v", err)
	}
	m := hub.toStreams
	for n := range maxWaitingPlayers + 10 {
		m.add(call.Change{Player: strconv.Itoa(n)})
	}
	m.add(call.Change{Player: "0", Grants: slices.Repeat([][]byte{make([]byte, 1024)}, 1000)})
	if len(m.waiting) != maxWaitingPlayers || m.bytes != maxPlayerBytes {
		t.Errorf("%d players and %d bytes wait", len(m.waiting), m.bytes)
	}
}

func TestProgressURLIsRetriedInOrderAndDelaysNoStream(t *testing.T) {
	var requests atomic.Int64
	gate, posted := make(chan struct{}), make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if requests.Add(1) == 1 {
			posted <- "first"
			<-gate
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		var batch struct{ Notices []client.Notice }
		_ = json.Unmarshal(body, &batch)
		for _, notice := range batch.Notices {
			posted <- fmt.Sprint(notice.Player, notice.Quests[0].ID)
		}
	}))
	t.Cleanup(server.Close)
	hub := startHub(t, Options{ProgressURL: server.URL, Span: time.Millisecond}, lobby{})
	hub.Changed(call.Change{Player: "a", Quests: []uint32{1}})
	hear(t, posted, "first")
	heard, _ := listen(t, hub, "a")
	hub.Changed(call.Change{Player: "a", Quests: []uint32{2}})
	hear(t, heard, `{"player":"a","quests":[{"id":2}]}`)
	close(gate)
	hear(t, posted, "a1")
	hear(t, posted, "a2")
}
