package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/tools/apiclient"
)

const listsPath = "/v1/admin/lists"

type listCommand struct {
	Import listImportCommand `cmd:"" help:"Import or replace a list of players."`
	Delete listDeleteCommand `cmd:"" help:"Delete a list."`
	Show   listShowCommand   `cmd:"" help:"Show the lists and their sizes."`
}

type listImportCommand struct {
	Name string `arg:"" help:"The name that an audience uses."`
	File string `arg:"" help:"One id a line, or CSV with a player column; - is standard input."`
	remote
}

func (c *listImportCommand) Run(ctx context.Context) error {
	file, _, err := openInput(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	body, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	var list registry.ListInfo
	req := apiclient.Request{Method: http.MethodPut, Path: listsPath + "/" + apiclient.Segment(c.Name), Body: body}
	if err := c.client().Do(ctx, req, &list); err != nil {
		return err
	}
	fmt.Printf("List %s has %s.\n", list.Name, count(list.Players, "player"))
	return nil
}

type listDeleteCommand struct {
	Name string `arg:"" help:"The list."`
	remote
}

func (c *listDeleteCommand) Run(ctx context.Context) error {
	req := apiclient.Request{Method: http.MethodDelete, Path: listsPath + "/" + apiclient.Segment(c.Name)}
	if err := c.client().Do(ctx, req, &struct{}{}); err != nil {
		return err
	}
	fmt.Printf("List %s is deleted.\n", c.Name)
	return nil
}

type listShowCommand struct {
	Name string `arg:"" optional:"" help:"Only this list."`
	remote
}

func (c *listShowCommand) Run(ctx context.Context) error {
	var index httpapi.ListIndex
	if err := c.client().Get(ctx, listsPath, &index); err != nil {
		return err
	}
	table, found := newTable("NAME", "PLAYERS", "IMPORTED"), c.Name == ""
	for _, list := range index.Lists {
		if c.Name == "" || c.Name == list.Name {
			found = true
			fmt.Fprintf(table, "%s\t%d\t%s\n", list.Name, list.Players, list.Time.Format(time.RFC3339))
		}
	}
	if !found {
		return fmt.Errorf("there is no list %q", c.Name)
	}
	return table.Flush()
}
