package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog/registry"
)

type scheduledCommand struct {
	List   scheduledListCommand   `cmd:"" default:"withargs" help:"List the publishes that wait, and the latest that have ended."`
	Cancel scheduledCancelCommand `cmd:"" help:"Cancel a scheduled publish."`
}

type scheduledListCommand struct{ remote }

func (c *scheduledListCommand) Run(ctx context.Context) error {
	list, err := c.client().Scheduled(ctx)
	if err != nil {
		return err
	}
	table := newTable("ID", "AT", "STATE", "BY", "CHANGES", "NOTE")
	for _, s := range list {
		note := ""
		if s.Note != "" {
			note = fmt.Sprintf("%q", s.Note)
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", s.ID, s.At.Format(time.RFC3339), stateOf(s), s.By, changesOf(s), note)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, s := range list {
		if s.Problem != "" {
			fmt.Printf("! %d %s: %s\n", s.ID, stateOf(s), s.Problem)
		}
	}
	return nil
}

func stateOf(s registry.Scheduled) string {
	switch {
	case s.State == registry.Waiting && s.Problem != "":
		return "will fail"
	case s.Version != 0:
		return fmt.Sprintf("made version %d", s.Version)
	default:
		return string(s.State)
	}
}

func changesOf(s registry.Scheduled) string {
	const shown = 3
	if len(s.Changes) > shown {
		return strings.Join(s.Changes[:shown], ", ") + ", …"
	}
	return strings.Join(s.Changes, ", ")
}

type scheduledCancelCommand struct {
	ID int64 `arg:"" help:"As questd scheduled lists it."`
	remote
}

func (c *scheduledCancelCommand) Run(ctx context.Context) error {
	if err := c.client().CancelScheduled(ctx, c.ID); err != nil {
		return err
	}
	fmt.Printf("Scheduled publish %d is cancelled.\n", c.ID)
	// Another may have built on it.
	list, err := c.client().Scheduled(ctx)
	for _, s := range list {
		if s.State == registry.Waiting && s.Problem != "" {
			fmt.Printf("! %s will fail: %s\n", s, s.Problem)
		}
	}
	return err
}
