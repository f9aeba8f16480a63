package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/tools/apiclient"
)

const owedPath = "/v1/admin/owed"

type owedCommand struct {
	Search  string `env:"-" placeholder:"TEXT" help:"Only those with this in their id, the refusal, or a grant's item or id."`
	Failing bool   `env:"-" help:"Only those whose last delivery failed."`
	Total   bool   `env:"-" xor:"what" help:"Add up what they are owed, and list nobody."`
	Retry   bool   `env:"-" xor:"what" help:"Deliver to them all now."`
	DryRun  bool   `env:"-" help:"Say what would happen, and change nothing."`
	remote
}

func (c *owedCommand) Run(ctx context.Context) error {
	query := url.Values{"search": {c.Search}, "failing": {strconv.FormatBool(c.Failing)}}
	switch {
	case c.Retry:
		lead := "Due now"
		if c.DryRun {
			lead = "Would be due now"
		}
		body := httpapi.RetryRequest{OwedFilter: ops.OwedFilter{Search: c.Search, Failing: c.Failing}, DryRun: c.DryRun}
		return c.printTotal(ctx, lead, apiclient.Request{Method: http.MethodPost, Path: owedPath + "/retry"}, body)
	case c.Total:
		req := apiclient.Request{Method: http.MethodGet, Path: owedPath + "/total", Query: query}
		return c.printTotal(ctx, "Pending", req, nil)
	default:
		return c.list(ctx, query)
	}
}

func (c *owedCommand) printTotal(ctx context.Context, lead string, req apiclient.Request, body any) error {
	total, err := ask[ops.OwedTotal](ctx, &c.remote, req, body)
	if err != nil {
		return err
	}
	sayf("%s: %s of %s, %d of whom were refused.",
		lead, count(total.Grants, "grant"), count(total.Players, "player"), total.Failing)
	if len(total.Items) > 0 {
		sayf("In all: %s.", explain.Amounts(total.Items))
	}
	if total.Partial {
		sayf("Only the first 10,000 players were looked at; --retry --dry-run looks at all.")
	}
	return nil
}

func (c *owedCommand) list(ctx context.Context, query url.Values) error {
	table := newTable("PLAYER", "PENDING", "TRIES", "DUE", "REFUSAL")
	for {
		req := apiclient.Request{Method: http.MethodGet, Path: owedPath, Query: query}
		page, err := ask[ops.OwedPage](ctx, &c.remote, req, nil)
		if err != nil {
			return err
		}
		for _, o := range page.Owed {
			fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\n",
				harmless(o.Player), o.Pending, o.Tries, o.Due.Format(time.RFC3339), harmless(o.Refusal))
		}
		if page.Next == "" {
			return table.Flush()
		}
		query.Set("cursor", page.Next)
	}
}
