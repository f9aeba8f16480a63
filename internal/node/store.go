package node

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/questd/questd/internal/admin/upgrade"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/redisstore"
)

// DurabilityConfig is part of Config, and of the commands that write to a store.
type DurabilityConfig struct {
	RedisDurable  bool `group:"Store" help:"Vouch that the Redis provider keeps every write, though it hides how."`
	AllowDataLoss bool `group:"Store" help:"Accept a Redis that can forget. For development."`
}

// Durability is what the flags say.
func (c DurabilityConfig) Durability() redisstore.Durability {
	return redisstore.Durability{Vouched: c.RedisDurable, AllowLoss: c.AllowDataLoss}
}

func (c *Config) redisOptions() redisstore.Options {
	durability := c.Durability()
	durability.Wait = redisstore.Wait{Replicas: int(c.RedisWaitReplicas), AOF: c.RedisWaitAOF}
	return redisstore.Options{URL: c.Redis, Prefix: c.RedisPrefix, Partitions: c.Partitions, Durability: durability}
}

func (n *Node) openStore(ctx context.Context) error {
	c := &n.config
	if c.Redis != "" {
		options := c.redisOptions()
		options.Log = n.log
		opened, err := redisstore.Open(ctx, options)
		if err == nil {
			n.store, n.everyone = opened, opened
			err = opened.CheckChannels(ctx)
		}
		if err != nil {
			return fmt.Errorf("--redis: %w", err)
		}
		return nil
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
	rehearsal := registry.Publish{Files: n.config.CatalogFiles, Start: new(registry.Start), DryRun: true}
	_, err = catalogs.Publish(ctx, rehearsal)
	if err != nil {
		return n.config.catalogRefusal(err)
	}
	return nil
}
