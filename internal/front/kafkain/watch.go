package kafkain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/span"
)

const (
	surveyEvery   = 2 * time.Second
	surveyTimeout = 10 * time.Second
	// logEvery keeps a fault that repeats from flooding the log. The metrics count each one.
	logEvery = 10 * time.Second
)

type probes struct {
	outcomes          map[call.Outcome]prometheus.Counter
	dead              *prometheus.CounterVec
	retries, failures prometheus.Counter
	lag               atomic.Int64 // -1 while it is not known

	stallLog, deadLog, troubleLog, surveyLog rate.Sometimes
}

func (c *Consumer) measure(m *capture.Metrics) {
	p := &c.probes
	p.stallLog.Interval, p.deadLog.Interval = logEvery, logEvery
	p.troubleLog.Interval, p.surveyLog.Interval = logEvery, logEvery
	events := m.Counters("kafka_events_total", "Events from Kafka that the engine took.", "outcome")
	p.outcomes = map[call.Outcome]prometheus.Counter{
		call.Applied: events.WithLabelValues("applied"), call.Ignored: events.WithLabelValues("ignored"),
		call.Duplicate: events.WithLabelValues("duplicate"),
	}
	p.outcomes[call.Late] = p.outcomes[call.Applied]
	p.dead = m.Counters("kafka_dead_letters_total", "Records that went to the dead-letter topic.", "code")
	p.dead.WithLabelValues("invalid_request")
	p.retries = m.Counter("kafka_retries_total", "Times that an event from Kafka was busy or unavailable, and was held.")
	p.failures = m.Counter("kafka_failures_total", "Failed calls to Kafka by the consumer.")
	p.lag.Store(-1)
	m.Gauge("kafka_lag_records",
		"Records past the committed offsets of the whole group; NaN while the brokers cannot say.", func() float64 {
			if lag := p.lag.Load(); lag >= 0 {
				return float64(lag)
			}
			return math.NaN()
		})
	m.Gauge("kafka_lag_seconds", "Age of the oldest record that this node has fetched and not finished.",
		func() (age float64) {
			c.each(func(p *partition) {
				if len(p.queue) > 0 && p.queue[0].Timestamp.UnixMilli() > 0 {
					age = max(age, time.Since(p.queue[0].Timestamp).Seconds())
				}
			})
			return age
		})
	m.Gauge("kafka_partitions", "Partitions that this node consumes.", func() (count float64) {
		c.each(func(*partition) { count++ })
		return count
	})
	m.Gauge("kafka_stopped_partitions", "Partitions with lost records, which wait for questd kafka accept.",
		func() (count float64) {
			c.each(func(p *partition) {
				if p.position.stopped() {
					count++
				}
			})
			return count
		})
	m.Gauge("kafka_stalled_partitions", "Partitions that wait for the engine, or for the dead-letter topic.",
		func() (count float64) {
			c.each(func(p *partition) {
				if p.stalled {
					count++
				}
			})
			return count
		})
}

// each visits the partitions under their locks.
func (c *Consumer) each(visit func(*partition)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.owned {
		p.mu.Lock()
		visit(p)
		p.mu.Unlock()
	}
}

func (c *Consumer) trouble(what string, err error, details ...any) {
	c.probes.failures.Inc()
	c.probes.troubleLog.Do(func() { c.opts.Log.Error(what, append(details, "error", err)...) })
}

// watch asks the brokers what a consumer is never told: that a topic is missing or replaced,
// and how far a paused partition is behind.
func (c *Consumer) watch(session context.Context) {
	for again := true; again; again = span.Sleep(session, surveyEvery) {
		ctx, cancel := context.WithTimeout(session, surveyTimeout)
		lag, err := c.groupLag(ctx)
		if err == nil {
			err = errors.Join(c.checkDeadLetters(ctx), c.checkTopicIDs(ctx))
		}
		cancel()
		if was := c.probes.lag.Swap(lag); was < 0 && lag >= 0 {
			c.client.ForceMetadataRefresh() // left alone, the client may not look for a missing topic for minutes
		}
		if err != nil && session.Err() == nil {
			c.probes.failures.Inc()
			c.probes.surveyLog.Do(func() { c.opts.Log.Error("Kafka is not fit to consume from", "error", err) })
		}
	}
}

// groupLag is -1 with an error.
func (c *Consumer) groupLag(ctx context.Context) (lag int64, err error) {
	admin := kadm.NewClient(c.client)
	ends, err := admin.ListCommittedOffsets(ctx, c.opts.KafkaTopic...)
	if err != nil {
		return -1, err
	}
	starts, err := admin.ListStartOffsets(ctx, c.opts.KafkaTopic...)
	if err != nil {
		return -1, err
	}
	commits, err := admin.FetchOffsets(ctx, c.opts.KafkaGroup)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return -1, fmt.Errorf("group %s: %w", c.opts.KafkaGroup, err)
	}
	for topic, partitions := range ends {
		for partition, end := range partitions {
			if end.Err != nil {
				return -1, fmt.Errorf("topic %s: %w", topic, end.Err)
			}
			start, _ := starts.Lookup(topic, partition)
			commit, _ := commits.Lookup(topic, partition)
			lag += max(end.Offset-max(start.Offset, commit.At), 0)
		}
	}
	return lag, nil
}

func (c *Consumer) checkTopicIDs(ctx context.Context) error {
	topics, err := kadm.NewClient(c.client).ListTopics(ctx, c.opts.KafkaTopic...)
	var replaced []*partition
	c.each(func(p *partition) {
		if p.position.replacedIn(extent{topicID: idOf(topics[p.topic])}) {
			replaced = append(replaced, p)
		}
	})
	for _, p := range replaced {
		p.interrupt(errReplaced)
	}
	return err
}

func (c *Consumer) checkDeadLetters(ctx context.Context) error {
	name := c.opts.KafkaDeadLetters
	topics, err := kadm.NewClient(c.client).ListTopics(ctx, name)
	if err == nil {
		err = topics[name].Err
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		err = c.makeDeadLetters(ctx)
	}
	if err != nil {
		return fmt.Errorf("the dead-letter topic %s: %w", name, err)
	}
	return nil
}

// clientLog passes on the client's warnings, which alone tell of a refused connection or sign-in.
type clientLog struct {
	log   *slog.Logger
	limit rate.Sometimes
}

func newClientLog(log *slog.Logger) *clientLog {
	return &clientLog{log: log, limit: rate.Sometimes{First: 3, Interval: logEvery}}
}

func (*clientLog) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l *clientLog) Log(_ kgo.LogLevel, message string, details ...any) {
	l.limit.Do(func() { l.log.Warn("Kafka: "+message, details...) })
}
