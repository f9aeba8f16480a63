package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
)

type versionsCommand struct{ remote }

func (c *versionsCommand) Run(ctx context.Context) error {
	versions, err := c.client().Versions(ctx)
	if err != nil {
		return err
	}
	table := newTable("VERSION", "PUBLISHED", "QUESTS", "NOTE")
	for _, v := range versions {
		var live, note string
		if v.Live {
			live = " (live)"
		}
		if v.RollbackTo != 0 {
			note = fmt.Sprintf("rollback to %d ", v.RollbackTo)
		}
		if v.Scheduled != 0 {
			note = fmt.Sprintf("scheduled publish %d ", v.Scheduled)
		}
		if v.Note != "" {
			note += fmt.Sprintf("%q", v.Note)
		}
		fmt.Fprintf(table, "%d%s\t%s\t%d\t%s\n", v.Version, live, v.Time.Format(time.RFC3339), v.Quests, note)
	}
	return table.Flush()
}

func newTable(headings ...string) *tabwriter.Writer {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(headings, "\t"))
	return table
}
