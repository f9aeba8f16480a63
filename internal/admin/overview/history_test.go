package overview

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
)

func TestPointsAreRatesAndTheHistoryIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := capture.New()
		events, commit := m.Counters("events_total", "Events.", "outcome"), m.Stage("commit")
		h := NewHistory("n", m.Gatherer())
		go h.Run(t.Context())
		for range 1000 {
			commit.Observe(time.Second) // too long ago to count
		}
		time.Sleep(time.Hour + interval/2)
		for outcome, n := range map[string]float64{
			"refused": 1, "unwatched": 2, "filtered": 4, "outside_audience": 8, "duplicate": 16, "unchanged": 32, "applied": 137,
		} {
			events.WithLabelValues(outcome).Add(n)
		}
		for i := range 100 {
			commit.Observe(map[bool]time.Duration{true: time.Millisecond, false: 100 * time.Millisecond}[i < 90])
		}
		time.Sleep(interval)

		o := h.Overview(time.Time{})
		if len(o.Points) != keptPoints {
			t.Fatalf("%d points", len(o.Points))
		}
		last := o.Points[keptPoints-1]
		if last.Rates["events"] != 100 || last.Events["unchanged"] != 16 {
			t.Errorf("the last point is %+v", last)
		}
		near := func(got, want float64) bool { return got > want/2 && got < want*2 }
		if l := o.Stages["commit"]; l != last.Stages["commit"] || l.Count != 100 || !near(l.P50Seconds, 0.001) || !near(l.P99Seconds, 0.1) {
			t.Errorf("latency %+v", l)
		}
		var funnel []float64
		for _, step := range o.Funnel {
			funnel = append(funnel, step.Count)
		}
		if want := []float64{200, 199, 197, 193, 185, 169, 137}; !slices.Equal(funnel, want) {
			t.Errorf("funnel %v, want %v", funnel, want)
		}
		if newer := h.Overview(o.Points[keptPoints-2].Time).Points; len(newer) != 1 {
			t.Errorf("%d points since the last but one", len(newer))
		}
	})
}

func TestADownstreamsStateFollowsItsLatestCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := capture.New()
		probe := m.Downstream("rewards")
		h := NewHistory("n", m.Gatherer())
		go h.Run(t.Context())
		time.Sleep(interval / 2)
		after := func(wait time.Duration, want string) {
			t.Helper()
			time.Sleep(wait)
			if got := h.Overview(time.Time{}).Downstreams[0]; got.State != want {
				t.Errorf("%+v, want %s", got, want)
			}
		}
		after(0, "idle")
		probe.Observe(time.Millisecond, nil)
		after(interval, "ok")
		probe.Observe(time.Millisecond, errors.New("refused"))
		after(time.Hour, "down") // silence does not mend it
		if got := m.Failing(); len(got) != 1 || got[0] != "rewards" {
			t.Errorf("failing: %q", got)
		}
		probe.Observe(time.Millisecond, errors.New("refused"))
		probe.Observe(time.Millisecond, nil)
		after(interval, "degraded")
		after(2*time.Minute, "idle")
		if got := m.Failing(); got != nil {
			t.Errorf("still failing: %q", got)
		}
	})
}
