package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/fault"
)

type sendCommand struct {
	File string `arg:"" help:"JSON, JSON Lines or CSV; - is standard input."`
	remote
	Zone      zone          `placeholder:"NAME" help:"Zone of CSV times that have no offset (default UTC)."`
	DateOrder string        `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"How to read CSV dates such as 01/02/2027."`
	Patience  time.Duration `default:"1m" help:"How long to retry a batch while the server is busy or away."`
}

type zone struct{ location *time.Location }

func (z *zone) UnmarshalText(name []byte) (err error) {
	z.location, err = time.LoadLocation(string(name))
	return err
}

func (c *sendCommand) Run(ctx context.Context) error {
	file, size, err := openInput(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	bar := newBar(size, "sending", progressbar.OptionShowBytes(true))
	items := intake.File(io.TeeReader(file, bar), intake.Options{
		Name: c.File, Zone: c.Zone.location, DateOrder: c.DateOrder,
	})
	totals, err := c.client().Send(ctx, items, c.Patience, func(line int, err *fault.Error) {
		_ = bar.Clear()
		fmt.Fprintf(os.Stderr, "%s: line %d: %v\n", c.File, line, err)
	})
	_ = bar.Finish()
	fmt.Println(totals)
	if len(totals.Undeclared) > 0 {
		fmt.Fprintf(os.Stderr, "%s: ignored, since the catalog declares no such attribute: %q\n", c.File, totals.Undeclared)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", c.File, err)
	case totals.Rejected > 0:
		return errors.New("not every event was taken; the rejected lines are named above")
	}
	return nil
}
