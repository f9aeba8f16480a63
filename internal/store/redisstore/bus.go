package redisstore

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/span"
)

// channel holds the store's id, since channels are shared by all of a server's databases.
func (s *Store) channel(topic string) string { return s.keys.prefix + ":" + s.info.ID + ":" + topic }

// CheckChannels refuses a user whom ACLs keep from the store's channels: notices between nodes would stop unseen.
func (s *Store) CheckChannels(ctx context.Context) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	err := s.Publish(ctx, "check", nil)
	if err == nil {
		subscription := s.db.Subscribe(ctx, s.channel("check"))
		defer subscription.Close()
		_, err = subscription.Receive(ctx)
	}
	if !Denied(err) {
		return nil // an outage passes, and Listen outlasts it
	}
	return fmt.Errorf("the Redis user may not use the channels by which nodes pass on notices; "+
		"run `redis-cli acl setuser USER '&%s:*' +publish +subscribe`", s.keys.prefix)
}

// Publish sends a message to those who listen to a topic just now. One caller's messages stay in order.
func (s *Store) Publish(ctx context.Context, topic string, message []byte) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	// A cluster client would take its nodes in turn, and their messages could overtake each other.
	master, err := s.masterOf(ctx, s.keys.nodes())
	if err != nil {
		return err
	}
	return master.Publish(ctx, s.channel(topic), message).Err()
}

// Listen calls hear with each message on the topics until ctx ends. What is sent while Redis is away is lost.
func (s *Store) Listen(ctx context.Context, hear func(message []byte), topics ...string) {
	channels := make([]string, len(topics))
	for i, topic := range topics {
		channels[i] = s.channel(topic)
	}
	for ctx.Err() == nil {
		s.listenOnce(ctx, hear, channels)
		span.Sleep(ctx, 100*time.Millisecond)
	}
}

// listenOnce takes a ping with no answer for a dead server. go-redis's own check only sees that it was sent.
func (s *Store) listenOnce(ctx context.Context, hear func([]byte), channels []string) {
	subscription := s.db.Subscribe(ctx, channels...)
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for pinged := false; ; {
		received, err := subscription.ReceiveTimeout(ctx, callTimeout)
		if err != nil && (pinged || subscription.Ping(ctx) != nil) {
			return
		}
		pinged = err != nil
		if message, ok := received.(*redis.Message); ok {
			hear([]byte(message.Payload))
		}
	}
}
