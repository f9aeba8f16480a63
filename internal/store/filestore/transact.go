package filestore

import (
	"context"
	"time"
)

const (
	maxGroup = 256 // jobs in one transaction
	// maxWait bounds the wait for a turn, so that a stalled disk gives errors rather than silence.
	maxWait = 4 * time.Second
)

type job struct {
	body func(*session)
	done chan error
}

// read runs body on a snapshot of all that has been committed.
func (s *Store) read(ctx context.Context, body func(*session)) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	return s.borrow(ctx, s.readers, func(c *session) error { return c.transact(beginRead, body) })
}

// borrow takes a session from a pool for one use.
func (s *Store) borrow(ctx context.Context, pool chan *session, use func(*session) error) error {
	select {
	case c := <-pool:
		defer func() { pool <- c }()
		return use(c)
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return errClosed
	}
}

// write runs body in a transaction and returns once that is on disk. With an error nothing was written.
// body may run twice, so it must set its results afresh.
func (s *Store) write(ctx context.Context, body func(*session)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	j := &job{body: body, done: make(chan error, 1)}
	select {
	case s.jobs <- j:
		return <-j.done
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return errClosed
	}
}

// writeLoop lets all who arrived during one sync to disk share the next.
func (s *Store) writeLoop() {
	for {
		select {
		case first := <-s.jobs:
			c := <-s.writer
			s.runGroup(c, s.gather(first))
			s.writer <- c
		case <-s.closing:
			return
		}
	}
}

func (s *Store) gather(first *job) []*job {
	group := []*job{first}
	for len(group) < maxGroup {
		select {
		case j := <-s.jobs:
			group = append(group, j)
		default:
			return group
		}
	}
	return group
}

func (s *Store) runGroup(c *session, group []*job) {
	err := c.transact(beginWrite, func(c *session) {
		for _, j := range group {
			j.body(c)
		}
	})
	if err != nil {
		s.tallies.Purge()
		s.journal.dropDraft()
	} else {
		s.journal.publishDraft()
	}
	for i, j := range group {
		if err != nil && len(group) > 1 {
			s.runGroup(c, group[i:i+1]) // alone, so that one job's failure is only its own
		} else {
			j.done <- s.noteFull(err)
		}
	}
}
