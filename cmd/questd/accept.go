package main

import (
	"context"

	"github.com/questd/questd/internal/redisstore"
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
