package node

import "context"

// KafkaConfig is part of Config.
type KafkaConfig struct {
	Kafka []string `group:"Kafka" placeholder:"BROKERS" help:"Kafka brokers, as host:port with commas between."`
}

func (n *Node) wireKafka(context.Context) error { return nil }
