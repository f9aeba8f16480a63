package mysqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/questd/questd/internal/connect/ownership"
)

// ownerSpan is how soon a running node notices that another store has taken its database over.
const ownerSpan = 5 * time.Second

var ownerSteps = []string{
	`CREATE TABLE questd_owner (
		one TINYINT NOT NULL PRIMARY KEY, store VARCHAR(64) CHARACTER SET ascii NOT NULL) ENGINE=InnoDB`,
}

// Owner returns the id of the store that the database belongs to, or "" if it has none yet.
func (db *DB) Owner(ctx context.Context) (owner string, err error) {
	err = db.QueryRowContext(ctx, `SELECT store FROM questd_owner WHERE one = 1`).Scan(&owner)
	if errors.Is(err, sql.ErrNoRows) || IsNoSuchTable(err) {
		return "", nil
	}
	return owner, err
}

// claim makes the database the store's, or says whose it is.
func (db *DB) claim(ctx context.Context) error {
	id := db.store.StoreID()
	for {
		owner, err := db.Owner(ctx)
		switch {
		case err != nil:
			return err
		case owner == id:
			db.claimed.Store(true)
			return nil
		case owner != "" && db.claimed.Load():
			// Taking it back would let two running stores use it in turn.
			return &ownership.Error{Owner: owner, Store: id}
		}
		if err := db.store.MayOwn(owner); err != nil {
			return err
		}
		if err := db.Schema("owner", ownerSteps...).migrate(ctx); err != nil {
			return err
		}
		_, err = db.ExecContext(ctx, `INSERT INTO questd_owner (one, store) VALUES (1, ?)
			ON DUPLICATE KEY UPDATE store = IF(store = ?, ?, store)`, id, owner, id)
		if err != nil {
			return err
		}
	}
}
