package engine

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
)

type probes struct {
	// What became of events, in the order of the funnel.
	unwatched, filtered, outside, unchanged, applied, duplicate, refused, dropped prometheus.Counter

	busy, conflicts, reloads, fenced, grants, timers, corrupt prometheus.Counter

	queue, read, compute, lock, commit, batch *capture.Stage
}

func newProbes(m *capture.Metrics) probes {
	events := m.Counters("events_total", "Events by how they ended.", "outcome").WithLabelValues
	retries := m.Counters("retries_total", "Players run again, by cause.", "cause").WithLabelValues
	return probes{
		unwatched: events("unwatched"), filtered: events("filtered"), outside: events("outside_audience"),
		unchanged: events("unchanged"), applied: events("applied"), duplicate: events("duplicate"),
		refused: events("refused"), dropped: events("dropped"),

		conflicts: retries("lock_conflict"), reloads: retries("reload"), fenced: retries("fenced"),

		busy:    m.Counter("busy_total", "Inputs refused because a queue was full."),
		grants:  m.Counter("grants_total", "Rewards created."),
		timers:  m.Counter("timers_fired_total", "Players settled by their timer."),
		corrupt: m.Counter("undecodable_total", "Reads of a record that cannot be decoded."),

		queue: m.Stage("queue_wait"), read: m.Stage("read"), compute: m.Stage("compute"),
		lock: m.Stage("lock"), commit: m.Stage("commit"), batch: m.Stage("pipeline"),
	}
}
