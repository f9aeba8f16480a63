package filestore

import (
	"context"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// probeBytes must fit before a disk counts as having room again. A small write can fit on one that is still full.
const probeBytes = 1 << 20

var errDiskFull = errors.New("the disk that holds --data is full")

// noteFull names the cause of a write that failed for lack of room, and remembers it.
func (s *Store) noteFull(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok || cause.Code() != sqlite3.SQLITE_FULL {
		return err
	}
	s.full.Store(true)
	return fmt.Errorf("%w; free some space on it", errDiskFull)
}

// Writable fails from the write that finds the disk full until there is room again.
func (s *Store) Writable() error {
	if s.full.Load() {
		return errDiskFull
	}
	return nil
}

// probeRoom finds out that room has been made, since a node that is not ready gets no writes to show it.
func (s *Store) probeRoom() {
	if !s.full.Load() {
		return
	}
	// The row has expired already, so the next sweep deletes it.
	const probe = `INSERT OR REPLACE INTO answers (player, digest, drop_ms, body) VALUES ('', x'', 0, randomblob(?))`
	if s.write(context.Background(), func(c *session) { c.exec(probe, probeBytes) }) == nil {
		s.full.Store(false)
	}
}
