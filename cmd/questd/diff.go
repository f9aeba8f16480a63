package main

import (
	"fmt"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
)

type diffCommand struct {
	Old        string      `arg:"" help:"The catalog that is live: a file or folder."`
	New        string      `arg:"" help:"The one that would replace it."`
	At         publishTime `env:"-" placeholder:"TIME" help:"When it would be published, as for publish --at (default now)."`
	FailOnLoss bool        `help:"Exit with 1 if players lose anything."`
}

// publishTime is a flag that registry.ParseTime reads.
type publishTime struct {
	text string
	time time.Time
}

func (t *publishTime) UnmarshalText(text []byte) (err error) {
	t.text = string(text)
	t.time, err = registry.ParseTime(t.text, time.Now())
	return err
}

func (c *diffCommand) Run() error {
	old, err := catalog.Read(c.Old)
	if err != nil {
		return listProblems(err)
	}
	next, err := catalog.Read(c.New)
	if err != nil {
		return listProblems(err)
	}
	if c.At.text == "" {
		c.At.time = time.Now()
	}
	report, err := registry.Compare(old, next, c.At.time)
	if err != nil {
		return listProblems(err)
	}
	printReport(report)
	if !report.Changed {
		fmt.Println("The catalogs mean the same.")
	}
	if c.FailOnLoss && report.Losses > 0 {
		return fmt.Errorf("players lose something by %s", count(report.Losses, "change"))
	}
	return nil
}
