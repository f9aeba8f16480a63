package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/filestore"
	"github.com/questd/questd/internal/redisstore"
	"github.com/questd/questd/internal/registry"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/upgrade"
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

func (n *Node) raiseFormat(ctx context.Context) error {
	from := n.store.Info().Format
	if from == store.Format {
		return nil
	}
	if err := n.rehearseCatalog(ctx); err != nil {
		return err
	}
	if err := upgrade.Raise(ctx, n.store, time.Now); err != nil {
		return err
	}
	n.log.Info("raised the store's format; older releases now refuse it", "from", from, "to", store.Format)
	return nil
}

// rehearseCatalog keeps a start that would fail on its catalog from locking the old release out of the store.
func (n *Node) rehearseCatalog(ctx context.Context) error {
	if len(n.config.CatalogFiles) == 0 {
		return nil
	}
	catalogs, err := n.loadRegistry(ctx, nil)
	if err != nil {
		return err
	}
	_, err = catalogs.Publish(ctx, registry.Publish{Files: n.config.CatalogFiles, Start: new(registry.Start), DryRun: true})
	if err != nil {
		return n.config.catalogRefusal(err)
	}
	return nil
}
