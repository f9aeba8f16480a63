package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/questd/questd/internal/node"
)

type serveCommand struct {
	node.Config
	LogLevel  slog.Level `group:"Log" placeholder:"LEVEL" default:"info" help:"debug, info (the default), warn or error."`
	LogFormat string     `group:"Log" enum:"text,json" default:"text" help:"text or json."`
}

func (c *serveCommand) Run(ctx context.Context, file *settings) error {
	return c.serve(ctx, file, func(context.Context, *node.Node) {})
}

// serve runs a node until a signal comes. beside runs with it, and must end with its context.
func (c *serveCommand) serve(ctx context.Context, file *settings, beside func(context.Context, *node.Node)) error {
	c.Sources, c.Version = file.sources, version()
	log := c.logger()
	slog.SetDefault(log) // where panics are reported
	server, err := node.Start(ctx, c.Config, log)
	for err == nil {
		err = attend(ctx, server, beside)
		if !errors.Is(err, node.ErrAccepted) {
			return errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
		}
		server, err = server.Restart(ctx)
	}
	return err
}

// attend returns once a signal has come or the node has failed, and beside has ended.
func attend(ctx context.Context, server *node.Node, beside func(context.Context, *node.Node)) (err error) {
	running, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		beside(running, server)
	}()
	select {
	case <-ctx.Done():
	case err = <-server.Failed():
	}
	stop()
	<-ended
	return err
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
