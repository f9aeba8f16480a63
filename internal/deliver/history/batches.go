package history

import (
	"context"
	"database/sql"
	"slices"

	"github.com/questd/questd/internal/codec/historyline"
)

// The feed needs an order in which no row can appear behind a reader. Ids are not one: a row may wait in a spool for
// days, and transactions commit in any order. So each transaction ends by taking the next place from
// questd_feed_head, whose lock it keeps until it has committed, and lists its rows' ids there as a batch.
// That costs a row for each transaction, where an index would cost an entry for each row.
//
// A row keeps the random mark of the batch that wrote it first, by which a reader skips it in any later one.
// Rows from before the feed have no mark. They make up place 0, in the order of their ids.

// batchesPerRead bounds the lists of ids in memory.
const batchesPerRead = 32

// feedHead is the one row of questd_feed_head.
type feedHead struct {
	id       string // random, so that a cursor fits no other database
	place    int64  // of the latest batch
	oldestTo string // the highest id at place 0
	prunedMs int64  // rows that were committed before this time may have been deleted for their age
}

func (s *shard) feedHead(ctx context.Context) (head feedHead, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT id, place, oldest_to, pruned_ms FROM questd_feed_head WHERE one = 1`).
		Scan(&head.id, &head.place, &head.oldestTo, &head.prunedMs)
	return head, err
}

// appendBatch must be the last of its transaction, since other writers wait from here on.
func appendBatch(ctx context.Context, tx *sql.Tx, mark int64, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	list := make([]byte, 0, len(ids)*historyline.IDLength)
	for _, id := range ids {
		list = append(list, id...)
	}
	if _, err := tx.ExecContext(ctx, `UPDATE questd_feed_head SET place = place + 1 WHERE one = 1`); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO questd_feed (place, mark, newest, ids)
		SELECT place, ?, ?, ? FROM questd_feed_head WHERE one = 1`, mark, slices.Max(ids), list)
	return err
}

type feedBatch struct {
	place, mark int64
	list        string
}

// batchesFrom returns some batches, from a place on.
func (s *shard) batchesFrom(ctx context.Context, place int64) ([]feedBatch, error) {
	return collect(ctx, s.db, func(b *feedBatch) []any { return []any{&b.place, &b.mark, &b.list} },
		`SELECT place, mark, ids FROM questd_feed WHERE place >= ? ORDER BY place LIMIT ?`, place, batchesPerRead)
}

// ids returns the batch's ids in rising order, each once.
func (b *feedBatch) ids() (ids []string) {
	for rest := b.list; len(rest) >= historyline.IDLength; rest = rest[historyline.IDLength:] {
		ids = append(ids, rest[:historyline.IDLength])
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// notePruning comes before rows are deleted for their age, so that a reader who misses one can tell why.
func (s *shard) notePruning(ctx context.Context, beforeMs int64) error {
	_, err := s.db.ExecContext(ctx,
		`UPDATE questd_feed_head SET pruned_ms = ? WHERE one = 1 AND pruned_ms < ?`, beforeMs, beforeMs)
	return err
}

// deleteOldBatches is deleteSome for the first batches, as far as all their ids are below cutoff.
// It keeps the last of those, at which a reader who has missed nothing may stand.
func (s *shard) deleteOldBatches(ctx context.Context, cutoff string) (int64, error) {
	type aged struct {
		place  int64
		newest string
	}
	first, err := collect(ctx, s.db, func(b *aged) []any { return []any{&b.place, &b.newest} },
		`SELECT place, newest FROM questd_feed ORDER BY place LIMIT 100`)
	if young := slices.IndexFunc(first, func(b aged) bool { return b.newest >= cutoff }); young >= 0 {
		first = first[:young]
	}
	if err != nil || len(first) < 2 {
		return 0, err
	}
	_, err = s.db.ExecContext(ctx, `DELETE FROM questd_feed WHERE place < ?`, first[len(first)-1].place)
	return int64(len(first) - 1), err
}
