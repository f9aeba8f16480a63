package capture_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
)

func wantLines(t *testing.T, m *capture.Metrics, lines ...string) {
	t.Helper()
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(answer.Body.String(), "\n"+line+"\n") {
			t.Errorf("the scrape lacks %s", line)
		}
	}
}

func TestProbesShowInAScrape(t *testing.T) {
	m := capture.New()
	m.Stage("lock").Observe(3 * time.Microsecond)
	shop := m.Downstream(`source:"shop"`)
	shop.Observe(time.Second, nil)
	shop.Observe(time.Second, errors.New("refused"))
	shop.Dropped(7)
	m.Queue("a", func() int64 { return 4 }, func() time.Duration { return 1500 * time.Millisecond })
	m.Queue("b", func() int64 { return 5 }, func() time.Duration { return 0 })
	m.Pool("db", func() (int, int) { return 2, 8 })
	wantLines(t, m,
		`questd_stage_seconds_bucket{stage="lock",le="2e-06"} 0`, `questd_stage_seconds_bucket{stage="lock",le="4e-06"} 1`,
		`questd_downstream_seconds_count{downstream="source:\"shop\""} 2`,
		`questd_downstream_failures_total{downstream="source:\"shop\""} 1`,
		`questd_downstream_dropped_total{downstream="source:\"shop\""} 7`,
		`questd_queue_depth{queue="a"} 4`, `questd_queue_depth{queue="b"} 5`, `questd_queue_age_seconds{queue="a"} 1.5`,
		`questd_pool_in_use{pool="db"} 2`, `questd_pool_size{pool="db"} 8`, `# TYPE go_goroutines gauge`)
}

func TestTwoPartsThatAskForOneCounterShareIt(t *testing.T) {
	m := capture.New()
	m.Counter("things_total", "Things.").Inc()
	m.Counter("things_total", "Things.").Add(2)
	wantLines(t, m, "questd_things_total 3")
	wantLines(t, capture.New(), "# TYPE go_goroutines gauge") // a second node in the process has its own
}

func TestMuteStopsTimingButNotCounting(t *testing.T) {
	m := capture.New()
	m.Mute()
	m.Downstream("d").Observe(time.Second, errors.New("refused"))
	wantLines(t, m, `questd_downstream_seconds_count{downstream="d"} 0`, `questd_downstream_failures_total{downstream="d"} 1`)
}

func TestSlowCallsAreAllCountedAndSeldomLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		m := capture.New()
		commit := m.Stage("commit")
		m.LogSlow(100*time.Millisecond, slog.New(slog.NewJSONHandler(&log, nil)))
		commit.Observe(100 * time.Millisecond)
		for range 50 {
			commit.Observe(time.Second)
		}
		time.Sleep(time.Minute)
		commit.Observe(2 * time.Second)

		type line struct {
			Call   string
			TookMs int `json:"took_ms"`
			Count  int
		}
		lines := json.NewDecoder(&log)
		for _, want := range []line{{"commit", 1000, 1}, {"commit", 2000, 50}} {
			var got line
			if err := lines.Decode(&got); err != nil || got != want {
				t.Errorf("logged %+v, %v; want %+v", got, err, want)
			}
		}
		if lines.More() {
			t.Error("more lines follow")
		}
		wantLines(t, m, `questd_slow_calls_total{call="commit"} 51`)
	})
}

func TestObservingAllocatesNothing(t *testing.T) {
	m := capture.New()
	m.LogSlow(time.Second, slog.New(slog.DiscardHandler))
	stage := m.Stage("read")
	if n := testing.AllocsPerRun(100, func() { stage.Observe(time.Millisecond) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// BenchmarkCounter is what --no-probes leaves on: one of these for each event.
func BenchmarkCounter(b *testing.B) {
	counter := capture.New().Counter("events_total", "Events.")
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			counter.Inc()
		}
	})
}

// BenchmarkStage is paid six times for each batch.
func BenchmarkStage(b *testing.B) {
	stage := capture.New().Stage("read")
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			stage.Observe(time.Millisecond)
		}
	})
}
