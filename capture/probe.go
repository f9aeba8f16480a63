package capture

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
)

// slowLineEvery keeps an outage, in which every call is slow, from flooding the log.
const slowLineEvery = 10 * time.Second

type slowLog struct {
	limit time.Duration
	log   *slog.Logger
}

// LogSlow counts and logs the stages and downstream calls that take longer than limit.
func (m *Metrics) LogSlow(limit time.Duration, log *slog.Logger) { m.slow.Store(&slowLog{limit, log}) }

// Mute turns the timing probes off, so that their cost can be measured. Counters go on.
func (m *Metrics) Mute() { m.muted.Store(true) }

// Muted reports whether Mute was called.
func (m *Metrics) Muted() bool { return m.muted.Load() }

// Stage times one step of the work.
type Stage struct {
	metrics   *Metrics
	name      string
	histogram prometheus.Observer
	slowCalls prometheus.Counter
	unlogged  atomic.Int64
	lines     rate.Sometimes
}

// Stage returns the probe of the named step.
func (m *Metrics) Stage(name string) *Stage { return m.timer(m.stages, name) }

func (m *Metrics) timer(histograms *prometheus.HistogramVec, name string) *Stage {
	return &Stage{
		metrics: m, name: name, histogram: histograms.WithLabelValues(name),
		slowCalls: m.slowCalls.WithLabelValues(name), lines: rate.Sometimes{Interval: slowLineEvery},
	}
}

// Observe records one run of the step.
func (s *Stage) Observe(took time.Duration) {
	if s.metrics.Muted() {
		return
	}
	s.histogram.Observe(took.Seconds())
	if slow := s.metrics.slow.Load(); slow != nil && took > slow.limit {
		s.slowCalls.Inc()
		s.unlogged.Add(1)
		s.lines.Do(func() {
			slow.log.Warn("slow call", "call", s.name, "took_ms", took.Milliseconds(), "count", s.unlogged.Swap(0))
		})
	}
}

// Downstream watches the calls to one service that questd depends on.
type Downstream struct {
	calls           *Stage
	failures, drops prometheus.Counter
	failing         *atomic.Bool // its last call failed
}

// Downstream returns the probe of the named service.
func (m *Metrics) Downstream(name string) *Downstream {
	shared, _ := m.failing.LoadOrStore(name, new(atomic.Bool))
	failing, _ := shared.(*atomic.Bool)
	label := prometheus.Labels{"downstream": name}
	m.gauge("downstream_failing", "1 from a call that failed until one succeeds.", label, func() float64 {
		if failing.Load() {
			return 1
		}
		return 0
	})
	return &Downstream{
		calls: m.timer(m.downstreams, name), failing: failing,
		failures: m.failures.WithLabelValues(name), drops: m.drops.WithLabelValues(name),
	}
}

// Failing lists the downstreams whose last call failed, however long ago: silence is no sign of health.
func (m *Metrics) Failing() (names []string) {
	for name, shared := range m.failing.Range {
		failing, _ := shared.(*atomic.Bool)
		if failing.Load() {
			names = append(names, fmt.Sprint(name))
		}
	}
	slices.Sort(names)
	return names
}

// Observe records one call.
func (d *Downstream) Observe(took time.Duration, err error) {
	d.calls.Observe(took)
	if err != nil {
		d.failures.Inc()
	}
	if !errors.Is(err, context.Canceled) { // a caller who gives up says nothing of the service
		d.failing.Store(err != nil)
	}
}

// Dropped records items that were given up on.
func (d *Downstream) Dropped(n int) { d.drops.Add(float64(n)) }

// Pool is Metrics.Pool under the service's name.
func (d *Downstream) Pool(read func() (inUse, size int)) { d.calls.metrics.Pool(d.calls.name, read) }

// Queue is Metrics.Queue under the service's name.
func (d *Downstream) Queue(depth func() int64, age func() time.Duration) {
	d.calls.metrics.Queue(d.calls.name, depth, age)
}
