package filestore

import (
	"context"
	"time"
)

const (
	sweepEvery = time.Second
	sweepStep  = 500 // rows of a table in one transaction, so that commits get their turns
	// idsPerStep is how many ids a step looks at. They have no index by time, which would double the cost of each.
	idsPerStep = 4000
)

var sweeps = [...]string{
	`DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers WHERE drop_ms <= ? LIMIT ?)`,
	`DELETE FROM sums WHERE name IN (SELECT name FROM sums WHERE drop_ms <= ? LIMIT ?)`,
}

func (s *Store) sweepLoop() {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = s.sweep(now) // tried again at the next tick; commits report a failing disk
			s.probeRoom()
		case <-s.closing:
			return
		}
	}
}

// sweep frees all that has outlived its span.
func (s *Store) sweep(now time.Time) error {
	s.locks.sweep(now)
	s.leases.sweep(now)
	for more := true; more; {
		err := s.write(context.Background(), func(c *session) {
			more = s.sweepIDs(c, now) > idsPerStep/8
			for _, statement := range sweeps {
				more = c.exec(statement, now.UnixMilli(), sweepStep) == sweepStep || more
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// idKey is a place in the table of ids.
type idKey struct {
	player   string
	isAnswer bool
	digest   []byte
}

// sweepIDs goes on through the table of ids from where it stopped, round and round, and returns how many it deleted.
func (s *Store) sweepIDs(c *session, now time.Time) int64 {
	const (
		rest    = ` FROM ids WHERE (player, is_answer, digest) >= (?, ?, ?)`
		expired = `DELETE` + rest + ` AND drop_ms <= ?`
	)
	from, next := s.sweptTo, idKey{}
	from.digest = present(from.digest)
	row := c.query(`SELECT player, is_answer, digest`+rest+` ORDER BY 1, 2, 3 LIMIT 1 OFFSET ?`,
		from.player, from.isAnswer, from.digest, idsPerStep)
	found := row.one(&next.player, &next.isAnswer, &next.digest)
	s.sweptTo = next
	if !found {
		return c.exec(expired, from.player, from.isAnswer, from.digest, now.UnixMilli())
	}
	return c.exec(expired+` AND (player, is_answer, digest) < (?, ?, ?)`,
		from.player, from.isAnswer, from.digest, now.UnixMilli(), next.player, next.isAnswer, next.digest)
}
