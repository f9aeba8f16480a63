package main

import (
	"context"

	"github.com/questd/questd/internal/store/redisstore"
)

// redisFlags name a store that a fleet shares.
type redisFlags struct {
	Redis       string `required:"" placeholder:"URL" help:"The store's Redis."`
	RedisPrefix string `placeholder:"TEXT" help:"Prefix of its Redis keys."`
}

func (f *redisFlags) options() redisstore.Options {
	return redisstore.Options{URL: f.Redis, Prefix: f.RedisPrefix}
}

type storeAcceptCommand struct{ redisFlags }

func (c *storeAcceptCommand) Run(ctx context.Context) error {
	reasons, err := redisstore.Accept(ctx, c.options())
	if err != nil {
		return err
	}
	for _, reason := range reasons {
		sayf("Accepted: %s.", reason)
	}
	if len(reasons) == 0 {
		sayf("No node has reported a loss under this prefix.")
	}
	sayf("Nodes serve the store as it is now.")
	return nil
}

type storeReleaseCommand struct{ redisFlags }

func (c *storeReleaseCommand) Run(ctx context.Context) error {
	count, err := redisstore.Release(ctx, c.options())
	if err != nil {
		return err
	}
	if count == 0 {
		sayf("No master is waiting for a lost replica.")
		return nil
	}
	sayf("Masters released: %d. They go on with their disks, until they have a replica again.", count)
	return nil
}
