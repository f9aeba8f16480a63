package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/questd/questd/internal/filestore"
	"github.com/questd/questd/internal/redisstore"
)

func (n *Node) openStore(ctx context.Context) error {
	c := &n.config
	if c.Redis != "" {
		opened, err := redisstore.Open(ctx, redisstore.Options{
			URL: c.Redis, Prefix: c.RedisPrefix, Partitions: c.Partitions, Log: n.log,
			Wait: redisstore.Wait{Replicas: int(c.RedisWaitReplicas), AOF: c.RedisWaitAOF},
		})
		if err != nil {
			return fmt.Errorf("--redis: %w", err)
		}
		n.store, n.everyone = opened, opened
		return nil
	}
	if c.RedisWaitReplicas > 0 || c.RedisWaitAOF {
		return errors.New("--redis-wait-replicas and --redis-wait-aof need --redis")
	}
	opened, err := filestore.Open(ctx, filestore.Options{Dir: cmp.Or(c.Data, DefaultData), Partitions: c.Partitions})
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	n.store, n.everyone = opened, opened
	return nil
}
