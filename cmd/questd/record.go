package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/front/httpapi"
)

type recordCommand struct {
	File string `arg:"" help:"A new file, for JSON Lines; - is standard output."`
	remote
	Also     []string      `env:"-" placeholder:"ADDR" help:"The other nodes of a fleet. Each records only what it receives."`
	Sample   float64       `env:"-" default:"0.01" help:"The share of players; always the same ones (default ${default})."`
	For      time.Duration `env:"-" default:"1h" help:"How long to record (default ${default}). Ctrl-C ends it sooner."`
	Limit    int64         `env:"-" default:"10000000" help:"Stop after this many events (default ${default})."`
	Profiles bool          `env:"-" default:"true" negatable:"" help:"Record the players' profiles too."`
}

func (c *recordCommand) Validate() error {
	switch {
	case !(c.Sample > 0 && c.Sample <= 1):
		return errors.New("--sample must be above 0 and at most 1, such as 0.01 for one player in a hundred")
	case c.For <= 0 || c.For > httpapi.MaxRecording:
		return fmt.Errorf("--for must be above 0 and at most %vh", httpapi.MaxRecording.Hours())
	case c.Limit < 1:
		return errors.New("--limit must be at least 1")
	}
	return nil
}

func (c *recordCommand) Run(ctx context.Context) (err error) {
	file := os.Stdout
	if c.File != "-" {
		// A recording cannot be made again, so none is overwritten. It holds players' data, so it is private.
		if file, err = os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
	}
	sink := &recordingFile{out: file, limit: c.Limit, bar: newBar(-1, "recording")}
	nodes, ctx := errgroup.WithContext(ctx)
	asked := map[string]bool{}
	for _, addr := range append([]string{c.HTTP}, c.Also...) {
		node := c.remote
		node.HTTP = addr
		if !asked[addr] {
			asked[addr] = true
			nodes.Go(func() error {
				return node.client().Record(ctx, recorder.Options{Sample: c.Sample, Profiles: c.Profiles, Span: c.For}, sink)
			})
		}
	}
	if err = nodes.Wait(); errors.Is(err, errEnough) {
		err = nil
	}
	_ = sink.bar.Finish()
	if err = errors.Join(err, file.Close()); err != nil && !sink.began {
		if c.File != "-" {
			_ = os.Remove(c.File) // it is empty, and would be in the way of the next try
		}
		return err
	}
	fmt.Fprintf(os.Stderr, "Recorded %s, and dropped %d.\n", count(int(sink.events), "event"), sink.dropped)
	if err == nil && sink.gaps > 0 {
		return fmt.Errorf("the recording has %s", count(sink.gaps, "gap"))
	}
	return err
}

var errEnough = errors.New("the limit is reached")

// recordingFile merges the nodes' lines. It writes each whole and at once, so that a kill leaves all that came.
type recordingFile struct {
	mu                     sync.Mutex
	out                    *os.File
	bar                    *progressbar.ProgressBar
	began                  bool
	limit, events, dropped int64
	gaps                   int
}

func (f *recordingFile) Line(text []byte, note *recorder.Note) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.began = true
	if f.events == f.limit {
		return errEnough
	}
	if _, err := f.out.Write(text); err != nil {
		return err
	}
	switch {
	case note != nil:
		f.dropped += note.Dropped
	case bytes.Contains(text, []byte(`"attr":"`+recorder.ProfileAttr+`"`)):
	default:
		_ = f.bar.Add(1)
		f.events++
		if f.events == f.limit {
			return errEnough
		}
	}
	return nil
}

func (f *recordingFile) Gap(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gaps++
	_, _ = f.out.Write(recorder.Note{Gap: true}.Append(nil)) // the exit status tells of the gap all the same
	_ = f.bar.Clear()
	fmt.Fprintf(os.Stderr, "questd: %v; trying again\n", cause)
}
