package filestore

import (
	"context"
	"math"
	"time"

	"github.com/questd/questd/internal/store"
)

// EachSum implements store.Movable.
func (s *Store) EachSum(ctx context.Context, visit func(store.Sum) error) error {
	const pageSums = 1000
	for after := ""; ; {
		var sums []store.Sum
		err := s.read(ctx, func(c *session) {
			var sum store.Sum
			var dropMs int64
			rows := c.query(`SELECT name, total, drop_ms FROM sums WHERE name > ? ORDER BY name LIMIT ?`, after, pageSums)
			for rows.next(&sum.Name, &sum.Total, &dropMs) {
				sum.Keep, sum.Marks = 0, map[int]int64{}
				if dropMs != math.MaxInt64 {
					sum.Keep = max(time.Until(time.UnixMilli(dropMs)), time.Millisecond)
				}
				sums = append(sums, sum)
			}
			for _, sum := range sums {
				var partition int
				var seq int64
				for rows := c.query(`SELECT part, seq FROM sum_marks WHERE name = ?`, sum.Name); rows.next(&partition, &seq); {
					sum.Marks[partition] = seq
				}
			}
		})
		if err != nil || len(sums) == 0 {
			return err
		}
		for _, sum := range sums {
			if err := visit(sum); err != nil {
				return err
			}
			after = sum.Name
		}
	}
}
