package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/tools/apiclient"
)

type historyCommand struct {
	Show    historyShowCommand    `cmd:"" help:"Print a player's history as JSON Lines, newest first."`
	Feed    historyFeedCommand    `cmd:"" help:"Print everyone's history as JSON Lines, for a warehouse, or follow it."`
	Aside   historyAsideCommand   `cmd:"" help:"Print the records that could not be written, and why."`
	Replay  historyReplayCommand  `cmd:"" help:"Try again to write the records that were set aside."`
	Discard historyDiscardCommand `cmd:"" help:"Give up on records that were set aside."`
}

// historySpan is the flags that choose rows.
type historySpan struct {
	Since string `env:"-" placeholder:"TIME" help:"Only from this RFC 3339 time or date on."`
	Until string `env:"-" placeholder:"TIME" help:"Only before this."`
	Limit uint   `env:"-" placeholder:"N" default:"100" help:"The most rows to print (default ${default}); 0 prints all."`
}

// print follows the pages of a route. filters are pairs of a name and a value, which may be empty.
func (s *historySpan) print(ctx context.Context, client *apiclient.Client, path string, filters ...string) error {
	query := url.Values{}
	for filters = append(filters, "since", s.Since, "until", s.Until); len(filters) > 0; filters = filters[2:] {
		if filters[1] != "" {
			query.Set(filters[0], filters[1])
		}
	}
	for printed := uint(0); s.Limit == 0 || printed < s.Limit; {
		size := uint(history.MaxPage)
		if s.Limit != 0 {
			size = min(size, s.Limit-printed)
		}
		query.Set("limit", strconv.Itoa(int(size)))
		var page struct {
			Entries []json.RawMessage `json:"entries"`
			Next    string            `json:"next"`
		}
		if err := client.Do(ctx, apiclient.Request{Method: http.MethodGet, Path: path, Query: query}, &page); err != nil {
			return err
		}
		if err := printHistoryLines(page.Entries); err != nil || page.Next == "" {
			return err
		}
		query.Set("cursor", page.Next)
		printed += uint(len(page.Entries))
	}
	return nil
}

func printHistoryLines[T any](rows []T) error {
	out := json.NewEncoder(os.Stdout)
	for _, row := range rows {
		if err := out.Encode(row); err != nil {
			return err
		}
	}
	return nil
}

type historyShowCommand struct {
	remote
	historySpan
	Player string `arg:"" help:"The player's id."`
	Kind   string `env:"-" placeholder:"KINDS" help:"Any of transition, grant, message and action, with commas between."`
	Quest  string `env:"-" placeholder:"ID" help:"Only this quest."`
}

func (c *historyShowCommand) Run(ctx context.Context) error {
	return c.print(ctx, c.client(), "/v1/players/"+apiclient.Segment(c.Player)+"/history",
		"kind", c.Kind, "quest", c.Quest)
}

type auditCommand struct {
	remote
	historySpan
	Actor  string `env:"-" placeholder:"NAME" help:"Only what this token did."`
	Player string `env:"-" placeholder:"ID" help:"Only what was done to this player."`
}

func (c *auditCommand) Run(ctx context.Context) error {
	return c.print(ctx, c.client(), "/v1/admin/audit", "actor", c.Actor, "player", c.Player)
}

type historyAsideCommand struct{ remote }

func (c *historyAsideCommand) Run(ctx context.Context) error {
	client, req := c.client(), apiclient.Request{Method: http.MethodGet, Path: "/v1/admin/history/aside"}
	for {
		var page history.AsidePage
		if err := client.Do(ctx, req, &page); err != nil {
			return err
		}
		if err := printHistoryLines(page.Records); err != nil || page.Next == "" {
			return err
		}
		req.Query = url.Values{"cursor": {page.Next}}
	}
}

type historyReplayCommand struct{ remote }

func (c *historyReplayCommand) Run(ctx context.Context) error {
	client, req := c.client(), apiclient.Request{Method: http.MethodPost, Path: "/v1/admin/history/replay"}
	bar := newBar(-1, "replaying")
	defer bar.Close()
	var written, refused int
	for more := true; more; {
		var page history.Replayed
		if err := client.Do(ctx, req, &page); err != nil {
			return err
		}
		written, refused = written+page.Written, refused+page.Refused
		_ = bar.Set(written + refused) // only the display can fail
		more, req.Query = page.Next != "", url.Values{"cursor": {page.Next}}
	}
	_ = bar.Finish()
	fmt.Printf("%d written, %d still set aside\n", written, refused)
	if refused > 0 {
		return fmt.Errorf("%d were refused again; questd history aside says why", refused)
	}
	return nil
}

type historyDiscardCommand struct {
	remote
	IDs []string `arg:"" name:"id" help:"Ids that questd history aside printed."`
}

func (c *historyDiscardCommand) Run(ctx context.Context) error {
	client := c.client()
	for _, id := range c.IDs {
		req := apiclient.Request{Method: http.MethodDelete, Path: "/v1/admin/history/aside/" + apiclient.Segment(id)}
		if err := client.Do(ctx, req, new(struct{})); err != nil {
			return err
		}
	}
	fmt.Printf("%d discarded\n", len(c.IDs))
	return nil
}
