package redisstore

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// ReadDeliveries implements store.Grants.
func (q queue) ReadDeliveries(ctx context.Context, deliveries []*store.Delivery) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	reads := make([]*redis.MapStringStringCmd, len(deliveries))
	for i, d := range deliveries {
		reads[i] = redis.NewMapStringStringCmd(ctx, "hgetall", q.keys(q.s.keys.of(d.Player)).items(d.Player))
	}
	send(ctx, q.s.db, reads)
	for i, d := range deliveries {
		d.Pending, d.Err = grantsOf(reads[i])
	}
}

// deliveriesPerCall keeps a script short, and below the 8,000 values at which unpack stops.
const deliveriesPerCall = 1000

// endScript ends deliveries in one partition. It works when Redis is full, since deliveries free memory.
//
//	KEYS   the partition's owed and tries, each player's grants
//	ARGV   for each player: the id, when the next delivery is due, the note, how many were accepted, and their ids
var endScript = newScript(`#!lua flags=allow-oom
local at, paid = 1, {}
for i = 3, #KEYS do
  local player, last = ARGV[at], at + 3 + ARGV[at + 3]
  if last > at + 3 then redis.call('HDEL', KEYS[i], unpack(ARGV, at + 4, last)) end
  if redis.call('EXISTS', KEYS[i]) == 0 then
    paid[#paid + 1] = player
  elseif redis.call('ZSCORE', KEYS[1], player) then
    redis.call('HSET', KEYS[2], player, ARGV[at + 2])
    redis.call('ZADD', KEYS[1], ARGV[at + 1], player)
  end
  at = last + 1
end
if paid[1] then
  redis.call('ZREM', KEYS[1], unpack(paid))
  redis.call('HDEL', KEYS[2], unpack(paid))
end
return 0`)

// EndDeliveries implements store.Grants.
func (q queue) EndDeliveries(ctx context.Context, deliveries []*store.Delivery) {
	partitions := q.s.info.Partitions
	partitionOf := func(d *store.Delivery) int { return store.PartitionOf(d.Player, partitions) }
	var calls []*redis.Cmd
	var sent [][]*store.Delivery
	for _, all := range byPartition(deliveries, partitions, partitionOf) {
		for group := range slices.Chunk(all, deliveriesPerCall) {
			calls, sent = append(calls, q.endCall(ctx, group)), append(sent, group)
		}
	}
	q.s.run(ctx, endScript, calls)
	for i, group := range sent {
		for _, d := range group {
			d.Err = calls[i].Err()
		}
	}
}

func (q queue) endCall(ctx context.Context, group []*store.Delivery) *redis.Cmd {
	names := q.keys(q.s.keys.of(group[0].Player))
	keys := []any{names.owed, names.tries}
	var args []any
	for _, d := range group {
		keys = append(keys, names.items(d.Player))
		args = append(args, d.Player, d.DueMs, noteOf(d.Owed), len(d.Accepted))
		for _, id := range d.Accepted {
			args = append(args, id)
		}
	}
	return endScript.call(ctx, keys, args...)
}
