package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

func (k *keys) nodes() string { return k.prefix + ":{shared}:nodes" }

// membersScript lists the live records and writes nothing, so it works wherever Redis can be read.
//
//	KEYS   a hash of "deadline record" by node
//	reply  the live records
var membersScript = newScript(`#!lua flags=no-writes
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local reply = {}
for _, stored in ipairs(redis.call('HVALS', KEYS[1])) do
  local deadline, record = string.match(stored, '^(%d+) (.*)$')
  if deadline and tonumber(deadline) > now then reply[#reply + 1] = record end
end
return reply`)

// heartbeatScript goes by Redis's clock, so that the nodes' need not agree. It works when Redis is full.
//
//	KEYS   a hash of "deadline record" by node
//	ARGV   the node, its record or "" to remove it, the span in ms
//	reply  the live records
var heartbeatScript = newScript(`#!lua flags=allow-oom
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if ARGV[2] ~= '' then
  redis.call('HSET', KEYS[1], ARGV[1], string.format('%.0f ', now + ARGV[3]) .. ARGV[2])
else
  redis.call('HDEL', KEYS[1], ARGV[1])
end
local stored, reply = redis.call('HGETALL', KEYS[1]), {}
for i = 1, #stored, 2 do
  local deadline, record = string.match(stored[i + 1], '^(%d+) (.*)$')
  if deadline and tonumber(deadline) > now then
    reply[#reply + 1] = record
  else
    redis.call('HDEL', KEYS[1], stored[i])
  end
end
return reply`)

// Heartbeat implements fleet.Register.
func (s *Store) Heartbeat(ctx context.Context, id string, record []byte, ttl time.Duration) ([][]byte, error) {
	script := heartbeatScript
	if id == "" {
		script = membersScript
	}
	texts, err := s.aside.runOne(ctx, script, []any{s.keys.nodes()}, id, record, ttl.Milliseconds()).StringSlice()
	records := make([][]byte, len(texts))
	for i, text := range texts {
		records[i] = []byte(text)
	}
	return records, err
}

// Register is a store's heartbeats alone, for a router.
type Register struct{ store *Store }

// OpenRegister creates no store, so a router may start before the first node, which chooses the partitions.
func OpenRegister(ctx context.Context, url, prefix string) (*Register, error) {
	s, _, err := dial(ctx, Options{URL: url, Prefix: cmp.Or(prefix, DefaultPrefix)}, nil)
	return &Register{s}, err
}

// Heartbeat implements fleet.Register.
func (r *Register) Heartbeat(ctx context.Context, id string, record []byte, ttl time.Duration) ([][]byte, error) {
	return r.store.Heartbeat(ctx, id, record, ttl)
}

// Docs lets a router read the live catalog.
func (r *Register) Docs() store.Docs { return r.store }

// Close ends the connections.
func (r *Register) Close() error { return r.store.Close() }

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
