package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// Schema is a named set of tables in one database.
type Schema struct {
	db      *DB
	set     string
	steps   []string
	turn    chan struct{}
	checked atomic.Pointer[time.Time] // when the tables were last found ready
}

// Schema describes a set of tables. Step i is one statement, which takes the set from version i to i+1;
// a released step never changes. MySQL cannot roll DDL back, so a step may run again after a crash:
// "already exists" then counts as done, and any other step must be harmless twice.
func (db *DB) Schema(set string, steps ...string) *Schema {
	return &Schema{db: db, set: set, steps: steps, turn: make(chan struct{}, 1)}
}

// Ensure claims the database and migrates the tables, unless it has done so within ownerSpan.
// Call it before each use, so that a node can start while MySQL is down. Many nodes may call it at once.
func (s *Schema) Ensure(ctx context.Context) error {
	if s.ready() {
		return nil
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return fmt.Errorf("MySQL %s: %w", s.db.Name, ctx.Err())
	}
	if s.ready() {
		return nil
	}
	var err error
	if s.db.store != nil {
		err = s.db.claim(ctx)
	}
	if err == nil {
		err = s.migrate(ctx)
	}
	if err != nil {
		return fmt.Errorf("MySQL %s: %w", s.db.Name, err)
	}
	s.checked.Store(new(time.Now()))
	return nil
}

func (s *Schema) ready() bool {
	checked := s.checked.Load()
	return checked != nil && time.Since(*checked) < ownerSpan
}

// Forget makes the next Ensure look again, as after an outage, from which another server may have come back.
func (s *Schema) Forget() { s.checked.Store(nil) }

func (s *Schema) migrate(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Tables that are up to date need no lock and no right to DDL.
	if version, err := s.version(ctx, conn); err != nil || version == len(s.steps) {
		return err
	}
	// The lock belongs to the session, so ending the session frees it whatever went wrong.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	for held := false; !held; {
		// A lock's name is server-wide, and has at most 64 characters.
		err := conn.QueryRowContext(ctx,
			`SELECT COALESCE(GET_LOCK(CONCAT('questd:', LEFT(SHA2(DATABASE(), 256), 40)), 5), 0)`).Scan(&held)
		if err != nil {
			return fmt.Errorf("wait for another node's migration: %w", err)
		}
	}
	version, err := s.version(ctx, conn)
	if err != nil {
		return err
	}
	const create = `CREATE TABLE IF NOT EXISTS questd_schema (
		name VARCHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY, version INT NOT NULL) ENGINE=InnoDB`
	if _, err := conn.ExecContext(ctx, create); err != nil {
		return err
	}
	for ; version < len(s.steps); version++ {
		if _, err := conn.ExecContext(ctx, s.steps[version]); err != nil && !doneBefore(err) {
			return fmt.Errorf("migrate the %s tables to version %d: %w", s.set, version+1, err)
		}
		_, err := conn.ExecContext(ctx, `REPLACE INTO questd_schema (name, version) VALUES (?, ?)`, s.set, version+1)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) version(ctx context.Context, conn *sql.Conn) (version int, err error) {
	err = conn.QueryRowContext(ctx, `SELECT version FROM questd_schema WHERE name = ?`, s.set).Scan(&version)
	switch {
	case errors.Is(err, sql.ErrNoRows), IsNoSuchTable(err):
		return 0, nil
	case err == nil && version > len(s.steps):
		return 0, fmt.Errorf("the %s tables have version %d, and this questd knows only up to %d: %w",
			s.set, version, len(s.steps), ErrNewer)
	}
	return version, err
}

// Version reads how far the tables are migrated, 0 if there are none, and changes nothing. It may give ErrNewer.
func (s *Schema) Version(ctx context.Context) (int, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	return s.version(ctx, conn)
}
