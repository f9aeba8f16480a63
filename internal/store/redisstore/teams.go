package redisstore

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// shareScript adds one partition's shares to one sum. It works when Redis is full, since it drains an outbox.
//
//	KEYS  the sum
//	ARGV  the total's field, the partition, and for each share: Seq, the amount, how long to keep the sum in ms
var shareScript = newScript(`#!lua flags=allow-oom
local sum, total, partition = KEYS[1], ARGV[1], ARGV[2]
local last, keep = redis.call('HGET', sum, partition) or '', nil
for i = 3, #ARGV, 3 do
  local seq, amount = ARGV[i], ARGV[i + 1]
  if #seq > #last or #seq == #last and seq > last then -- as text, since Lua's numbers round
    local added = redis.pcall('HINCRBY', sum, total, amount)
    if type(added) == 'table' then
      if not string.find(added.err, 'overflow', 1, true) then return added end
      redis.call('HSET', sum, total, tonumber(amount) > 0 and '9223372036854775807' or '-9223372036854775808')
    end
    last, keep = seq, ARGV[i + 2]
  end
end
if keep then
  redis.call('HSET', sum, partition, last)
  if keep == '0' then redis.call('PERSIST', sum) else redis.call('PEXPIRE', sum, keep) end
end
return 0`)

// AddShares implements store.Teams.
func (s *Store) AddShares(ctx context.Context, partition int, shares []store.Share) error {
	argsBySum := map[string][]any{}
	for _, share := range shares {
		args := argsBySum[share.Sum]
		if args == nil {
			args = []any{sumField, partition}
		}
		var keepMs int64
		if share.Keep > 0 {
			keepMs = max(share.Keep.Milliseconds(), 1)
		}
		argsBySum[share.Sum] = append(args, share.Seq, share.Amount, keepMs)
	}
	var calls []*redis.Cmd
	for name, args := range argsBySum {
		calls = append(calls, shareScript.call(ctx, []any{s.keys.sum(name)}, args...))
	}
	return s.runAll(ctx, shareScript, calls)
}

// Sums implements store.Teams.
func (s *Store) Sums(ctx context.Context, names []string) ([]int64, error) {
	reads := make([]*redis.SliceCmd, len(names))
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i, name := range names {
			reads[i] = pipe.HMGet(ctx, s.keys.sum(name), sumField) // unlike HGET, no error for a missing sum
		}
	})
	if err != nil {
		return nil, err
	}
	totals := make([]int64, len(names))
	for i, read := range reads {
		if total, exists := read.Val()[0].(string); exists {
			if totals[i], err = strconv.ParseInt(total, 10, 64); err != nil {
				return nil, fmt.Errorf("the stored sum %q is damaged: %w", names[i], err)
			}
		}
	}
	return totals, nil
}
