package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/store/filestore/sqlitefile"
)

// readConns are a pool's connections beyond those of the writers.
const readConns = 8

// shard is one database: a MySQL, or the embedded file.
type shard struct {
	*dialect
	index  int
	name   string // for people; it holds no secret
	db     *sql.DB
	mysql  *mysqldb.DB
	schema *mysqldb.Schema

	scrubber sqlitefile.Scrubber // of the embedded file

	prepared  atomic.Bool
	down      atomic.Pointer[error]
	restUntil atomic.Pointer[time.Time]
}

// dialect is all in which the SQL of the two databases differs.
type dialect struct {
	batchBytes int // of lines in one transaction
	// bulk is whether many rows in one statement are faster than one statement run many times.
	bulk                bool
	isolation           sql.IsolationLevel
	shareLock, soleLock string
	keepOld             string // ends an INSERT into a table that has the column id
	keepNewerState      string
}

var mysqlDialect = dialect{
	batchBytes: 512 << 10, // far below max_allowed_packet
	bulk:       true, shareLock: ` LOCK IN SHARE MODE`, soleLock: ` FOR UPDATE`,
	// Writers take turns by locks, and must then see what the last one wrote. With a snapshot, MariaDB refuses that.
	isolation: sql.LevelReadCommitted,
	// INSERT IGNORE would also cut values to fit, and hide errors.
	keepOld: ` ON DUPLICATE KEY UPDATE id = id`,
	// Assignments run from left to right, so version comes last.
	keepNewerState: ` ON DUPLICATE KEY UPDATE
		epoch = IF(VALUES(version) > version, VALUES(epoch), epoch),
		period = IF(VALUES(version) > version, VALUES(period), period),
		state = IF(VALUES(version) > version, VALUES(state), state),
		tasks = IF(VALUES(version) > version, VALUES(tasks), tasks),
		changed_at = IF(VALUES(version) > version, VALUES(changed_at), changed_at),
		version = GREATEST(VALUES(version), version)`,
}

var fileDialect = dialect{
	batchBytes: 8 << 20,
	keepOld:    ` ON CONFLICT DO NOTHING`,
	keepNewerState: ` ON CONFLICT DO UPDATE SET epoch = excluded.epoch, period = excluded.period, state = excluded.state,
		tasks = excluded.tasks, changed_at = excluded.changed_at, version = excluded.version
		WHERE excluded.version > version`,
}

func openMySQL(dsn string, index int, opts Options) (*shard, error) {
	db, err := mysqldb.Open(mysqldb.Options{
		DSN: dsn, MaxConns: opts.Workers + readConns, Store: opts.Store.Info(), Log: opts.Log,
	})
	if err != nil {
		return nil, fmt.Errorf("shard %d: %w", index, err)
	}
	return &shard{
		dialect: &mysqlDialect, index: index, name: "MySQL " + db.Name, db: db.DB,
		mysql: db, schema: db.Schema("history", mysqlSteps...),
	}, nil
}

// errsOfARow are the numbers of the MySQL errors that blame a row, and not the server.
var errsOfARow = []uint16{
	1048, 1264, 1265, 1292, 1366, 1367, 1406, 3140, // a value does not suit its column
	1118, 1153, 1301, // too large
	1452, 1526, 1644, 3819, 4025, // a foreign key, partitioning, trigger or check that somebody added
}

// unwritable reports whether the database refuses the data itself, so that waiting would not help.
func unwritable(err error) bool {
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		code := refusal.Code() & 0xff
		return code == sqlite3.SQLITE_CONSTRAINT || code == sqlite3.SQLITE_TOOBIG
	}
	return slices.Contains(errsOfARow, mysqldb.Number(err)) || errors.Is(err, mysql.ErrPktTooLarge)
}

// transact may run body again.
func (s *shard) transact(ctx context.Context, body func(*sql.Tx) error) error {
	const maxTries = 5
	for try := 1; ; try++ {
		tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: s.isolation})
		if err != nil {
			return err
		}
		if err = body(tx); err == nil {
			return tx.Commit()
		}
		_ = tx.Rollback() // if it fails the connection is gone, and the transaction with it
		if !mysqldb.IsDeadlock(err) || try == maxTries {
			return err
		}
	}
}

// insert runs head, the rows' values and tail.
func (s *shard) insert(ctx context.Context, tx *sql.Tx, head string, rows [][]any, tail string) error {
	if len(rows) == 0 {
		return nil
	}
	if s.bulk {
		values := strings.Repeat(","+marks(len(rows[0])), len(rows))[1:]
		_, err := tx.ExecContext(ctx, head+" VALUES "+values+tail, slices.Concat(rows...)...)
		return err
	}
	// Binding a value costs the driver much, even a NULL. So each pattern of NULLs has a statement that spells them.
	statements := map[string]*sql.Stmt{} // the transaction closes them
	var pattern []byte
	var values []any
	for _, row := range rows {
		pattern, values = spellNulls(pattern[:0], values[:0], row)
		statement := statements[string(pattern)]
		if statement == nil {
			var err error
			if statement, err = tx.PrepareContext(ctx, head+" VALUES ("+string(pattern[1:])+")"+tail); err != nil {
				return err
			}
			statements[string(pattern)] = statement
		}
		// A context that can end costs a goroutine a row. The transaction still ends with ctx.
		if _, err := statement.ExecContext(context.Background(), values...); err != nil {
			return err
		}
	}
	return nil
}

// spellNulls appends a comma and a NULL or a mark for each of a row's values, and the values that have a mark.
func spellNulls(pattern []byte, values, row []any) ([]byte, []any) {
	for _, value := range row {
		if value == nil {
			pattern = append(pattern, ",NULL"...)
		} else {
			pattern, values = append(pattern, ",?"...), append(values, value)
		}
	}
	return pattern, values
}

func marks(n int) string { return "(?" + strings.Repeat(",?", n-1) + ")" }

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect runs a query, and scans each row into the fields of a new T.
func collect[T any](ctx context.Context, db querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var one T
		if err := rows.Scan(fields(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// deleteSome deletes a bounded number of the matching rows, so that no lock is held for long. It returns 0 at the end.
func (s *shard) deleteSome(ctx context.Context, table, where string, arg any) (int64, error) {
	var last sql.NullString
	err := s.db.QueryRowContext(ctx,
		`SELECT MAX(id) FROM (SELECT id FROM `+table+` WHERE `+where+` ORDER BY id LIMIT 1000) AS oldest`, arg).Scan(&last)
	if err != nil || !last.Valid {
		return 0, err
	}
	var deleted int64
	err = s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE `+where+` AND id <= ?`, arg, last.String)
		if err == nil {
			deleted, err = result.RowsAffected()
		}
		return err
	})
	// A rival may have deleted these very rows, and not yet the rest.
	if err == nil && deleted == 0 {
		return s.deleteSome(ctx, table, where, arg)
	}
	return deleted, err
}

// outage says why the shard is not being written, or nil.
func (s *shard) outage() error {
	if err := s.down.Load(); err != nil {
		return *err
	}
	return nil
}

// migrate brings a MySQL's tables up to date. The embedded file's were as it was opened.
func (s *shard) migrate(ctx context.Context) error {
	if s.schema == nil {
		return nil
	}
	return s.schema.Ensure(ctx)
}

// named says which shard an error came from.
func (s *shard) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.name, err)
}
