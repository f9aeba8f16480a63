package redisstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

// EachSum implements store.Movable. Sums have no index, so it scans each master's keys.
func (s *Store) EachSum(ctx context.Context, visit func(store.Sum) error) error {
	head := strings.TrimSuffix(s.keys.sum(""), "}")
	var oneAtATime sync.Mutex
	return s.eachMaster(ctx, func(master *redis.Client) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		keys := master.Scan(ctx, 0, globEscaper.Replace(head)+"*}", 1000).Iterator()
		for key := range keys.Vals(ctx) {
			sum, err := s.readSum(ctx, strings.TrimSuffix(strings.TrimPrefix(key, head), "}"))
			if err == nil {
				err = visit(sum)
			}
			if err != nil {
				return err
			}
		}
		return keys.Err()
	})
}

func (s *Store) readSum(ctx context.Context, name string) (store.Sum, error) {
	var (
		fields *redis.MapStringStringCmd
		left   *redis.DurationCmd
	)
	sum := store.Sum{Name: name, Marks: map[int]int64{}}
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
		fields, left = pipe.HGetAll(ctx, s.keys.sum(name)), pipe.PTTL(ctx, s.keys.sum(name))
	})
	if err != nil {
		return sum, err
	}
	sum.Keep = max(left.Val(), 0)
	for field, value := range fields.Val() {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return sum, fmt.Errorf("the stored sum %q is damaged: %w", name, err)
		}
		if partition, err := strconv.Atoi(field); err == nil {
			sum.Marks[partition] = n
		} else if field == sumField {
			sum.Total = n
		}
	}
	return sum, nil
}
