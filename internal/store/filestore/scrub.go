package filestore

import (
	"context"
	"database/sql"
)

// Scrub removes from the file's bytes all that has been deleted so far.
func (s *Store) Scrub(ctx context.Context) error { return s.scrubber.Scrub(ctx) }

// lend returns a function that takes a session from a pool for one use.
func (s *Store) lend(pool chan *session) func(context.Context, func(*sql.Conn) error) error {
	return func(ctx context.Context, use func(*sql.Conn) error) error {
		select {
		case c := <-pool:
			defer func() { pool <- c }()
			return use(c.conn)
		case <-ctx.Done():
			return ctx.Err()
		case <-s.closing:
			return errClosed
		}
	}
}
