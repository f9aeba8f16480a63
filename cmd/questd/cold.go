package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/tools/apiclient"
)

type coldCommand struct {
	Status  coldStatusCommand  `cmd:"" help:"Show how many players are in each tier, and what the job last did."`
	Sink    coldSinkCommand    `cmd:"" help:"Sink idle players now, as far as the cold_sink switch allows."`
	Thaw    coldThawCommand    `cmd:"" help:"Bring every sunk player back to Redis."`
	Verify  coldVerifyCommand  `cmd:"" help:"Check the documents and the bitmap against each other."`
	Rebuild coldRebuildCommand `cmd:"" help:"Rebuild the bitmap from MongoDB."`
}

// walkCold calls a route for a few seconds at a time, until take has seen the end.
func walkCold[Report any](
	ctx context.Context, server *apiclient.Client, route string, query url.Values, take func(*Report) call.ColdProgress,
) error {
	bar := newBar(-1, route+": partitions")
	defer func() { _ = bar.Finish() }()
	query.Set("for", "2s")
	for {
		var report Report
		request := apiclient.Request{
			Method: http.MethodPost, Path: "/v1/admin/cold/" + route, Query: query, Patience: 5 * time.Second,
		}
		if err := server.Do(ctx, request, &report); err != nil {
			return err
		}
		progress := take(&report)
		if progress.Next == "" {
			return nil
		}
		bar.ChangeMax(progress.Partitions)
		_ = bar.Set(progress.PartitionsDone)
		query.Set("cursor", progress.Next)
	}
}

type coldStatusCommand struct{ remote }

func (c *coldStatusCommand) Run(ctx context.Context) error {
	var status call.ColdStatus
	if err := c.client().Get(ctx, "/v1/admin/cold", &status); err != nil {
		return err
	}
	if !status.Enabled {
		fmt.Printf("This node has no --mongo. Its store holds %s.\n", count(int(status.Hot), "player"))
		return nil
	}
	fmt.Printf("cold_sink is %s: %d hot, %d sunk, %s waiting.\n",
		status.Mode, status.Hot, status.Sunk, count(int(status.Erasures), "erase"))
	if r := status.Running; r != nil {
		fmt.Printf("A pass has done %d of %d partitions. %s\n", r.PartitionsDone, r.Partitions, describePass(r))
	}
	if r := status.Last; r != nil {
		fmt.Printf("The last pass ended at %s. %s\n", r.Ended.Format(time.RFC3339), describePass(r))
	}
	switch {
	case status.Problem != "":
		return errors.New(status.Problem)
	case status.LostBitmaps > 0:
		return fmt.Errorf("the bitmap of %s is lost; run questd cold rebuild", count(status.LostBitmaps, "partition"))
	}
	return nil
}

func describePass(r *call.SinkReport) string {
	memory := fmt.Sprintf("%.1f MB", float64(r.Bytes)/1e6)
	left := fmt.Sprintf(" Left %d online, %d locked, %d owed a grant, %d changed and %d failed.",
		r.Online, r.Locked, r.Owed, r.Changed, r.Failed)
	if r.Mode == "on" {
		return "Sank " + count(int(r.Sunk), "player") + " and freed " + memory + "." + left
	}
	return "Copied " + count(int(r.Copied), "player") + " in shadow mode; sinking them would free " + memory + "." + left
}

type coldSinkCommand struct {
	remote
	Idle *span.Span `placeholder:"SPAN" help:"Such as 30d; 0 takes everyone (default: the server's --cold-idle)."`
}

func (c *coldSinkCommand) Run(ctx context.Context) error {
	query := url.Values{}
	if c.Idle != nil {
		query.Set("idle", c.Idle.String())
	}
	var sum call.SinkReport
	err := walkCold(ctx, c.client(), "sink", query, func(r *call.SinkReport) call.ColdProgress {
		sum.Mode, sum.Sunk, sum.Copied, sum.Bytes = r.Mode, sum.Sunk+r.Sunk, sum.Copied+r.Copied, sum.Bytes+r.Bytes
		sum.Online, sum.Locked, sum.Owed = sum.Online+r.Online, sum.Locked+r.Locked, sum.Owed+r.Owed
		sum.Changed, sum.Failed = sum.Changed+r.Changed, sum.Failed+r.Failed
		return r.ColdProgress
	})
	if sum.Mode == "off" {
		return errors.New("the cold_sink switch is off; set it to shadow or on")
	}
	if sum.Mode != "" {
		fmt.Println(describePass(&sum))
	}
	if err == nil && sum.Failed > 0 {
		return fmt.Errorf("%s could not be copied; see the server's log", count(int(sum.Failed), "player"))
	}
	return err
}

// surveyCold prints each problem, and fails if there is any.
func surveyCold(
	ctx context.Context, server *apiclient.Client, route string, query url.Values,
	summary func(sum call.ColdReport) string,
) error {
	var sum call.ColdReport
	err := walkCold(ctx, server, route, query, func(r *call.ColdReport) call.ColdProgress {
		sum.Documents += r.Documents
		sum.Sunk += r.Sunk
		sum.Thawed += r.Thawed
		sum.Failed += r.Failed
		for _, problem := range r.Problems {
			fmt.Printf("%q: %s\n", problem.Player, problem.Detail)
		}
		return r.ColdProgress
	})
	if err != nil {
		return err
	}
	fmt.Println(summary(sum))
	if sum.Failed > 0 {
		return fmt.Errorf("%s failed", count(int(sum.Failed), "player"))
	}
	return nil
}

type coldThawCommand struct{ remote }

func (c *coldThawCommand) Run(ctx context.Context) error {
	return surveyCold(ctx, c.client(), "thaw", url.Values{}, func(sum call.ColdReport) string {
		return "Thawed " + count(int(sum.Thawed), "player") + "."
	})
}

type coldVerifyCommand struct{ remote }

func (c *coldVerifyCommand) Run(ctx context.Context) error {
	return surveyCold(ctx, c.client(), "verify", url.Values{}, func(sum call.ColdReport) string {
		return fmt.Sprintf("Checked %s, %d of sunk players.", count(int(sum.Documents), "document"), sum.Sunk)
	})
}

type coldRebuildCommand struct {
	remote
	Adopt bool `env:"-" help:"Take over a database that is not this store's. Players who are sunk anywhere else will count as new."`
}

func (c *coldRebuildCommand) Run(ctx context.Context) error {
	query := url.Values{"adopt": {fmt.Sprint(c.Adopt)}}
	return surveyCold(ctx, c.client(), "rebuild", query, func(sum call.ColdReport) string {
		return fmt.Sprintf("Rebuilt the bitmap from %s, %d of sunk players.",
			count(int(sum.Documents), "document"), sum.Sunk)
	})
}
