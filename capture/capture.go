// Package capture holds questd's timing probes and Prometheus metrics.
package capture

import (
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const namespace = "questd"

// Buckets run from 10 µs to about 10 s.
var buckets = prometheus.ExponentialBuckets(10e-6, 2, 21)

// Metrics is one node's registry. Ask it for a probe once, and keep the probe.
type Metrics struct {
	registry    *prometheus.Registry
	stages      *prometheus.HistogramVec
	downstreams *prometheus.HistogramVec
	failures    *prometheus.CounterVec
	drops       *prometheus.CounterVec
}

// New makes a registry that holds the process's own metrics.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.stages = m.histograms("stage_seconds", "Time spent in each stage of a batch.", "stage")
	m.downstreams = m.histograms("downstream_seconds", "Time of each call to a downstream.", "downstream")
	m.failures = m.Counters("downstream_failures_total", "Calls to a downstream that failed.", "downstream")
	m.drops = m.Counters("downstream_dropped_total", "Items given up on for a downstream.", "downstream")
	return m
}

// Handler serves the Prometheus text format.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// register returns the collector of that name, which is c unless there was one already.
func register[C prometheus.Collector](m *Metrics, c C) C {
	err := m.registry.Register(c)
	if known, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if existing, ok := known.ExistingCollector.(C); ok {
			return existing
		}
	}
	if err != nil {
		panic(err) // a name or its labels are wrong in the code
	}
	return c
}

func (m *Metrics) histograms(name, help string, labels ...string) *prometheus.HistogramVec {
	opts := prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}
	return register(m, prometheus.NewHistogramVec(opts, labels))
}

// Counter returns the counter questd_<name>.
func (m *Metrics) Counter(name, help string) prometheus.Counter {
	return m.Counters(name, help).WithLabelValues()
}

// Counters returns the counters questd_<name>, one for each value of the labels.
func (m *Metrics) Counters(name, help string, labels ...string) *prometheus.CounterVec {
	return register(m, prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

// Gauge adds the gauge questd_<name>, which is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	register(m, prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, read))
}

// Stage times one step of the work.
type Stage struct{ histogram prometheus.Observer }

// Stage returns the probe of the named step.
func (m *Metrics) Stage(name string) *Stage { return &Stage{m.stages.WithLabelValues(name)} }

// Observe records one run of the step.
func (s *Stage) Observe(took time.Duration) { s.histogram.Observe(took.Seconds()) }

// Downstream watches the calls to one service that questd depends on.
type Downstream struct {
	histogram       prometheus.Observer
	failures, drops prometheus.Counter
}

// Downstream returns the probe of the named service.
func (m *Metrics) Downstream(name string) *Downstream {
	return &Downstream{m.downstreams.WithLabelValues(name), m.failures.WithLabelValues(name), m.drops.WithLabelValues(name)}
}

// Observe records one call.
func (d *Downstream) Observe(took time.Duration, err error) {
	d.histogram.Observe(took.Seconds())
	if err != nil {
		d.failures.Inc()
	}
}

// Dropped records items that were given up on.
func (d *Downstream) Dropped(n int) { d.drops.Add(float64(n)) }
