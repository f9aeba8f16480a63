package profiles

import (
	"context"

	"github.com/questd/questd/internal/connect/mysqldb"
)

// Inspect says why this release could not keep profiles in db, and changes nothing.
func Inspect(ctx context.Context, db *mysqldb.DB) error {
	_, err := db.Schema("profiles", migrations...).Version(ctx)
	return err
}
