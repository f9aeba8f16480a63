package engine

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
)

type metrics struct {
	// What became of events, in the order of the funnel.
	unwatched, filtered, outside, unchanged, applied, duplicate, refused, dropped prometheus.Counter

	busy, cacheMisses, conflicts, reloads, fenced, grants, timers, corrupt, late prometheus.Counter

	queue, read, compute, lock, commit, batch *capture.Stage
}

func newMetrics(m *capture.Metrics) metrics {
	m.Collect(rescue.Panics)
	events := m.Counters("events_total", "Events by how they ended.", "outcome").WithLabelValues
	retries := m.Counters("retries_total", "Players run again, by cause.", "cause").WithLabelValues
	return metrics{
		unwatched: events("unwatched"), filtered: events("filtered"), outside: events("outside_audience"),
		unchanged: events("unchanged"), applied: events("applied"), duplicate: events("duplicate"),
		refused: events("refused"), dropped: events("dropped"),

		conflicts: retries("lock_conflict"), reloads: retries("reload"), fenced: retries("fenced"),

		busy:        m.Counter("busy_total", "Inputs refused because a queue was full."),
		cacheMisses: m.Counter("player_cache_misses_total", "Players whose records were not in their lane's cache."),
		grants:      m.Counter("grants_total", "Rewards created."),
		timers:      m.Counter("timers_fired_total", "Players settled by their timer."),
		corrupt:     m.Counter("undecodable_total", "Reads of a record that cannot be decoded."),
		late:        m.Counter("late_events_total", "Applied events that came too late for some quest."),

		queue: m.Stage("queue_wait"), read: m.Stage("read"), compute: m.Stage("compute"),
		lock: m.Stage("lock"), commit: m.Stage("commit"), batch: m.Stage("pipeline"),
	}
}

// countEvent counts an event that has been through its lane.
func (m *metrics) countEvent(in *input) {
	switch {
	case in.answer.Err != nil && in.unattended():
		m.dropped.Inc()
	case in.answer.Err != nil:
		m.refused.Inc()
	case in.outcome == call.Duplicate:
		m.duplicate.Inc()
	case in.outcome == call.Ignored:
		m.outside.Inc()
	case in.changed:
		m.applied.Inc()
	default:
		m.unchanged.Inc()
	}
	if in.outcome == call.Late {
		m.late.Inc()
	}
}

// addQueueGauges adds the gauges of the engine's queues. They are worked out when read, at no cost to an input.
func addQueueGauges(e *Engine) {
	m := e.opts.Metrics
	survey := func(onlyParked bool) (players int64, age time.Duration) {
		now := e.uptime()
		e.pool.Heads(func(in *input, parked bool) {
			if parked || !onlyParked {
				players, age = players+1, max(age, now-in.arrived)
			}
		})
		return players, age
	}
	m.Queue("lanes", func() int64 { return int64(e.pool.Depth()) }, func() time.Duration {
		_, age := survey(false)
		return age
	})
	m.Queue("parked", func() int64 {
		players, _ := survey(true)
		return players
	}, func() time.Duration {
		_, age := survey(true)
		return age
	})
	m.Pool("fullest_lane", e.pool.Fullest)
	m.Pool("aside", func() (int, int) { return len(e.offLane), cap(e.offLane) })
	m.Gauge("player_cache_bytes", "Memory of the players' records that the lanes hold.", func() float64 {
		var total int64
		for lane := range e.cacheBytes {
			total += e.cacheBytes[lane].Load()
		}
		return float64(total)
	})
	m.Gauge("lanes_stuck", "Lanes whose batch has not ended.", func() float64 { return float64(e.pool.Stuck()) })
	m.Gauge("catalog_version", "The version of the catalog that this node runs.", func() float64 {
		return float64(e.opts.Catalogs.Live().Catalog().Version)
	})
}
