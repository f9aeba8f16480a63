package filestore

import (
	"context"
	"database/sql"
)

// Scrub removes from the file's bytes all that has been deleted so far.
func (s *Store) Scrub(ctx context.Context) error { return s.scrubber.Scrub(ctx) }

// lend gives the scrubber the connections of a pool.
func (s *Store) lend(pool chan *session) func(context.Context, func(*sql.Conn) error) error {
	return func(ctx context.Context, use func(*sql.Conn) error) error {
		return s.borrow(ctx, pool, func(c *session) error { return use(c.conn) })
	}
}
