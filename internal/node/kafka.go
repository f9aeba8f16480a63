package node

import (
	"context"

	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/front/kafkain"
)

// KafkaConfig is part of Config.
type KafkaConfig struct {
	kafkaconn.Flags
	Ingest kafkain.Flags `embed:""`
}

// kafkaConn says how to reach the brokers; its Options start every client.
func (n *Node) kafkaConn() *kafkaconn.Flags { return &n.config.KafkaConfig.Flags }

func (n *Node) wireKafka(context.Context) error {
	n.httpOptions.Kafka = kafkain.Positions{Docs: n.store}
	c := &n.config.KafkaConfig
	if len(c.Kafka) == 0 && len(c.Ingest.KafkaTopic) == 0 {
		return nil
	}
	connect, err := n.kafkaConn().Options()
	if err != nil {
		return err
	}
	if len(c.Ingest.KafkaTopic) == 0 {
		n.log.Info("no events are read from Kafka, since --kafka-topic names no topic")
		return nil
	}
	consumer, err := kafkain.New(kafkain.Options{
		Flags: c.Ingest, Connect: connect, Service: n.service, Store: n.store, Metrics: n.metrics, Log: n.log,
		Ready: func() bool { return n.registry.Live().Catalog().Version > 0 },
	})
	if err != nil {
		return err
	}
	n.consumer = consumer
	n.jobs, n.leaving = append(n.jobs, consumer.Run), append(n.leaving, consumer.Stop)
	return nil
}

// checkKafka is a step of its own, since it alone reaches the brokers.
func (n *Node) checkKafka(ctx context.Context) error {
	if n.consumer == nil {
		return nil
	}
	return n.consumer.Check(ctx)
}
