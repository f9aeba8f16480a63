package filestore

import (
	"context"

	"github.com/questd/questd/internal/store"
)

// Load implements store.Players.
func (s *Store) Load(ctx context.Context, reads []*store.Read) {
	tails := make([]tail, len(reads))
	for i, r := range reads {
		tails[i] = s.journal.committed(r.Player)
	}
	err := s.read(ctx, func(c *session) {
		for i, r := range reads {
			s.load(c, r, tails[i])
		}
	})
	for _, r := range reads {
		r.Cold, r.Err = false, err
	}
}

func (s *Store) load(c *session, r *store.Read, t tail) {
	stored := s.readRecord(c, r.Player, t)
	r.Rev, r.Fields, r.Answers = revision(c, r.Partition, r.Player, stored.tail), r.Fields[:0], r.Answers[:0]
	switch {
	case r.Rev == 0: // there are no fields without a revision
	case r.All:
		r.Fields = stored.appendAll(c, r.Player, r.Fields)
	default:
		r.Fields = stored.appendNamed(c, r.Player, r.Names, r.Fields)
	}
	for _, key := range r.Keys {
		var body []byte
		if c.query(`SELECT body FROM answers WHERE player = ? AND digest = ?`, r.Player, key[:]).one(&body) {
			body = present(body)
		}
		r.Answers = append(r.Answers, body)
	}
}

// Lock implements store.Players.
func (s *Store) Lock(ctx context.Context, token string, locks []*store.Lock) {
	tails := make([]tail, len(locks))
	for i, l := range locks {
		l.Held, l.Rev, l.Err = s.locks.take(l.Player, token, store.LockTTL), 0, nil
		tails[i] = s.journal.committed(l.Player)
	}
	err := s.read(ctx, func(c *session) {
		for i, l := range locks {
			if l.Held {
				l.Rev = revision(c, l.Partition, l.Player, tails[i])
			}
		}
	})
	if err != nil {
		for _, l := range locks {
			s.locks.free(l.Player, token)
			l.Held, l.Err = false, err
		}
	}
}

// Walk implements store.Store. The cursor is the last player listed.
func (s *Store) Walk(
	ctx context.Context, partition int, cursor string, limit int,
) (players []string, next string, err error) {
	limit = max(limit, 1)
	err = s.read(ctx, func(c *session) {
		var player string
		rows := c.query(`SELECT player FROM players WHERE part = ? AND player > ? ORDER BY player LIMIT ?`,
			partition, cursor, limit)
		for rows.next(&player) {
			players = append(players, player)
		}
	})
	if len(players) == limit {
		next = players[limit-1]
	}
	return players, next, err
}

// Backlog implements store.Store.
func (s *Store) Backlog(ctx context.Context, nowMs int64) (b store.Backlog, err error) {
	err = s.read(ctx, func(c *session) {
		c.query(`SELECT (SELECT count(*) FROM players), (SELECT count(*) FROM timers), (SELECT count(*) FROM owed)`).
			one(&b.Players, &b.Timers, &b.PlayersOwed)
		if s.info.Format > 1 {
			c.query(`SELECT count(*) FROM mailed`).one(&b.PlayersMailed)
		}
		c.query(`SELECT count(*), coalesce(min(due_ms), 0) FROM timers WHERE due_ms <= ?`, nowMs).
			one(&b.TimersDue, &b.OldestTimerMs)
		for outbox := range b.Outbox {
			c.query(`SELECT coalesce(sum(last_seq - trimmed_seq), 0) FROM outboxes WHERE outbox = ?`, outbox).
				one(&b.Outbox[outbox])
		}
	})
	return b, err
}
