package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestEventsAreUnavailableUntilACatalogIsPublished(t *testing.T) {
	s := harness.Serve(t, "--data", t.TempDir())
	for _, path := range []string{"/v1/events", "/v1/events?ack=received"} {
		problem := s.Do(http.MethodPost, path, oneBattle).Problem(http.StatusServiceUnavailable, fault.Unavailable)
		if !strings.Contains(problem.Detail, "no catalog") || !slices.Equal(problem.Players, []string{"ann"}) {
			t.Errorf("%+v", problem)
		}
	}
}

func TestAKeyWithAnotherRequestIsRefused(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		s := serveGame(t, store...)
		s.Send(oneBattle, "Idempotency-Key", "k")
		if tally := s.Send(`[{"attr":"battle","player":"ann"}]`, "Idempotency-Key", "k"); tally.Duplicate != 1 {
			t.Errorf("the same event in another layout: %+v", tally)
		}
		for _, other := range []string{`{"player": "bob", "attr": "battle"}`, oneBattle + "\n" + oneBattle} {
			s.Do(http.MethodPost, "/v1/events", other, "Idempotency-Key", "k").
				Problem(http.StatusBadRequest, fault.InvalidRequest)
		}
		s.WantProgress("ann", 1, 1)

		set := func(progress int) harness.Reply {
			body := fmt.Sprintf(`{"action": "set_progress", "quest": 1, "task": 1, "progress": %d}`, progress)
			return s.Do(http.MethodPost, "/v1/admin/players/ann/actions", body, "Idempotency-Key", "fix")
		}
		set(7).Want(http.StatusOK)
		set(7).Want(http.StatusOK)
		set(9).Problem(http.StatusBadRequest, fault.InvalidRequest)
	})
}

