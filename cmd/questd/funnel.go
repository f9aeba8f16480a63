package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/admin/funnel"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/tools/apiclient"
)

type funnelCommand struct {
	remote
	Quest      uint32 `arg:"" help:"The quest's id."`
	Since      string `env:"-" placeholder:"DATE" help:"Only from this day on, by the quest's calendar."`
	Until      string `env:"-" placeholder:"DATE" help:"Only before this day."`
	Epoch      string `env:"-" placeholder:"N" help:"The epoch (default: the live one)."`
	Experiment string `env:"-" placeholder:"NAME" help:"The experiment whose arms to show (default: the quest's own)."`
	JSON       bool   `env:"-" name:"json" help:"Print JSON, which also has each task by day and each arm by day."`
}

func (c *funnelCommand) Run(ctx context.Context) error {
	query := url.Values{}
	for name, value := range map[string]string{
		"since": c.Since, "until": c.Until, "epoch": c.Epoch, "experiment": c.Experiment,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	var f funnel.Funnel
	path := fmt.Sprintf("/v1/admin/quests/%d/funnel", c.Quest)
	req := apiclient.Request{Method: http.MethodGet, Path: path, Query: query}
	if err := c.client().Do(ctx, req, &f); err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(f)
	}
	fmt.Printf("Quest %s, epoch %d\n", idAndName(f.Quest, f.Name), f.Epoch)
	if f.Covers == history.ScopeNode {
		fmt.Println("Without --mysql each node counts by itself, and this is only what one node has recorded.")
	}
	for _, sentence := range f.Missing {
		fmt.Println(sentence)
	}
	for _, section := range []func(*funnel.Funnel) error{printFunnelDays, printFunnelTasks, printFunnelArms} {
		if err := section(&f); err != nil {
			return err
		}
	}
	return nil
}

const stagesHeadings = "STARTED\tCOMPLETED\tDONE\tMEDIAN\tPAID"

func printFunnelDays(f *funnel.Funnel) error {
	fmt.Println()
	table := newTable("DAY", stagesHeadings)
	for i := range f.Days {
		fmt.Fprintf(table, "%s\t%s\n", f.Days[i].Day, stagesCells(&f.Days[i].Stages))
	}
	fmt.Fprintf(table, "total\t%s\n", stagesCells(&f.Total))
	return table.Flush()
}

func printFunnelTasks(f *funnel.Funnel) error {
	fmt.Println()
	table := newTable("TASK", "COMPLETED", "CLAIMED", "MEDIAN", "PAID")
	for _, task := range f.Total.Tasks {
		completed := fmt.Sprint(task.Completed) + aside("(%d fixed)", task.Fixed) + aside("+%d repeated", task.Repeated)
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n",
			idAndName(task.ID, task.Name), completed, task.Claimed, outcomeCells(task.Outcome))
	}
	return table.Flush()
}

func printFunnelArms(f *funnel.Funnel) error {
	if len(f.Arms) == 0 {
		return nil
	}
	fmt.Printf("\nExperiment %q\n", f.Experiment)
	table := newTable("BUCKETS", "QUEST", stagesHeadings)
	for i := range f.Arms {
		arm := &f.Arms[i]
		fmt.Fprintf(table, "%d-%d\t%s\t%s\n", arm.From, arm.Until-1, idAndName(arm.Quest, arm.Name), stagesCells(&arm.Total))
	}
	return table.Flush()
}

func stagesCells(s *funnel.Stages) string {
	return fmt.Sprintf("%d%s\t%d%s\t%d\t%s", s.Started, aside("+%d imported", s.Imported),
		s.Completed, aside("(%d fixed)", s.Fixed), s.Done, outcomeCells(s.Outcome))
}

func outcomeCells(o funnel.Outcome) string {
	median := "-"
	if o.MedianSeconds != nil {
		median = (time.Duration(*o.MedianSeconds) * time.Second).String()
	}
	var paid []string
	for _, p := range o.Paid {
		text := fmt.Sprintf("%d %q", p.Amount, p.Item)
		if p.Box != "" {
			text += " into " + strconv.Quote(p.Box)
		}
		paid = append(paid, text)
	}
	return median + "\t" + strings.Join(paid, ", ")
}

// aside spells a figure that is mostly 0, and then not worth its room.
func aside(format string, n int64) string {
	if n == 0 {
		return ""
	}
	return " " + fmt.Sprintf(format, n)
}

func idAndName(id uint32, name string) string {
	if name == "" {
		return fmt.Sprint(id)
	}
	return fmt.Sprintf("%d %q", id, name)
}
