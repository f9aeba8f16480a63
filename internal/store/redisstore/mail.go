package redisstore

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

type mail struct{ queue }

// Mail implements store.Store.
func (s *Store) Mail() store.Mail {
	return mail{queue{
		s:      s,
		keys:   func(p *partitionKeys) queueKeys { return queueKeys{p.mail, p.mailed, p.mailTries} },
		polled: func() []int { return s.polled(s.polls.Mail) },
	}}
}

// fileScript works when Redis is full, since an erase needs it. The entry goes last, so a failure loses nothing.
//
//	KEYS   the outbox, the partition's mailed, each letter's hash
//	ARGV   the entry's id, now, and for each letter its player, id and value
var fileScript = newScript(`#!lua flags=allow-oom
if #redis.call('XRANGE', KEYS[1], ARGV[1], ARGV[1]) == 0 then return 0 end
for i = 1, #KEYS - 2 do
  redis.call('HSET', KEYS[i + 2], ARGV[3 * i + 1], ARGV[3 * i + 2])
  redis.call('ZADD', KEYS[2], 'NX', ARGV[2], ARGV[3 * i])
end
return redis.call('XDEL', KEYS[1], ARGV[1])`)

// File implements store.Mail.
func (m mail) File(ctx context.Context, nowMs int64, bundles []store.Bundle) error {
	var calls []*redis.Cmd
	for _, b := range bundles {
		p := m.s.keys.in(b.Partition)
		keys := []any{p.outboxes[store.MessageOutbox], p.mailed}
		args := []any{fmt.Sprint("0-", b.Seq), nowMs}
		for _, letter := range b.Letters {
			keys = append(keys, p.mail(letter.Player))
			args = append(args, letter.Player, letter.ID, fmt.Appendf(nil, "%d %s", letter.Seq, letter.JSON))
		}
		calls = append(calls, fileScript.call(ctx, keys, args...))
	}
	return m.s.runAll(ctx, fileScript, calls)
}
