package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
)

// change is the flags of a command that replaces the live catalog.
type change struct {
	remote
	DryRun  bool   `help:"Say what would change, and change nothing."`
	IfMatch *int64 `placeholder:"VERSION" help:"Fail unless this version is still the live one."`
}

type publishCommand struct {
	Path string `arg:"" help:"A catalog file or folder."`
	change
	Note string `placeholder:"TEXT" help:"Kept with the version."`
}

func (c *publishCommand) Run(ctx context.Context) error {
	files, err := catalog.Read(c.Path)
	if err != nil {
		return listProblems(err)
	}
	return c.report(c.client().Publish(ctx, registry.Publish{
		Files: files, IfMatch: c.IfMatch, DryRun: c.DryRun, Note: c.Note,
	}))
}

func (c *change) report(report *registry.Report, err error) error {
	if err != nil {
		return listProblems(err)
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
	switch {
	case !report.Changed:
		fmt.Printf("Nothing to change: version %d stays live.\n", report.Version)
	case c.DryRun:
		fmt.Printf("Dry run: version %d stays live.\n", report.Previous)
	default:
		fmt.Printf("Version %d is live.\n", report.Version)
	}
	return nil
}
