package main

import (
	"context"
	"errors"
	"slices"

	"github.com/questd/questd/internal/node"
)

type storeTakeOverCommand struct {
	storeFlags
	node.DurabilityConfig
	Owner string `arg:"" help:"The id of the store that this one replaces, as the refusal names it."`
}

func (c *storeTakeOverCommand) Run(ctx context.Context) (err error) {
	opened, err := c.open(ctx, newStore{}, c.Durability())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	info := opened.Info()
	if info.MayOwn(c.Owner) != nil {
		info.Replaced = append(slices.Clone(info.Replaced), c.Owner)
		if err := opened.Inherit(ctx, info); err != nil {
			return err
		}
	}
	sayf("At their next start, nodes of the store %s take over the MySQL and the Kafka group of %s.", info.ID, c.Owner)
	return nil
}
