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
	failing         prometheus.Gauge
}

// Downstream returns the probe of the named service.
func (m *Metrics) Downstream(name string) *Downstream {
	return &Downstream{
		calls: m.timer(m.downstreams, name), failing: m.failing.WithLabelValues(name),
		failures: m.failures.WithLabelValues(name), drops: m.drops.WithLabelValues(name),
	}
}

// Failing lists the downstreams whose last call failed, however long ago: silence is no sign of health.
func (m *Metrics) Failing() (names []string) {
	for name := range m.failingNames.Range {
		names = append(names, fmt.Sprint(name))
	}
	slices.Sort(names)
	return names
}

// Observe records one call.
func (d *Downstream) Observe(took time.Duration, err error) {
	d.calls.Observe(took)
	switch names := &d.calls.metrics.failingNames; {
	case err == nil:
		d.failing.Set(0)
		names.Delete(d.calls.name)
	case errors.Is(err, context.Canceled): // the caller gave up, which says nothing of the service
		d.failures.Inc()
	default:
		d.failures.Inc()
		d.failing.Set(1)
		names.Store(d.calls.name, true)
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
