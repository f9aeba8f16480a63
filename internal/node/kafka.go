package node

import (
	"context"

	"github.com/questd/questd/internal/kafkaconn"
)

// KafkaConfig is part of Config.
type KafkaConfig struct {
	kafkaconn.Flags
}

// kafkaConn says how to reach the brokers; its Options start every client.
func (n *Node) kafkaConn() *kafkaconn.Flags { return &n.config.KafkaConfig.Flags }

func (n *Node) wireKafka(context.Context) error {
	if len(n.config.Kafka) == 0 {
		return nil
	}
	_, err := n.kafkaConn().Options()
	return err
}
