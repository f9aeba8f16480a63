package sources

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

func serve(t *testing.T, handler http.HandlerFunc) Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Config{URL: server.URL, Timeout: time.Minute}
}

func route(t *testing.T, configs map[string]Config) *Router {
	router, err := New(configs, capture.New(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	return router
}

func attrs(source string, names ...string) (list []*def.Attr) {
	for _, name := range names {
		list = append(list, &def.Attr{Name: name, Source: source})
	}
	return list
}

func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func TestOneRequestAndOnlyWellFormedValues(t *testing.T) {
	asked := make(chan string, 10)
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked <- r.Header.Get("Authorization") + " " + string(body)
		_, _ = io.WriteString(w, `{"values":{"other":7,"42":{"a":9007199254740993,"b":"-3","c":0,"d":null,"e":1.5,"unasked":1}}}`)
	})
	config.Token = "t"
	list := append(attrs("s", "a", "b", "c", "d", "e", "f", "a"), attrs("unknown", "g")...)
	list[0].Key = &event.Key{3, 0, 1}
	got := route(t, map[string]Config{"s": config}).Values(t.Context(), "42", list)
	if want := map[string]int64{"a": 9007199254740993, "b": -3, "c": 0}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	const want = `Bearer t {"players":[{"player":"42","attrs":[{"name":"a","key":[3,0,1]},{"name":"b"},{"name":"c"},{"name":"d"},{"name":"e"},{"name":"f"}]}]}`
	if first := <-asked; first != want || len(asked) > 0 {
		t.Errorf("asked %s, and %d more", first, len(asked))
	}
}

func TestWaitingReadsShareARequest(t *testing.T) {
	var requests atomic.Int64
	gate := make(chan struct{})
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-gate
		var req request
		_ = json.NewDecoder(r.Body).Decode(&req)
		values := map[string]map[string]string{}
		for _, query := range req.Players {
			values[query.Player] = map[string]string{"n": query.Player}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"values": values})
	})
	config.Pool = 1
	router := route(t, map[string]Config{"s": config})
	var callers sync.WaitGroup
	for n := range int64(50) {
		callers.Go(func() {
			if got := router.Values(t.Context(), fmt.Sprint(n+1), attrs("s", "n")); got["n"] != n+1 {
				t.Errorf("player %d got %v", n+1, got)
			}
		})
		await(t, "the first request", func() bool { return requests.Load() == 1 })
	}
	await(t, "the queue", func() bool { return len(router.services["s"].queue) == 49 })
	close(gate)
	callers.Wait()
	if requests.Load() != 2 {
		t.Errorf("%d requests, want 2", requests.Load())
	}
}

func TestHungServiceCostsOnlyItsOwnValues(t *testing.T) {
	hung := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	hung.Timeout = 20 * time.Millisecond
	fine := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"values":{"p":{"a":1,"b":2}}}`)
	})
	got := route(t, map[string]Config{"hung": hung, "fine": fine}).Values(t.Context(), "p", append(attrs("hung", "a"), attrs("fine", "b")...))
	if !maps.Equal(got, map[string]int64{"b": 2}) {
		t.Errorf("got %v", got)
	}
}

func TestBreakerOpensAndCloses(t *testing.T) {
	var requests atomic.Int64
	router := route(t, map[string]Config{"s": serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) <= breakerFailures {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, `{"values":{"p":{"a":1}}}`)
	})})
	calls := 0
	await(t, "a value", func() bool { calls++; return len(router.Values(t.Context(), "p", attrs("s", "a"))) == 1 })
	if requests.Load() != breakerFailures+1 || calls <= breakerFailures+1 {
		t.Errorf("%d calls made %d requests", calls, requests.Load())
	}
}

type refresher struct {
	call.Service
	answer func(*call.Request) *fault.Error
}

func (r refresher) Submit(req *call.Request, done func(call.Answer)) {
	done(call.Answer{Err: r.answer(req)})
}

func TestBackfillKeepsItsRateAndRetriesBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var submitted atomic.Int64
		service := refresher{answer: func(req *call.Request) *fault.Error {
			if req.Op != call.Refresh || req.Attr != "score" {
				t.Errorf("got %+v", req)
			}
			if submitted.Add(1) <= 10 {
				return fault.New(fault.Busy, "full")
			}
			return nil
		}}
		started, last := time.Now(), 0
		done, err := Backfill(t.Context(), service, intake.Players(strings.NewReader(strings.Repeat("7\n", 91))), "score", 10, func(n int) { last = n })
		if took := time.Since(started); err != nil || done != 91 || last != 91 || took.Round(time.Second) != 10*time.Second {
			t.Errorf("done %d, last told %d, in %v: %v", done, last, took, err)
		}
	})
}

func TestBackfillStopsAtAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := fault.New(fault.Unavailable, "down")
		service := refresher{answer: func(req *call.Request) *fault.Error {
			return map[string]*fault.Error{"b": down}[req.Player]
		}}
		if done, err := Backfill(t.Context(), service, intake.Players(strings.NewReader("a\nb\n")), "x", 0, nil); done != 1 || !errors.Is(err, down) {
			t.Errorf("done %d: %v", done, err)
		}
		if done, err := Backfill(t.Context(), service, intake.Players(strings.NewReader("a\n1.2E+17\nc\n")), "x", 0, nil); done != 1 || err == nil {
			t.Errorf("done %d: %v", done, err)
		}
	})
}
