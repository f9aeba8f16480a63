package history

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/mysqldb"
)

type probes struct {
	database, kafka, spool         *capture.Downstream
	rows, pruned, setAside         prometheus.Counter
	toKafka, toDatabase, toSpool   prometheus.Counter
	oldestMs, aside, kafkaBehindBy atomic.Int64
}

func (h *History) watch() {
	m, p := h.opts.Metrics, &h.probes
	p.database = m.Downstream("history")
	p.rows = m.Counter("history_rows_written_total", "Rows sent to the history's database, repeats included.")
	p.pruned = m.Counter("history_rows_pruned_total", "Rows deleted for their age.")
	p.setAside = m.Counter("history_set_aside_total", "Records that could not be written, and were set aside.")
	records := m.Counters("history_records_total", "Records handed on, by where to.", "to")
	p.toKafka = records.WithLabelValues("kafka")
	p.toDatabase = records.WithLabelValues("database")
	p.toSpool = records.WithLabelValues("spool")

	m.Gauge("history_aside_records", "Records that are set aside and wait for a replay.",
		func() float64 { return float64(p.aside.Load()) })
	m.Gauge("history_partitions_held", "Partitions of the history outbox that this node drains.",
		func() float64 { return float64(len(*h.held.Load())) })
	m.Gauge("history_lag_seconds", "Age of the oldest record that this node has read from the outbox and not handed on.",
		func() float64 {
			if ms := p.oldestMs.Load(); ms != 0 {
				return max(time.Since(time.UnixMilli(ms)).Seconds(), 0)
			}
			return 0
		})
	m.Gauge("history_shards_down", "History databases that this node cannot write.", func() (down float64) {
		for _, s := range h.shards {
			if s.outage() != nil {
				down++
			}
		}
		return down
	})
	if h.spool == nil {
		return
	}
	p.spool = m.Downstream("history_spool")
	m.Gauge("history_spool_limit_bytes", "The most that the spool may hold.",
		func() float64 { return float64(h.opts.SpoolBytes) })
	m.Gauge("history_spool_bytes", "History that waits on this node's disk for MySQL.", func() float64 {
		bytes, _ := h.spool.Size()
		return float64(bytes)
	})
	m.Gauge("history_spool_age_seconds", "Age of the oldest record in the spool.", func() float64 {
		_, age := h.spool.Size()
		return age.Seconds()
	})
	var pools []*mysqldb.DB
	for _, s := range h.shards {
		pools = append(pools, s.mysql)
	}
	mysqldb.Watch(m, "history", pools...)
	if h.topic == nil {
		return
	}
	p.kafka = m.Downstream("history_kafka")
	m.Gauge("history_kafka_lag_records", "Records of the history topic that this node's consumer has yet to write.",
		func() float64 { return float64(p.kafkaBehindBy.Load()) })
	m.Gauge("history_kafka_up", "1 while history travels through Kafka, 0 while it goes straight to MySQL.",
		func() float64 {
			if h.topic.up.Load() {
				return 1
			}
			return 0
		})
}
