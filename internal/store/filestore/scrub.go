package filestore

import (
	"context"
	"database/sql"
	"fmt"
)

// Scrub removes from the file's bytes all that has been deleted so far.
func (s *Store) Scrub(ctx context.Context) error {
	if err := s.drainJournal(ctx); err != nil {
		return fmt.Errorf("clear the journal of erased players: %w", err)
	}
	return s.scrubber.Scrub(ctx)
}

// lend gives the scrubber the connections of a pool.
func (s *Store) lend(pool chan *session) func(context.Context, func(*sql.Conn) error) error {
	return func(ctx context.Context, use func(*sql.Conn) error) error {
		return s.borrow(ctx, pool, func(c *session) error { return use(c.conn) })
	}
}
