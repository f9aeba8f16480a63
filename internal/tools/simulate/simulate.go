// Package simulate runs catalogs over recorded or made-up players, on a virtual clock, and reports what they pay.
//
// It drives the real state machines as the engine does, with records in memory and no commit protocol.
package simulate

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/rescue"
)

const (
	dayMs = int64(24 * time.Hour / time.Millisecond)
	// maxDays keeps a stray time, such as one in seconds, from making years of idle days.
	maxDays    = 1096
	maxPlayers = 1_000_000
)

// Catalog is a linked catalog, and what the report calls it.
type Catalog struct {
	Name string
	*def.Catalog
}

// step is one input: an event, or, if the attribute is recorder.ProfileAttr, a whole profile in the tags.
type step struct {
	event.Event
	player int32
	id     uint64 // a hash of the event's id; 0 if it has none
}

// Inputs are the same steps, in order of time, as often as they are asked for.
type Inputs struct {
	steps   iter.Seq[*step]
	players int
	startMs int64
	endMs   int64
	madeUp  bool
	notes   []string

	// Sample is the share of all players that these are. Contributions to teams are scaled up by it.
	Sample float64
}

// Lists are imported lists, by name and player.
type Lists map[string]map[string]bool

// Has implements def.Lists.
func (l Lists) Has(list, player string) bool { return l[list][player] }

// Options say what to run.
type Options struct {
	// Catalogs are one catalog, or a baseline and then the one that is compared with it.
	Catalogs  []Catalog
	Inputs    *Inputs
	Behaviour *Behaviour
	Lists     Lists
	// Progress hears how much of the simulated time has passed, from 0 to 1.
	Progress func(share float64)
}

// Run gives each catalog the same inputs, and the same luck.
func Run(ctx context.Context, opts Options) (*Report, error) {
	in := opts.Inputs
	report := &Report{
		Format: 1, MadeUp: in.madeUp, Seed: opts.Behaviour.Seed, Sample: in.Sample, Players: in.players,
		Start: time.UnixMilli(in.startMs).UTC(), End: time.UnixMilli(in.endMs).UTC(),
		Results: make([]Result, len(opts.Catalogs)), Notes: slices.Clone(in.notes),
	}
	for _, c := range opts.Catalogs {
		if c.Attr(recorder.ProfileAttr) != nil || c.Attr(recorder.NoteAttr) != nil {
			return nil, fmt.Errorf("%s: recordings use the attributes %s and %s; give yours other names",
				c.Name, recorder.ProfileAttr, recorder.NoteAttr)
		}
	}
	worlds := make([]*world, len(opts.Catalogs))
	group, ctx := errgroup.WithContext(ctx)
	for i, catalog := range opts.Catalogs {
		worlds[i] = newWorld(catalog.Catalog, &opts)
		group.Go(func() error {
			progress := opts.Progress
			if i > 0 || progress == nil {
				progress = func(float64) {}
			}
			err := rescue.Try("a simulation", func() error { return worlds[i].play(ctx, progress) })
			if err != nil {
				return fmt.Errorf("%s: %w", catalog.Name, err)
			}
			report.Results[i] = worlds[i].result(catalog.Name)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, w := range worlds {
		for _, note := range w.notes() {
			if !slices.Contains(report.Notes, note) {
				report.Notes = append(report.Notes, note)
			}
		}
	}
	if len(report.Results) == 2 {
		report.Changes = compare(&report.Results[0], &report.Results[1])
	}
	return report, nil
}

// notes name what the run had to assume.
func (w *world) notes() (notes []string) {
	if w.catalog.UsesProfile && !w.sawProfile {
		notes = append(notes, "Some quests read the profile, and no player has one. Record with profiles, "+
			"or give profile in a behaviour file.")
	}
	for _, q := range w.catalog.Quests {
		if a := q.Audience; a != nil && a.List != "" && w.opts.Lists[a.List] == nil {
			notes = append(notes, fmt.Sprintf("The list %q is empty; give it with --list.", a.List))
		}
	}
	notes = append(notes, w.neverRan()...)
	for _, attr := range w.catalog.Attrs {
		if attr.Source != "" && len(attr.Watchers) > 0 {
			notes = append(notes,
				fmt.Sprintf("%q is not read from its data service: it starts at 0 and follows its events.", attr.Name))
		}
	}
	if w.refusal != nil {
		notes = append(notes, fmt.Sprintf("The rules refused some inputs, first with: %s.", w.refusal.Detail))
	}
	return notes
}

// eachCond visits every condition of a quest.
func eachCond(q *def.Quest, visit func(*def.Task, *def.Cond)) {
	for _, t := range q.Tasks {
		for _, rule := range t.Rules {
			if rule != nil {
				rule.When.Walk(func(c *def.Cond) { visit(t, c) })
			}
		}
	}
}
