package overview

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// reading is the registry at one moment. Series are keyed by their name without questd_, then by their
// label values in the order of the labels' names, with a NUL between.
type reading struct {
	time       time.Time
	values     map[string]map[string]float64
	histograms map[string]map[string]histogram
}

type histogram struct {
	count   float64
	buckets []bucket
}

type bucket struct{ bound, cumulative float64 }

func read(from prometheus.Gatherer, now time.Time) *reading {
	r := &reading{time: now, values: map[string]map[string]float64{}, histograms: map[string]map[string]histogram{}}
	families, _ := from.Gather() // with an error it still returns what it could read; /metrics reports the error
	for _, family := range families {
		values, histograms := map[string]float64{}, map[string]histogram{}
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			key := strings.Join(labels, "\x00")
			if metric.GetHistogram() == nil {
				values[key] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
				continue
			}
			h := histogram{count: float64(metric.GetHistogram().GetSampleCount())}
			for _, b := range metric.GetHistogram().GetBucket() {
				h.buckets = append(h.buckets, bucket{b.GetUpperBound(), float64(b.GetCumulativeCount())})
			}
			histograms[key] = h
		}
		name := strings.TrimPrefix(family.GetName(), "questd_")
		r.values[name], r.histograms[name] = values, histograms
	}
	return r
}

func (r *reading) sum(name string) (total float64) {
	for _, value := range r.values[name] {
		total += value
	}
	return total
}

// period is what happened between two readings.
type period struct{ from, to *reading }

func (s period) rise(name, key string) float64 {
	return s.to.values[name][key] - s.from.values[name][key]
}

func (s period) latency(name, key string) Latency {
	from, to := s.from.histograms[name][key], s.to.histograms[name][key]
	count := to.count - from.count
	if count <= 0 {
		return Latency{}
	}
	quantile := func(q float64) float64 {
		var below bucket
		for i, b := range to.buckets {
			if i < len(from.buckets) {
				b.cumulative -= from.buckets[i].cumulative
			}
			if rank := q * count; b.cumulative >= rank {
				return below.bound + (b.bound-below.bound)*(rank-below.cumulative)/(b.cumulative-below.cumulative)
			}
			below = b
		}
		return below.bound
	}
	return Latency{count, quantile(0.5), quantile(0.99)}
}

func (s period) stages() map[string]Latency {
	stages := map[string]Latency{}
	for name := range s.to.histograms["stage_seconds"] {
		if latency := s.latency("stage_seconds", name); latency.Count > 0 {
			stages[name] = latency
		}
	}
	return stages
}

func (s period) point() OverviewPoint {
	seconds := max(s.to.time.Sub(s.from.time), time.Millisecond).Seconds()
	p := OverviewPoint{
		Time: s.to.time.UTC().Truncate(time.Millisecond), Events: map[string]float64{}, Rates: map[string]float64{},
		Stages: s.stages(), Queues: map[string]float64{},
	}
	for outcome := range s.to.values["events_total"] {
		p.Events[outcome] = s.rise("events_total", outcome) / seconds
	}
	for _, name := range []string{"events", "grants", "timers_fired", "retries", "busy"} {
		p.Rates[name] = (s.to.sum(name+"_total") - s.from.sum(name+"_total")) / seconds
	}
	for name, depth := range s.to.values["queue_depth"] {
		p.Queues[name] = depth
	}
	return p
}
