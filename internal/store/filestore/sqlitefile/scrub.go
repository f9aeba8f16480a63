package sqlitefile

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Deleted rows stay in three places. secure_delete, which every writer must turn on, zeroes the row itself.
// It misses the copies that splitting or merging a page left in the page's unused middle, and the log.

// scrubbed is the application_id of a file whose free space has always been zeroed.
const scrubbed = 0x71647363

// pagesPerStep keeps a transaction short, so that commits get their turns.
const pagesPerStep = 256

// Adopt rewrites, once, a file that was written without secure_delete.
func Adopt(ctx context.Context, conn *sql.Conn) error {
	var id int
	if err := conn.QueryRowContext(ctx, `PRAGMA application_id`).Scan(&id); err != nil || id == scrubbed {
		return err
	}
	if _, err := conn.ExecContext(ctx, fmt.Sprintf(`VACUUM; PRAGMA application_id = %d`, scrubbed)); err != nil {
		return fmt.Errorf("rewrite the file without its deleted rows, which needs twice its size in free space: %w", err)
	}
	return nil
}

// Scrubber removes what is left of deleted rows from a file and its log, while the file is in use.
type Scrubber struct {
	// Read and Write lend a connection that is in no transaction.
	Read, Write func(ctx context.Context, use func(*sql.Conn) error) error

	asked atomic.Int64
	mu    sync.Mutex
	done  int64 // the calls that a finished pass began after
}

// Scrub covers all that was deleted before the call. It reads the whole file; calls that wait share one pass.
func (s *Scrubber) Scrub(ctx context.Context) error {
	call := s.asked.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done >= call {
		return nil
	}
	covered := s.asked.Load()
	if err := s.pass(ctx); err != nil {
		return fmt.Errorf("clear the file of deleted rows: %w", err)
	}
	s.done = covered
	return nil
}

func (s *Scrubber) pass(ctx context.Context) error {
	var pages []int64
	err := s.Read(ctx, func(conn *sql.Conn) (err error) {
		pages, err = littered(ctx, conn)
		return err
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(pages, pagesPerStep) {
		if err := s.Write(ctx, func(conn *sql.Conn) error { return sweep(conn, some) }); err != nil {
			return err
		}
	}
	return s.Write(ctx, emptyLog)
}

// littered lists the pages whose unused middle is not zero.
func littered(ctx context.Context, conn *sql.Conn) (pages []int64, err error) {
	rows, err := conn.QueryContext(context.WithoutCancel(ctx), `SELECT pgno, data FROM sqlite_dbpage WHERE pgno > 1`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() && ctx.Err() == nil {
		var number int64
		var page sql.RawBytes
		if err := rows.Scan(&number, &page); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(unused(page), func(b byte) bool { return b != 0 }) {
			pages = append(pages, number)
		}
	}
	return pages, errors.Join(rows.Err(), ctx.Err())
}

// sweep reads each page again under the write lock, since it may have changed. It is short, and not cancelled.
func sweep(conn *sql.Conn, pages []int64) (err error) {
	ctx := context.Background()
	if _, err := conn.ExecContext(ctx, `BEGIN IMMEDIATE`); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_, _ = conn.ExecContext(ctx, `ROLLBACK`) // fails if SQLite has rolled back by itself
		}
	}()
	var size int64
	if err := conn.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&size); err != nil {
		return err
	}
	if size >= maxPages {
		return errors.New("the file is too large; stop questd and run VACUUM on it")
	}
	for _, number := range pages {
		var page []byte
		err := conn.QueryRowContext(ctx, `SELECT data FROM sqlite_dbpage WHERE pgno = ?`, number).Scan(&page)
		if err != nil {
			return err
		}
		clear(unused(page))
		if _, err := conn.ExecContext(ctx, `UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, page, number); err != nil {
			return err
		}
	}
	_, err = conn.ExecContext(ctx, `COMMIT`)
	return err
}

// A b-tree's page begins with its type, which is 2 or more. Any other begins with a page's number, high byte first,
// so the two can be told apart in a file of fewer than maxPages: 128 GiB.
const maxPages = 2 << 24

// unused returns the bytes between a b-tree page's cell pointers and its cells, and nil for any other page.
// It is not for the first page, which begins with the file's header.
func unused(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var header int
	switch page[0] {
	case interiorIndex, interiorTable:
		header = 12
	case leafIndex, leafTable:
		header = 8
	default:
		return nil
	}
	from := header + 2*int(binary.BigEndian.Uint16(page[3:]))
	to := int(binary.BigEndian.Uint16(page[5:]))
	if from > to || to > len(page) {
		return nil
	}
	return page[from:to]
}

func emptyLog(conn *sql.Conn) error {
	var busy bool
	var frames, moved int
	err := conn.QueryRowContext(context.Background(), `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved)
	if err == nil && busy {
		return errors.New("another process is reading its log")
	}
	return err
}
