package main

import (
	"context"
	"fmt"
	"os"

	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/tools/demo"
)

type demoCommand struct{ serveCommand }

func (*demoCommand) Help() string {
	return "Unless --data or --redis is given, it keeps its players in a temporary folder, which it removes when it stops."
}

func (c *demoCommand) Run(ctx context.Context, file *settings) (err error) {
	c.Demo, c.Pages = true, demo.MountPage
	if c.CatalogFiles, err = demo.Catalog(); err != nil {
		return err
	}
	if c.Data == "" {
		if c.Data, err = os.MkdirTemp("", "questd-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(c.Data)
	}
	return c.serve(ctx, file, func(ctx context.Context, server *node.Node) {
		fmt.Print(demo.Welcome(server.HTTPAddr()))
		demo.Play(ctx, server.Service())
	})
}
