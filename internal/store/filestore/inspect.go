package filestore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/questd/questd/internal/store/filestore/sqlitefile"
)

// Path is the file of the store in dir.
func Path(dir string) string { return filepath.Join(dir, fileName) }

// Inspect opens a store for reading, also one that a node holds, and checks that its file is sound.
// It creates nothing: where there is no store, its error is fs.ErrNotExist.
func Inspect(ctx context.Context, dir string, partitions int) (*Store, error) {
	path, err := filepath.Abs(Path(dir))
	if err != nil {
		return nil, err
	}
	if file, err := os.Stat(path); err != nil {
		return nil, err
	} else if file.Size() == 0 {
		return nil, fs.ErrNotExist
	}
	query := "mode=ro"
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		query += "&immutable=1" // or else SQLite would make a log, and leave it behind
	}
	s := &Store{readers: make(chan *session, 1), journal: newJournal(), closing: make(chan struct{})}
	s.queue = s.grantQueue()
	s.close = s.release
	if err := s.inspect(ctx, sqlitefile.URI(path, query), partitions); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.release())
	}
	return s, nil
}

func (s *Store) inspect(ctx context.Context, dsn string, partitions int) (err error) {
	if s.db, err = sql.Open("sqlite", dsn); err != nil {
		return err
	}
	reader, err := s.connect(ctx, `PRAGMA query_only=ON`)
	if err != nil {
		return err
	}
	var verdict string
	if err := reader.conn.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	} else if verdict != "ok" {
		return fmt.Errorf("the file is damaged: %s", strings.Join(strings.Fields(verdict), " "))
	}
	var info []byte
	if err := reader.conn.QueryRowContext(ctx, `SELECT json FROM info`).Scan(&info); err != nil {
		return err
	}
	if err := json.Unmarshal(info, &s.info); err != nil {
		return err
	}
	if err := s.info.Check(partitions); err != nil {
		return err
	}
	s.readers <- reader
	return s.read(ctx, s.replayJournal)
}
