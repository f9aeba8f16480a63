package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/front/router"
	"github.com/questd/questd/internal/store/redisstore"
)

type routeCommand struct {
	Redis       string `required:"" placeholder:"URL" help:"The Redis in which the nodes register."`
	RedisPrefix string `placeholder:"TEXT" help:"The nodes' --redis-prefix."`
	router.Config
	LogLevel  slog.Level `group:"Log" placeholder:"LEVEL" default:"info" help:"debug, info (the default), warn or error."`
	LogFormat string     `group:"Log" enum:"text,json" default:"text" help:"text or json."`
}

func (c *routeCommand) Run(ctx context.Context) error {
	register, err := redisstore.OpenRegister(ctx, c.Redis, c.RedisPrefix)
	if err != nil {
		return fmt.Errorf("--redis: %w", err)
	}
	defer register.Close()
	c.Version, c.Docs = version(), register.Docs()
	logging := serveCommand{LogLevel: c.LogLevel, LogFormat: c.LogFormat}
	hub, err := router.Start(ctx, c.Config, register, logging.logger())
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case err = <-hub.Failed():
	}
	return errors.Join(err, hub.Shutdown(context.WithoutCancel(ctx)))
}

type nodesCommand struct{ remote }

func (c *nodesCommand) Run(ctx context.Context) error {
	var list httpapi.NodeList
	if err := c.client().Get(ctx, "/v1/admin/nodes", &list); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tHTTP\tTCP\tPARTITIONS\tCATALOG\tSTREAMS\tUP\tVERSION\tFAILING")
	for _, n := range list.Nodes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%d\t%v\t%s\t%s\n",
			n.Name, n.State, n.HTTP, n.TCP, n.Owned, n.Catalog, n.Streams,
			n.Seen.Sub(n.Started).Round(time.Second), n.Version, strings.Join(n.Failing, ", "))
	}
	return table.Flush()
}
