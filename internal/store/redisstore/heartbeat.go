package redisstore

import (
	"cmp"
	"context"
	"time"

	"github.com/questd/questd/internal/store"
)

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
	texts, err := s.direct.runOne(ctx, script, []any{s.keys.nodes()}, id, record, ttl.Milliseconds()).StringSlice()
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
