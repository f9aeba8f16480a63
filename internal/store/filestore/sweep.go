package filestore

import (
	"context"
	"time"
)

const (
	sweepEvery = time.Second
	sweepStep  = 500 // rows of a table in one transaction, so that commits get their turns
)

var sweeps = [...]string{
	`DELETE FROM ids WHERE (player, is_answer, digest) IN
		(SELECT player, is_answer, digest FROM ids WHERE drop_ms <= ? LIMIT ?)`,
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
			more = false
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
