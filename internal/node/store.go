package node

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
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
	return redisstore.Options{
		URL: c.Redis, Prefix: c.RedisPrefix, Partitions: c.Partitions, TestClock: c.TestClock, Durability: durability,
	}
}

func (c *Config) openStore(ctx context.Context, h *host) (store.Store, error) {
	if c.Redis == "" {
		options := filestore.Options{Dir: c.dataDir(), Partitions: c.Partitions, TestClock: c.TestClock}
		embedded, err := filestore.Open(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("--data: %w", err)
		}
		h.onClose(closerOf(embedded))
		return embedded, nil
	}
	options := c.redisOptions()
	options.Log = h.log
	shared, err := redisstore.Open(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("--redis: %w", err)
	}
	h.onClose(closerOf(shared))
	if err := shared.CheckChannels(ctx); err != nil {
		return nil, fmt.Errorf("--redis: %w", err)
	}
	return shared, nil
}

func (c *Config) dataDir() string { return cmp.Or(c.Data, DefaultData) }

func closerOf(s store.Store) func() error {
	return func() error {
		if err := s.Close(); err != nil {
			return fmt.Errorf("close the store: %w", err)
		}
		return nil
	}
}

func (c *Config) raiseFormat(ctx context.Context, s store.Store, log *slog.Logger) error {
	from := s.Info().Format
	if from == store.Format {
		return nil
	}
	if err := c.rehearseCatalog(ctx, s); err != nil {
		return err
	}
	if err := upgrade.Raise(ctx, s, time.Now); err != nil {
		return err
	}
	log.Info("raised the store's format; older releases now refuse it", "from", from, "to", store.Format)
	return nil
}

// rehearseCatalog keeps a start that would fail on its catalog from locking the old release out of the store.
func (c *Config) rehearseCatalog(ctx context.Context, docs store.Docs) error {
	if len(c.CatalogFiles) == 0 {
		return nil
	}
	catalogs, err := c.loadRegistry(ctx, docs, time.Now, nil)
	if err != nil {
		return err
	}
	rehearsal := registry.Publish{Files: c.CatalogFiles, Start: new(registry.Start), DryRun: true}
	_, err = catalogs.Publish(ctx, rehearsal)
	if err != nil {
		return c.catalogRefusal(err)
	}
	return nil
}
