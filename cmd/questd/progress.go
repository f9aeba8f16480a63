package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/tools/apiclient"
)

// progressBatch is the rows of one request, but for the rest of its last player's.
const progressBatch = 2000

type progressCommand struct {
	Import progressImportCommand `cmd:"" help:"Import players' progress, without paying again what the other system paid."`
}

type progressImportCommand struct {
	File      string `arg:"" help:"CSV or JSON Lines with player, quest, task, state, progress, part, run and period; - is standard input."`
	DryRun    bool   `env:"-" help:"Say what would happen, and change nothing."`
	DateOrder string `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"How to read dates such as 01/02/2027."`
	remote
}

func (c *progressImportCommand) Run(ctx context.Context) error {
	rows, err := c.read()
	if err != nil {
		return err
	}
	// The whole file is tried first, so that a bad row near its end does not leave it half imported.
	total, err := c.send(ctx, rows, true)
	if err == nil && !c.DryRun {
		total, err = c.send(ctx, rows, false)
	}
	if err != nil {
		return err
	}
	verb := "Imported"
	if c.DryRun {
		verb = "Dry run of"
	}
	sayf("%s %s: %s changed, %d unchanged.",
		verb, count(len(rows), "row"), count(total.Changed, "player"), total.Unchanged)
	if len(total.Paid) > 0 {
		sayf("What was not marked as paid, and the rules pay at once: %s.", explain.Amounts(total.Paid))
	}
	return nil
}

// read returns the rows by player, since all of a player's must go in one request.
func (c *progressImportCommand) read() (rows []intake.ProgressRow, err error) {
	file, _, err := openInput(c.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	bad := 0
	for row := range intake.Progress(file, intake.Options{Name: c.File, DateOrder: c.DateOrder}) {
		rows = append(rows, row)
		if row.Err != nil {
			bad++
			c.reject(row.Line, row.Err.Detail)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no rows", c.File)
	}
	slices.SortStableFunc(rows, func(a, b intake.ProgressRow) int { return cmp.Compare(a.Player, b.Player) })
	return rows, rejectedRows(bad)
}

func (c *progressImportCommand) reject(line int, detail string) {
	fmt.Fprintf(os.Stderr, "%s: line %d: %s\n", c.File, line, harmless(detail))
}

func rejectedRows(bad int) error {
	if bad == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot be taken, so nothing was imported", count(bad, "row"))
}

func (c *progressImportCommand) send(
	ctx context.Context, rows []intake.ProgressRow, dryRun bool,
) (total ops.ImportReport, err error) {
	doing := "importing"
	if dryRun {
		doing = "checking"
	}
	bar := newBar(int64(len(rows)), doing)
	server, bad := c.client(), 0
	defer func() { _ = bar.Finish() }()
	for total.Paid = map[string]int64{}; len(rows) > 0; {
		var body []byte
		n := 0
		for ; n < len(rows) && (n < progressBatch || rows[n].Player == rows[n-1].Player); n++ {
			body = append(append(body, jsonout.Must(rows[n])...), '\n')
		}
		var report ops.ImportReport
		err := server.Do(ctx, apiclient.Request{
			Method: http.MethodPost, Path: "/v1/admin/progress",
			Query: url.Values{"dry_run": {strconv.FormatBool(dryRun)}}, Body: body, Patience: time.Minute,
		}, &report)
		if err != nil {
			return total, err
		}
		for _, row := range report.Rejected {
			c.reject(rows[row.Line-1].Line, row.Detail)
		}
		bad += len(report.Rejected)
		if bad > 0 && !dryRun {
			return total, errors.New("the catalog changed during the import; put it right and run the import again")
		}
		total.Changed, total.Unchanged, rows = total.Changed+report.Changed, total.Unchanged+report.Unchanged, rows[n:]
		for item, amount := range report.Paid {
			total.Paid[item] = capped.Add(total.Paid[item], amount)
		}
		_ = bar.Add(n)
	}
	return total, rejectedRows(bad)
}
