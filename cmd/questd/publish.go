package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
)

// change is the flags of a command that replaces the live catalog.
type change struct {
	remote
	DryRun  bool   `help:"Say what would change, and change nothing."`
	IfMatch *int64 `placeholder:"VERSION" help:"Fail unless this version is still the live one."`
	Force   bool   `env:"-" help:"Go on even if it makes a scheduled publish fail, or undoes someone's change."`
	Note    string `placeholder:"TEXT" help:"Kept with the version."`
}

type publishCommand struct {
	Path string `arg:"" help:"A catalog file or folder."`
	change
	Base  *int64      `env:"-" placeholder:"VERSION" xor:"base" help:"The version that the files began from: keep what others have published since."`
	At    publishTime `env:"-" placeholder:"TIME" help:"Publish its changes later: at 2027-01-08T18:00Z, '2027-01-08 18:00 Europe/Berlin' or +2h."`
	After int64       `env:"-" placeholder:"ID" xor:"base" help:"With --at: the files began from those of this scheduled publish."`
}

func (c *publishCommand) Validate() error {
	if c.After != 0 && c.At.text == "" {
		return errors.New("--after needs --at")
	}
	return nil
}

func (c *publishCommand) Run(ctx context.Context) error {
	files, err := catalog.Read(c.Path)
	if err != nil {
		return listProblems(err)
	}
	publish := registry.Publish{
		Files: files, IfMatch: c.IfMatch, Base: c.Base, Force: c.Force, DryRun: c.DryRun, Note: c.Note,
	}
	if c.At.text != "" {
		return c.report(c.client().Schedule(ctx, publish, c.At.text, c.After))
	}
	return c.report(c.client().Publish(ctx, publish))
}

func printReport(report *registry.Report) {
	for _, conflict := range report.Conflicts {
		fmt.Println("Conflict:", conflict)
	}
	for i, line := range report.Changes {
		mark := "*"
		if i < report.Urgent {
			mark = "!"
		}
		fmt.Println(mark, line)
	}
	printWarnings(report.Warnings)
	if report.Diff != "" {
		fmt.Printf("\n%s\n\n", strings.TrimRight(report.Diff, "\n"))
	}
	if report.Urgent > 0 {
		fmt.Println(`The lines marked "!" above say what ends at once, is dropped or can never open.`)
	}
}

func (c *change) report(report *registry.Report, err error) error {
	if err != nil {
		return listProblems(err)
	}
	printReport(report)
	if report.Merged {
		fmt.Println("What others have published meanwhile is kept, so the live files differ from these.")
	}
	switch scheduled := report.Scheduled; {
	case scheduled != nil && scheduled.ID == 0:
		fmt.Printf("Dry run: nothing is scheduled for %s.\n", scheduled.At.Format(time.RFC3339))
	case scheduled != nil:
		fmt.Printf("Scheduled publish %d waits for %s; version %d stays live until then.\n",
			scheduled.ID, scheduled.At.Format(time.RFC3339), report.Version)
	case !report.Changed:
		fmt.Printf("Nothing to change: version %d stays live.\n", report.Version)
	case c.DryRun:
		fmt.Printf("Dry run: version %d stays live.\n", report.Previous)
	default:
		fmt.Printf("Version %d is live.\n", report.Version)
	}
	return nil
}
