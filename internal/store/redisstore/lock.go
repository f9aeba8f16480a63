package redisstore

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// lockScript takes one partition's locks. It works when Redis is full, since an erase needs the lock.
//
//	KEYS   for each player: the lock, the hash
//	ARGV   the token, the lock's span in ms, the revision's field
//	reply  for each player: the revision, nil if the lock is another's, or an error
var lockScript = newScript(`#!lua flags=allow-oom
local KEYS, try, token, span, field = KEYS, redis.pcall, ARGV[1], ARGV[2], ARGV[3]
local reply = {}
for i = 1, #KEYS / 2 do
  local lock = KEYS[2 * i - 1]
  -- With GET the usual reply is false, for which Redis builds no table, as it does for OK.
  local holder = try('SET', lock, token, 'NX', 'GET', 'PX', span)
  if holder and holder ~= token then
    reply[i] = holder.err and holder or false
  else
    if holder then try('PEXPIRE', lock, span) end
    local rev = try('HGET', KEYS[2 * i], field) or '0'
    if rev.err then try('DEL', lock) end
    reply[i] = rev
  end
end
return reply`)

var lockSpanMs = strconv.FormatInt(store.LockTTL.Milliseconds(), 10)

// Lock implements store.Players.
func (s *Store) Lock(ctx context.Context, token string, locks []*store.Lock) {
	groups := byPartition(locks, s.info.Partitions, func(l *store.Lock) int { return l.Partition })
	groups = slices.DeleteFunc(groups, func(group []*store.Lock) bool {
		// A lock whose commit will be refused would only keep its player busy.
		err := s.refusal(ctx, s.keys.in(group[0].Partition).base)
		for _, l := range group {
			l.Held, l.Rev, l.Err = false, 0, err
		}
		return err != nil
	})
	calls := make([]*redis.Cmd, len(groups))
	var keys []any
	for i, group := range groups {
		names := s.keys.in(group[0].Partition)
		keys = keys[:0]
		for _, l := range group {
			keys = append(keys, names.lock(l.Player), names.player(l.Player))
		}
		calls[i] = lockScript.call(ctx, keys, token, lockSpanMs, revisionField)
	}
	s.run(ctx, lockScript, calls)
	for i, group := range groups {
		replies, err := calls[i].Slice()
		for j, l := range group {
			l.Held, l.Rev, l.Err = false, 0, err
			if err != nil {
				continue
			}
			switch reply := replies[j].(type) {
			case string:
				l.Rev, l.Err = parseRevision(reply)
				l.Held = l.Err == nil
			case error:
				l.Err = reply
			}
		}
	}
}
