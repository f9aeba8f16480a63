package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/tools/apiclient"
)

type explainCommand struct {
	Player string  `arg:"" help:"The player."`
	Event  string  `arg:"" optional:"" help:"An attribute's name, or an event in JSON; - is standard input."`
	Quest  *uint32 `env:"-" placeholder:"ID" help:"Show only this quest."`
	support
}

func (c *explainCommand) Run(ctx context.Context) (err error) {
	req := apiclient.Request{Method: http.MethodPost, Path: adminPlayer(c.Player, "/explain"), Body: []byte(c.Event)}
	switch {
	case c.Event == "-":
		if req.Body, err = io.ReadAll(os.Stdin); err != nil {
			return err
		}
	case c.Event != "" && !strings.HasPrefix(strings.TrimSpace(c.Event), "{"):
		req.Body = jsonout.Must(map[string]string{"attr": c.Event})
	}
	if c.Quest != nil {
		req.Query = url.Values{"quest": {strconv.FormatUint(uint64(*c.Quest), 10)}}
	}
	return show(ctx, &c.support, req, nil, func(x *explain.Explanation) {
		sayf("%s", x.Summary)
		printStandings(x.Quests)
		printEffects(x.Effects)
	})
}

func printStandings(quests []explain.QuestFinding) {
	for _, q := range quests {
		fmt.Println()
		sayf("Quest %s: %s. %s", titled(q.ID, q.Name), q.State, q.Why.Text)
		for _, step := range append(q.Fixes, q.Steps...) {
			sayf("  > %s", step.Text)
		}
		for _, t := range q.Tasks {
			if t.State != "undealt" && (q.State != "hidden" && q.State != "locked" || t.State != "locked") {
				sayf("  Task %s: %s %d/%d. %s", titled(t.ID, t.Name), t.State, t.Progress, t.Target, t.Why)
			}
		}
	}
}

func titled(id uint32, name string) string {
	if name == "" {
		return strconv.FormatUint(uint64(id), 10)
	}
	return fmt.Sprintf("%d (%s)", id, name)
}

func questOrTask(quest, task uint32) string {
	if task == 0 {
		return strconv.FormatUint(uint64(quest), 10)
	}
	return fmt.Sprintf("%d/%d", quest, task)
}

func printEffects(effects explain.Effects) {
	if len(effects.Moves)+len(effects.Grants) > 0 {
		fmt.Println()
	}
	for _, m := range effects.Moves {
		sayf("Move   %s: %s -> %s (%s)", questOrTask(m.Quest, m.Task), m.From, m.To, m.Reason)
	}
	for _, p := range effects.Grants {
		fate := "id " + p.ID
		if p.Withheld != "" {
			fate = "withheld: " + strings.ReplaceAll(p.Withheld, "_", " ")
		} else if p.ID == "" {
			fate = "into box " + p.Box
		}
		sayf("Reward %s: %d %s (%s)", questOrTask(p.Quest, p.Task), p.Amount, p.Item, fate)
	}
}

type traceCommand struct {
	Start  traceStartCommand  `cmd:"" help:"Start a player's trace, or make it last longer."`
	Show   traceShowCommand   `cmd:"" help:"Show a player's trace, or list the traces."`
	Stop   traceStopCommand   `cmd:"" help:"End a trace, and keep its entries for a day."`
	Delete traceDeleteCommand `cmd:"" help:"End a trace, and forget its entries."`
}

type onPlayer struct {
	Player string `arg:"" help:"The player."`
	support
}

type traceStartCommand struct {
	onPlayer
	For time.Duration `env:"-" default:"15m" placeholder:"SPAN" help:"How long, up to 24h (default ${default})."`
}

func (c *traceStartCommand) Run(ctx context.Context) error { return c.trace(ctx, c.For) }

type traceStopCommand struct{ onPlayer }

func (c *traceStopCommand) Run(ctx context.Context) error { return c.trace(ctx, 0) }

func (c *onPlayer) trace(ctx context.Context, span time.Duration) error {
	req := apiclient.Request{Method: http.MethodPut, Path: adminPlayer(c.Player, "/trace")}
	return show(ctx, &c.support, req, httpapi.TraceRequest{For: span.String()}, func(t *explain.Trace) {
		printTraceStatus(t.TraceStatus)
	})
}

func printTraceStatus(t explain.TraceStatus) {
	switch until := t.Until.Format(time.RFC3339); {
	case t.Active:
		sayf("Player %s is traced until %s.", t.Player, until)
	case t.Until.IsZero():
		sayf("Player %s is not traced.", t.Player)
	default:
		sayf("Player %s was traced until %s.", t.Player, until)
	}
}

type traceDeleteCommand struct{ onPlayer }

func (c *traceDeleteCommand) Run(ctx context.Context) error {
	req := apiclient.Request{Method: http.MethodDelete, Path: adminPlayer(c.Player, "/trace")}
	return show(ctx, &c.support, req, nil, func(*struct{}) { sayf("The trace of player %s is deleted.", c.Player) })
}

type traceShowCommand struct {
	Player string `arg:"" optional:"" help:"The player."`
	support
}

func (c *traceShowCommand) Run(ctx context.Context) error {
	if c.Player == "" {
		req := apiclient.Request{Method: http.MethodGet, Path: "/v1/admin/traces"}
		return show(ctx, &c.support, req, nil, func(list *httpapi.TraceList) {
			for _, t := range list.Traces {
				printTraceStatus(t)
			}
			sayf("%s.", count(len(list.Traces), "trace"))
		})
	}
	req := apiclient.Request{Method: http.MethodGet, Path: adminPlayer(c.Player, "/trace")}
	return show(ctx, &c.support, req, nil, func(t *explain.Trace) {
		printTraceStatus(t.TraceStatus)
		if t.Dropped > 0 {
			sayf("%d older entries have been dropped.", t.Dropped)
		}
		for _, x := range t.Entries {
			fmt.Println()
			sayf("== %s %s%s", x.Time.Format(time.RFC3339), string(x.Event), x.Request)
			sayf("%s", x.Summary)
			printStandings(x.Quests)
			printEffects(x.Effects)
		}
	})
}
