package node

import (
	"cmp"
	"context"
	"fmt"

	"github.com/questd/questd/internal/filestore"
	"github.com/questd/questd/internal/redisstore"
)

func (n *Node) openStore(ctx context.Context) error {
	c := &n.config
	if c.Redis != "" {
		opened, err := redisstore.Open(ctx, redisstore.Options{URL: c.Redis, Prefix: c.RedisPrefix, Partitions: c.Partitions, Log: n.log})
		if err != nil {
			return fmt.Errorf("--redis: %w", err)
		}
		n.store, n.everyone = opened, opened
		return nil
	}
	opened, err := filestore.Open(ctx, filestore.Options{Dir: cmp.Or(c.Data, DefaultData), Partitions: c.Partitions})
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	n.store, n.everyone = opened, opened
	return nil
}
