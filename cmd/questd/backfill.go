package main

import (
	"context"
	"errors"
	"fmt"
)

type backfillCommand struct {
	Attr string `arg:"" help:"An attribute whose source is a data service."`
	File string `arg:"" optional:"" help:"Player ids, as for list import; by default everyone."`
	remote
	Rate int `default:"200" help:"Players a second."`
}

func (c *backfillCommand) Validate() error {
	if c.Rate < 1 {
		return errors.New("--rate must be at least 1")
	}
	return nil
}

func (c *backfillCommand) Run(ctx context.Context) error {
	server := c.client()
	players := playersOf(ctx, server, c.File)
	bar := newBar(-1, "backfilling")
	done, err := server.Backfill(ctx, c.Attr, players, c.Rate, func(done int) { _ = bar.Set(done) })
	_ = bar.Finish()
	fmt.Printf("Read %s again for %s.\n", c.Attr, count(done, "player"))
	return err
}
