package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/tools/apiclient"
)

type kafkaCommand struct {
	Status kafkaStatusCommand `cmd:"" help:"Show how far the store has applied each partition. Fails if one is stopped."`
	Accept kafkaAcceptCommand `cmd:"" help:"Let stopped partitions go on without their lost records."`
}

type kafkaStatusCommand struct{ remote }

func (c *kafkaStatusCommand) Run(ctx context.Context) error {
	var list call.KafkaPositions
	if err := c.client().Get(ctx, "/v1/admin/kafka", &list); err != nil {
		return err
	}
	if len(list.Positions) == 0 {
		fmt.Println("This store has read nothing from Kafka.")
	}
	stopped := 0
	for _, p := range list.Positions {
		if p.Gap == "" {
			fmt.Printf("%s/%d is at offset %d.\n", p.Topic, p.Partition, p.Next)
			continue
		}
		fmt.Printf("%s/%d is stopped: %s.\n", p.Topic, p.Partition, p.Gap)
		stopped++
	}
	if stopped > 0 {
		return fmt.Errorf("%s stopped; to go on without what is lost, run questd kafka accept", count(stopped, "partition"))
	}
	return nil
}

type kafkaAcceptCommand struct {
	remote
	Topic string `arg:"" optional:"" help:"Only this topic's partitions (default: every topic)."`
}

func (c *kafkaAcceptCommand) Run(ctx context.Context) error {
	var accepted call.KafkaPositions
	request := apiclient.Request{
		Method: http.MethodPost, Path: "/v1/admin/kafka/accept", Query: url.Values{"topic": {c.Topic}},
	}
	if err := c.client().Do(ctx, request, &accepted); err != nil {
		return err
	}
	if len(accepted.Positions) == 0 {
		fmt.Println("No partition is stopped.")
	}
	for _, p := range accepted.Positions {
		fmt.Printf("Accepted for %s/%d: %s.\n", p.Topic, p.Partition, p.Gap)
	}
	return nil
}
