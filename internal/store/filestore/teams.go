package filestore

import (
	"context"
	"math"
	"time"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/store"
)

// AddShares implements store.Teams.
func (s *Store) AddShares(ctx context.Context, partition int, shares []store.Share) error {
	return s.write(ctx, func(c *session) {
		for _, share := range shares {
			isNew := c.exec(
				`INSERT INTO sum_marks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET seq = excluded.seq WHERE excluded.seq > seq`,
				share.Sum, partition, share.Seq) > 0
			if !isNew {
				continue
			}
			dropMs := int64(math.MaxInt64)
			if share.Keep > 0 {
				dropMs = time.Now().Add(share.Keep).UnixMilli()
			}
			c.exec(
				`INSERT INTO sums VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET total = excluded.total, drop_ms = excluded.drop_ms`,
				share.Sum, capped.Add(sum(c, share.Sum), share.Amount), dropMs)
		}
	})
}

// Sums implements store.Teams.
func (s *Store) Sums(ctx context.Context, names []string) ([]int64, error) {
	totals := make([]int64, len(names))
	err := s.read(ctx, func(c *session) {
		for i, name := range names {
			totals[i] = sum(c, name)
		}
	})
	return totals, err
}

func sum(c *session, name string) (total int64) {
	c.query(`SELECT total FROM sums WHERE name = ?`, name).one(&total)
	return total
}
