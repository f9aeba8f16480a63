package history

import (
	"context"

	"github.com/questd/questd/internal/connect/mysqldb"
)

// Inspector returns what says why a database could not be the given one of so many shards. It changes nothing,
// and must be shown the shards in order.
func Inspector(shards int) func(ctx context.Context, db *mysqldb.DB, index int) error {
	h := &History{shards: make([]*shard, shards)}
	return func(ctx context.Context, db *mysqldb.DB, index int) error {
		if _, err := db.Schema("history", mysqlSteps...).Version(ctx); err != nil {
			return err
		}
		found, err := readLabel(ctx, db, "")
		if err != nil && !mysqldb.IsNoSuchTable(err) {
			return err
		}
		if !found.settled && h.layoutID.Load() == nil {
			return nil // a start would label it
		}
		return h.check(&shard{index: index, name: "it"}, found)
	}
}
