package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/tools/simulate"
)

type simulateCommand struct {
	Path     string `arg:"" name:"catalog" help:"A catalog file or folder."`
	Baseline string `env:"-" placeholder:"PATH" help:"A catalog to compare it with, such as the live one."`

	Events    []string `env:"-" sep:"none" placeholder:"FILE" help:"Recorded events, as for send; repeat for several files. Without any, players are made up."`
	Zone      zone     `placeholder:"NAME" help:"Zone of CSV times that have no offset (default UTC)."`
	DateOrder string   `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"How to read CSV dates such as 01/02/2027."`
	SkipBad   bool     `env:"-" help:"Leave out lines that cannot be read, instead of stopping."`
	Sample    *float64 `env:"-" placeholder:"SHARE" help:"The share of all players that these are, such as 0.01. A recording knows its own."`

	Behaviour      string            `env:"-" aliases:"behavior" placeholder:"FILE" help:"How players play. What it leaves out is derived from the catalog."`
	PrintBehaviour bool              `env:"-" aliases:"print-behavior" help:"Print the behaviour of made-up players, to edit, and stop."`
	Players        *int              `env:"-" placeholder:"N" help:"Made-up players (default 1000)."`
	Days           *int              `env:"-" placeholder:"N" help:"Days that they play (default 28)."`
	Start          simulate.Date     `env:"-" placeholder:"DATE" help:"The first day (default: the coming Monday, or as recorded)."`
	Seed           *uint64           `env:"-" placeholder:"N" help:"Fixes all that is random (default 1)."`
	List           map[string]string `env:"-" mapsep:"none" placeholder:"NAME=FILE" help:"The players of an audience's list; repeat for several."`

	JSON bool   `name:"json" env:"-" help:"Print JSON instead of the table."`
	HTML string `name:"html" env:"-" placeholder:"FILE" help:"Also write a page with plots."`
}

func (c *simulateCommand) Validate() error {
	switch {
	case len(c.Events) > 0 && (c.Players != nil || c.Days != nil || c.PrintBehaviour):
		return errors.New("--players, --days and --print-behaviour are for made-up players, not for --events")
	case c.Sample != nil && !(*c.Sample > 0 && *c.Sample <= 1):
		return errors.New("--sample must be above 0 and at most 1")
	}
	return nil
}

func (c *simulateCommand) Run(ctx context.Context) (err error) {
	var opts simulate.Options
	if opts.Catalogs, err = c.catalogs(); err != nil {
		return err
	}
	if opts.Behaviour, err = c.behaviour(opts.Catalogs); err != nil {
		return err
	}
	if c.PrintBehaviour {
		_, err = os.Stdout.Write(opts.Behaviour.YAML())
		return err
	}
	if opts.Lists, err = c.lists(); err != nil {
		return err
	}
	if opts.Inputs, err = c.inputs(ctx, &opts); err != nil {
		return err
	}
	if c.Sample != nil {
		opts.Inputs.Sample = *c.Sample
	}
	bar := newBar(100, "simulating")
	opts.Progress = func(share float64) { _ = bar.Set(int(100 * share)) }
	report, err := simulate.Run(ctx, opts)
	_ = bar.Finish()
	if err != nil {
		return err
	}
	return c.show(report)
}

func (c *simulateCommand) catalogs() (catalogs []simulate.Catalog, err error) {
	paths := []string{c.Path}
	if c.Baseline != "" {
		paths = []string{c.Baseline, c.Path}
	}
	for _, path := range paths {
		files, err := catalog.Read(path)
		if err != nil {
			return nil, listProblems(err)
		}
		parsed, err := catalog.Parse(files)
		if err != nil {
			return nil, listProblems(err)
		}
		catalogs = append(catalogs, simulate.Catalog{Name: path, Catalog: parsed.Catalog})
	}
	return catalogs, nil
}

func (c *simulateCommand) behaviour(catalogs []simulate.Catalog) (*simulate.Behaviour, error) {
	b := simulate.NewBehaviour()
	if c.Behaviour != "" {
		text, err := os.ReadFile(c.Behaviour)
		if err != nil {
			return nil, err
		}
		if err := b.Read(catalog.File{Name: c.Behaviour, Data: text}); err != nil {
			return nil, err
		}
	}
	override(&b.Players, c.Players)
	override(&b.Days, c.Days)
	override(&b.Seed, c.Seed)
	if c.Start != (simulate.Date{}) {
		b.Start = c.Start
	}
	if err := b.Check(catalogs); err != nil {
		return nil, err
	}
	if len(c.Events) == 0 {
		b.Derive(catalogs, time.Now())
	}
	return b, nil
}

func override[T any](setting, flag *T) {
	if flag != nil {
		*setting = *flag
	}
}

func (c *simulateCommand) lists() (simulate.Lists, error) {
	lists := simulate.Lists{}
	for name, path := range c.List {
		lists[name] = map[string]bool{}
		if err := withInput(path, func(file io.Reader, _ int64) error {
			for player, err := range intake.Players(file) {
				if err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
				lists[name][player] = true
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func withInput(path string, read func(file io.Reader, size int64) error) error {
	file, size, err := openInput(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file, size)
}

func (c *simulateCommand) inputs(ctx context.Context, opts *simulate.Options) (*simulate.Inputs, error) {
	if len(c.Events) == 0 {
		return simulate.MakeUp(opts.Behaviour)
	}
	tape := simulate.NewTape(opts.Catalogs)
	for _, path := range c.Events {
		if err := withInput(path, func(file io.Reader, size int64) error {
			bar := newBar(size, "reading", progressbar.OptionShowBytes(true))
			defer func() { _ = bar.Finish() }()
			return tape.Add(ctx, path, intake.File(io.TeeReader(file, bar), intake.Options{
				Name: path, Zone: c.Zone.location, DateOrder: c.DateOrder,
			}))
		}); err != nil {
			return nil, err
		}
	}
	if problems := tape.Problems(); problems != nil {
		fmt.Fprintln(os.Stderr, problems)
		if !c.SkipBad {
			return nil, errors.New("some lines cannot be read; mend them, or give --skip-bad")
		}
	}
	return tape.Inputs(opts.Behaviour, time.Now())
}

// show prints first, so that a page that cannot be written does not cost the run.
func (c *simulateCommand) show(report *simulate.Report) (err error) {
	if c.JSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		err = out.Encode(report)
	} else {
		_, err = os.Stdout.Write(report.Table())
	}
	if err != nil || c.HTML == "" {
		return err
	}
	page, err := report.HTML()
	if err != nil {
		return err
	}
	return os.WriteFile(c.HTML, page, 0o644) //nolint:gosec // a report is for sharing, and names no player
}
