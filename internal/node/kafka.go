package node

import (
	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/front/kafkain"
	"github.com/questd/questd/internal/model/call"
)

// KafkaConfig is part of Config.
type KafkaConfig struct {
	kafkaconn.Flags
	Ingest kafkain.Flags `embed:""`
}

// openConsumer returns nil without --kafka-topic. It does not reach the brokers yet.
// The consumer reads no event until ready returns true.
func (c *KafkaConfig) openConsumer(
	h *host, s kafkain.Store, service call.Service, ready func() bool,
) (*kafkain.Consumer, error) {
	if len(c.Kafka) == 0 && len(c.Ingest.KafkaTopic) == 0 {
		return nil, nil
	}
	connect, err := c.Options()
	if err != nil {
		return nil, err
	}
	if len(c.Ingest.KafkaTopic) == 0 {
		h.log.Info("no events are read from Kafka, since --kafka-topic names no topic")
		return nil, nil
	}
	consumer, err := kafkain.New(kafkain.Options{
		Flags: c.Ingest, Connect: connect, Service: service, Store: s, Metrics: h.metrics, Log: h.log,
		Ready: ready, ClockAhead: h.clock.Ahead,
	})
	if err != nil {
		return nil, err
	}
	h.background(consumer.Run)
	return consumer, nil
}
