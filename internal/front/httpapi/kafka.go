package httpapi

import (
	"context"
	"net/http"

	"github.com/questd/questd/internal/model/call"
)

// Kafka shows how far the store has applied Kafka's partitions, and accepts their gaps.
type Kafka interface {
	List(ctx context.Context) (call.KafkaPositions, error)
	Accept(ctx context.Context, topic string) (call.KafkaPositions, error)
}

type kafkaAcceptInput struct {
	Topic string `query:"topic" doc:"Only this topic's partitions. The default is every topic."`
}

func (a *api) kafkaRoutes() {
	handle(a, route{
		role: ReadOnly, id: "kafka-status", pattern: "GET /v1/admin/kafka",
		summary: "How far each Kafka partition has been applied", answer: jsonOf[call.KafkaPositions](),
	}, func(x *exchange, _ *struct{}) error {
		ctx, cancel := x.quick()
		defer cancel()
		positions, err := a.Kafka.List(ctx)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, positions)
	})
	handle(a, route{
		role: Operator, id: "kafka-accept", pattern: "POST /v1/admin/kafka/accept",
		summary: "Let stopped Kafka partitions go on without their lost records", answer: jsonOf[call.KafkaPositions](),
	}, func(x *exchange, in *kafkaAcceptInput) error {
		ctx, cancel := x.quick()
		defer cancel()
		accepted, err := a.Kafka.Accept(ctx, in.Topic)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, accepted)
	})
}
