package main

import (
	"context"
	"errors"
	"fmt"
)

type profilesCommand struct {
	Warm warmCommand `cmd:"" help:"Read profiles into the cache before a rush, and move those still in the store to MySQL."`
}

type warmCommand struct {
	File string `arg:"" optional:"" help:"Player ids, as for list import; by default everyone."`
	remote
	Rate int `default:"2000" help:"Players a second."`
}

func (c *warmCommand) Validate() error {
	if c.Rate < 1 {
		return errors.New("--rate must be at least 1")
	}
	return nil
}

func (c *warmCommand) Run(ctx context.Context) error {
	server := c.client()
	players := playersOf(ctx, server, c.File)
	bar := newBar(-1, "warming")
	warmed, err := server.WarmProfiles(ctx, players, c.Rate, func(added int) { _ = bar.Add(added) })
	_ = bar.Finish()
	fmt.Printf("Cached %s, of which %d moved to MySQL, and %s without one.\n",
		count(warmed.Cached+warmed.Moved, "profile"), warmed.Moved, count(warmed.Missing, "player"))
	if err == nil && warmed.Lost > 0 {
		return fmt.Errorf("%s lost or damaged; docs/operate/profiles.md says what to do", count(warmed.Lost, "profile"))
	}
	return err
}