func TestAFullRedisStillAnswersLobbiesAfterARename(t *testing.T) {
	redis := testenv.Redis(t)
	s := serveGame(t, "--redis", redis.URL, "--data", t.TempDir())
	s.Send(oneBattle + "\n" + `{"player": "bob", "attr": "battle"}`)
	publishText(t, s, strings.Replace(game, "{id: 1, tasks", "{id: 1, name: Renamed, tasks", 1))
	if err := redis.Admin().ConfigSet(t.Context(), "maxmemory", "1").Err(); err != nil {
		t.Fatal(err)
	}
	s.Do(http.MethodPost, "/v1/events", oneBattle).Problem(http.StatusServiceUnavailable, fault.Unavailable)
	s.Do(http.MethodPost, "/v1/events?ack=received", oneBattle).Want(http.StatusAccepted)
	for _, player := range []string{"ann", "bob", "new"} {
		if lobby := harness.Get[client.Lobby](s.API, harness.Player(player)+"/quests"); lobby.Quests[0].Name != "Renamed" {
			t.Errorf("%+v", lobby)
		}
	}
	if err := redis.Admin().ConfigSet(t.Context(), "maxmemory", "0").Err(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the held event", func() bool { return s.Quest("ann", 1).Tasks[0].Progress == 2 })
	// Bob does nothing more, yet a task that is removed later must pay him what he has seen.
	testenv.Eventually(t, "bob's record to name the new version", func() bool {
		keys := redis.Admin().Keys(t.Context(), "*:p:bob").Val()
		return strings.Contains(redis.Admin().HGet(t.Context(), keys[0], "h").Val(), `"c":2`)
	})
}

func publishText(t *testing.T, s *harness.Server, text string) {
	t.Helper()
	if result := harness.Run(t, "publish", harness.File(t, "c.yaml", text), "--http", s.HTTP); result.Status != 0 {
		t.Fatalf("%+v", result)
	}
}

func named(name string) string {
	return "{attributes: {battle: {}}, quests: [{id: 1, name: " + name +
		", tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]}]}"
}

// startWith starts a node with the catalog of one name, and checks that the live one has the other.
func startWith(t *testing.T, name, want string, flags ...string) *harness.Server {
	t.Helper()
	s := harness.Serve(t, append([]string{"--catalog", harness.File(t, "c.yaml", named(name))}, flags...)...)
	if got := s.Quest("ann", 1).Name; got != want {
		t.Fatalf("after a start with %s the live catalog is %s, want %s", name, got, want)
	}
	return s
}

func TestAStartPublishesAChangedFileAndUndoesNobodysWork(t *testing.T) {
	data := []string{"--data", t.TempDir()}
	startWith(t, "A", "A", data...).Stop()
	startWith(t, "B", "B", data...).Stop()
	s := startWith(t, "A", "A", data...)
	publishText(t, s, named("Edited"))
	s.Stop()
	startWith(t, "A", "Edited", data...).Stop()

	for _, command := range []string{"serve", "doctor"} {
		result := harness.Run(t, append([]string{command, "--catalog", harness.File(t, "c.yaml", named("C")),
			"--http", testenv.FreeAddr(t), "--tcp", testenv.FreeAddr(t)}, data...)...)
		if result.Status != 1 || !strings.Contains(result.Stdout+result.Stderr, "questd publish") {
			t.Errorf("%s with a file that would undo the edit: %+v", command, result)
		}
	}
	s = harness.Serve(t, data...)
	publishText(t, s, named("C"))
	s.Stop()
	startWith(t, "C", "C", data...).Stop()
	startWith(t, "A", "A", data...)
}

func TestARestartInARollingDeployUndoesNothing(t *testing.T) {
	url := testenv.Redis(t).URL
	node := func() []string { return []string{"--redis", url, "--data", t.TempDir()} }
	first, second := node(), node()
	startWith(t, "A", "A", first...).Stop()
	startWith(t, "A", "A", second...).Stop()
	startWith(t, "B", "B", first...).Stop()
	startWith(t, "A", "B", second...) // its folder tells
	startWith(t, "A", "B", node()...) // its peer tells
	startWith(t, "A", "A", first...)  // a revert
}

// BenchmarkFlood reports the median time of other players' events, alone and while one player sends without pause.
func BenchmarkFlood(b *testing.B) {
	for _, kind := range []string{"embedded", "redis"} {
		b.Run(kind, func(b *testing.B) {
			flags := []string{"--catalog", harness.File(b, "game.yaml", game), "--data", b.TempDir()}
			if kind == "redis" {
				flags = append(flags, "--redis", testenv.Redis(b, "--appendfsync", "always").URL)
			}
			s := harness.Serve(b, flags...)
			var quiet, flooded []time.Duration
			for b.Loop() { // in turns, so that the machine's other load falls on both alike
				quiet = append(quiet, timeOthers(s)...)
				stop := flood(s)
				flooded = append(flooded, timeOthers(s)...)
				stop()
			}
			b.ReportMetric(medianMs(quiet), "quiet-ms")
			b.ReportMetric(medianMs(flooded), "flooded-ms")
		})
	}
}

func timeOthers(s *harness.Server) (times []time.Duration) {
	for i := range 100 {
		time.Sleep(5 * time.Millisecond)
		began := time.Now()
		s.Send(fmt.Sprintf(`{"player": "p%d", "attr": "battle"}`, i))
		times = append(times, time.Since(began))
	}
	return times
}

func flood(s *harness.Server) (stop func()) {
	body := strings.Repeat(`{"player": "flood", "attr": "battle"}`+"\n", 1000)
	var stopped atomic.Bool
	var requests atomic.Int64
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() {
			for !stopped.Load() {
				key := fmt.Sprint(time.Now().UnixNano(), "-", requests.Add(1))
				_, _ = s.Try(http.MethodPost, "/v1/events", body, "Idempotency-Key", key)
			}
		})
	}
	return func() {
		stopped.Store(true)
		senders.Wait()
	}
}

func medianMs(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
