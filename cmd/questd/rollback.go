package main

import (
	"context"

	"github.com/questd/questd/internal/catalog/registry"
)

type rollbackCommand struct {
	To int64 `arg:"" name:"version" help:"The version to publish again; questd versions lists them."`
	change
}

func (c *rollbackCommand) Run(ctx context.Context) error {
	return c.report(c.client().Rollback(ctx, registry.Rollback{
		To: c.To, IfMatch: c.IfMatch, Force: c.Force, DryRun: c.DryRun, Note: c.Note,
	}))
}
