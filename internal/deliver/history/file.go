package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/questd/questd/internal/store/filestore/sqlitefile"
)

// FileName is the embedded history, within the data folder.
const FileName = "history.db"

// openFile lets several processes share the file, as nodes on one machine that share a Redis may.
func openFile(ctx context.Context, dir string) (*shard, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// SQLite does not wait for a rival while it turns a new file to WAL.
	creating := flock.New(path + ".lock")
	if err := creating.Lock(); err != nil {
		return nil, err
	}
	defer creating.Close()
	if err := sqlitefile.Create(path); err != nil {
		return nil, err
	}
	settings := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {
			"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)",
			"cache_size(-8192)", "wal_autocheckpoint(8192)", "journal_size_limit(67108864)",
		},
	}
	db, err := sql.Open("sqlite", sqlitefile.URI(path, settings.Encode()))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(readConns)
	s := &shard{dialect: &fileDialect, name: path, db: db}
	s.scrubber.Read, s.scrubber.Write = s.lend, s.lend
	err = s.transact(ctx, func(tx *sql.Tx) error { return migrateFile(ctx, tx) })
	if err == nil {
		err = s.lend(ctx, func(conn *sql.Conn) error { return sqlitefile.Adopt(ctx, conn) })
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *shard) lend(ctx context.Context, use func(*sql.Conn) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

func migrateFile(ctx context.Context, tx *sql.Tx) error {
	var version int
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	if version > len(fileSteps) || version < 0 {
		return fmt.Errorf("it has version %d, and this questd knows only up to %d: upgrade questd", version, len(fileSteps))
	}
	for ; version < len(fileSteps); version++ {
		step := fmt.Sprintf("%s PRAGMA user_version = %d", fileSteps[version], version+1)
		if _, err := tx.ExecContext(ctx, step); err != nil {
			return err
		}
	}
	return nil
}
