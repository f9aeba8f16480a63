// Package overview keeps a node's recent metrics for the console, and turns the store's backlog into gauges.
package overview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	interval     = 2 * time.Second
	keptPoints   = int(5 * time.Minute / interval)
	keptReadings = int(time.Minute / interval)
)

// History samples a node's metrics.
type History struct {
	node    string
	started time.Time
	metrics prometheus.Gatherer

	mu       sync.Mutex
	readings []*reading // never empty
	points   []OverviewPoint
}

// NewHistory starts from a reading in which everything is 0.
func NewHistory(node string, metrics prometheus.Gatherer) *History {
	now := time.Now()
	return &History{node: node, started: now, metrics: metrics, readings: []*reading{{time: now}}}
}

// Run adds a point at each interval until ctx ends.
func (h *History) Run(ctx context.Context) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			h.add(read(h.metrics, time.Now()))
		}
	}
}

func (h *History) add(r *reading) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.points = keepLast(h.points, period{h.readings[len(h.readings)-1], r}.point(), keptPoints)
	h.readings = keepLast(h.readings, r, keptReadings)
}

func keepLast[E any](list []E, e E, n int) []E {
	return append(slices.Delete(list, 0, max(len(list)+1-n, 0)), e)
}

// Overview reports the node as it is now, with the points that are later than since.
func (h *History) Overview(since time.Time) Overview {
	h.mu.Lock()
	oldest, points := h.readings[0], append([]OverviewPoint{}, h.points...)
	h.mu.Unlock()
	now := read(h.metrics, time.Now())
	minute := period{oldest, now}

	o := Overview{
		Node: h.node, Started: h.started.UTC(), Time: now.time.UTC(), IntervalSeconds: interval.Seconds(),
		Players: int64(now.sum("players")), Events: map[string]float64{}, Funnel: funnel(now),
		Stages: minute.stages(), Costs: costs(now),
		Queues: []QueueUse{}, Pools: []PoolUse{}, Downstreams: []DownstreamHealth{},
		Points: slices.DeleteFunc(points, func(p OverviewPoint) bool { return !p.Time.After(since) }),
	}
	maps.Copy(o.Events, now.values["events_total"])
	for _, name := range slices.Sorted(maps.Keys(now.values["queue_depth"])) {
		o.Queues = append(o.Queues, QueueUse{name, now.values["queue_depth"][name], now.values["queue_age_seconds"][name]})
	}
	for _, name := range slices.Sorted(maps.Keys(now.values["pool_size"])) {
		o.Pools = append(o.Pools, PoolUse{name, now.values["pool_in_use"][name], now.values["pool_size"][name]})
	}
	for _, name := range slices.Sorted(maps.Keys(now.values[failures])) {
		o.Downstreams = append(o.Downstreams, health(name, minute))
	}
	return o
}

func funnel(r *reading) []FunnelStep {
	ended, left := r.values["events_total"], r.sum("events_total")
	steps := []FunnelStep{{"received", left}}
	for _, filter := range []struct {
		name    string
		stopped float64
	}{
		{"accepted", ended["refused"] + ended["dropped"]}, {"watched", ended["unwatched"]},
		{"past_prefilter", ended["filtered"]},
		{"in_audience", ended["outside_audience"]}, {"not_duplicate", ended["duplicate"]}, {"changed", ended["unchanged"]},
	} {
		left -= filter.stopped
		steps = append(steps, FunnelStep{filter.name, left})
	}
	return steps
}

const (
	calls    = "downstream_seconds"
	failures = "downstream_failures_total"
)

func health(name string, minute period) DownstreamHealth {
	d := DownstreamHealth{
		Name: name, State: "ok", Latency: minute.latency(calls, name),
		Failures: minute.rise(failures, name), Dropped: minute.rise("downstream_dropped_total", name),
	}
	switch {
	case minute.to.values["downstream_failing"][name] > 0:
		d.State = "down"
	case d.Failures+d.Dropped > 0:
		d.State = "degraded"
	case d.Count == 0:
		d.State = "idle"
	}
	return d
}

func costs(r *reading) []QuestCost {
	list := []QuestCost{}
	for key, seconds := range r.values["quest_compute_seconds_total"] {
		cut := strings.LastIndexByte(key, 0) // class, then quest
		id, _ := strconv.ParseUint(key[cut+1:], 10, 32)
		list = append(list, QuestCost{
			Quest: uint32(id), Class: key[:cut], ComputeSeconds: seconds,
			Writes: r.values["quest_writes_total"][key], WrittenBytes: r.values["quest_written_bytes_total"][key],
		})
	}
	slices.SortFunc(list, func(a, b QuestCost) int { return cmp.Compare(b.ComputeSeconds, a.ComputeSeconds) })
	return list
}
