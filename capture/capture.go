// Package capture holds questd's timing probes and Prometheus metrics.
package capture

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const namespace = "questd"

// Buckets run from 1 µs to about 17 s.
var buckets = prometheus.ExponentialBuckets(1e-6, 2, 25)

// Metrics is one node's registry. Ask it for a probe once, and keep the probe.
type Metrics struct {
	registry    *prometheus.Registry
	stages      *prometheus.HistogramVec
	downstreams *prometheus.HistogramVec
	failures    *prometheus.CounterVec
	drops       *prometheus.CounterVec
	slowCalls   *prometheus.CounterVec

	failing sync.Map // a downstream's name → *atomic.Bool

	muted atomic.Bool
	slow  atomic.Pointer[slowLog]
}

// New makes an empty registry.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.stages = m.histograms("stage_seconds", "Time spent in each stage of a batch.", "stage")
	m.downstreams = m.histograms("downstream_seconds", "Time of each call to a downstream.", "downstream")
	m.failures = m.Counters("downstream_failures_total", "Calls to a downstream that failed.", "downstream")
	m.drops = m.Counters("downstream_dropped_total", "Items given up on for a downstream.", "downstream")
	m.slowCalls = m.Counters("slow_calls_total",
		"Stages and downstream calls that took longer than the slow-call limit.", "call")
	return m
}

// Handler serves the Prometheus text format, with the metrics of the Go runtime and the process.
func (m *Metrics) Handler() http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, process}, promhttp.HandlerOpts{})
}

// Gatherer reads the questd_ metrics.
func (m *Metrics) Gatherer() prometheus.Gatherer { return m.registry }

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
	return register(m,
		prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

// Gauge adds the gauge questd_<name>, which is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) { m.gauge(name, help, nil, read) }

func (m *Metrics) gauge(name, help string, labels prometheus.Labels, read func() float64) {
	register(m, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: namespace, Name: name, Help: help, ConstLabels: labels,
	}, read))
}

// Collect adds a collector whose series come and go. Its names should begin with questd_.
func (m *Metrics) Collect(c prometheus.Collector) { register(m, c) }

// Queue adds a queue to questd_queue_depth and questd_queue_age_seconds. age is that of its oldest item.
func (m *Metrics) Queue(name string, depth func() int64, age func() time.Duration) {
	label := prometheus.Labels{"queue": name}
	m.gauge("queue_depth", "Items that wait in a queue.", label, func() float64 { return float64(depth()) })
	m.gauge("queue_age_seconds", "How long the oldest item of a queue has waited.", label, func() float64 {
		return age().Seconds()
	})
}

// Pool adds a pool of connections or workers to questd_pool_in_use and questd_pool_size.
func (m *Metrics) Pool(name string, read func() (inUse, size int)) {
	label := prometheus.Labels{"pool": name}
	m.gauge("pool_in_use", "Places of a pool that are taken.", label, func() float64 {
		inUse, _ := read()
		return float64(inUse)
	})
	m.gauge("pool_size", "Places that a pool has.", label, func() float64 {
		_, size := read()
		return float64(size)
	})
}
