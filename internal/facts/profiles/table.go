package profiles

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/store"
)

// The player is binary so that "a", "A" and "a " differ. The profile is text because the JSON type respells numbers.
var migrations = []string{
	`CREATE TABLE questd_profiles (
		player VARBINARY(128) NOT NULL PRIMARY KEY,
		version BIGINT UNSIGNED NOT NULL DEFAULT 1,
		profile MEDIUMTEXT CHARACTER SET utf8mb4 NOT NULL
	) ENGINE=InnoDB`,
}

// statementBytes keeps a statement under the smallest max_allowed_packet that servers default to.
const statementBytes = 1 << 20

// table is the profiles in one server.
type table struct {
	db     *mysqldb.DB
	schema *mysqldb.Schema // nil on a replica
	probe  *capture.Downstream
}

type row struct {
	player string
	store.Profile
}

func openTable(dsn, probe string, opts *Options) (*table, error) {
	db, err := mysqldb.Open(mysqldb.Options{DSN: dsn, MaxConns: 2 * readers, Store: opts.Store.Info(), Log: opts.Log})
	if err != nil {
		return nil, err
	}
	return &table{db: db, probe: opts.Metrics.Downstream(probe)}, nil
}

func (t *table) do(ctx context.Context, statement func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	start := time.Now()
	defer func() { t.probe.Observe(time.Since(start), err) }()
	if t.schema != nil {
		if err := t.schema.Ensure(ctx); err != nil {
			return err
		}
	}
	if err := statement(ctx); err != nil {
		return fmt.Errorf("MySQL %s: %w", t.db.Name, err)
	}
	return nil
}

// get returns the rows that exist.
func (t *table) get(ctx context.Context, players ...string) (map[string]store.Profile, error) {
	found := make(map[string]store.Profile, len(players))
	if len(players) == 0 {
		return found, nil
	}
	args := make([]any, len(players))
	for i, player := range players {
		args[i] = []byte(player)
	}
	query := `SELECT player, version, profile FROM questd_profiles WHERE player IN (?` +
		strings.Repeat(",?", len(args)-1) + `)`
	return found, t.do(ctx, func(ctx context.Context) error {
		rows, err := t.db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var r row
			if err := rows.Scan(&r.player, &r.Version, &r.JSON); err != nil {
				return err
			}
			found[r.player] = r.Profile
		}
		return rows.Err()
	})
}

// put never replaces a higher version. It writes in order of key, so that two nodes seldom deadlock.
func (t *table) put(ctx context.Context, rows []row) error {
	rows = slices.SortedFunc(slices.Values(rows), func(a, b row) int { return strings.Compare(a.player, b.player) })
	for len(rows) > 0 {
		var args []any
		for size := 0; len(rows) > 0 && size < statementBytes; rows = rows[1:] {
			r := rows[0]
			args, size = append(args, []byte(r.player), r.Version, string(r.JSON)), size+len(r.JSON)
		}
		upsert := `INSERT INTO questd_profiles (player, version, profile) VALUES (?,?,?)` +
			strings.Repeat(",(?,?,?)", len(args)/3-1) +
			` ON DUPLICATE KEY UPDATE profile = IF(VALUES(version) >= version, VALUES(profile), profile),
			version = GREATEST(version, VALUES(version))`
		if err := t.exec(ctx, upsert, args...); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) remove(ctx context.Context, player string, throughVersion int64) error {
	return t.exec(ctx, `DELETE FROM questd_profiles WHERE player = ? AND version <= ?`, []byte(player), throughVersion)
}

func (t *table) exec(ctx context.Context, statement string, args ...any) error {
	return t.do(ctx, func(ctx context.Context) error {
		for {
			if _, err := t.db.ExecContext(ctx, statement, args...); !mysqldb.IsDeadlock(err) {
				return err
			}
		}
	})
}
