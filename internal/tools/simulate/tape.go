package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

const (
	maxTapeEvents = 20_000_000
	maxShapes     = 2_000_000
	shownProblems = 10
)

// Tape holds the events of files, packed, so that they can be put in order of time.
type Tape struct {
	tested  map[string]bool // the tags that some catalog tests; the others are not kept
	entries []entry
	players table[string]
	shapes  table[event.Event]
	key     []byte

	profiled      map[int32]bool
	sample        float64
	dropped       int64
	untimed, bad  int
	gaps          int
	firstProblems []error
}

// entry is an event, but for its shape: the attribute and tags, which many share.
type entry struct {
	timeMs, delta, value int64
	id                   uint64
	player, shape        int32
}

type table[T any] struct {
	places map[string]int32
	values []T
}

func (t *table[T]) place(key []byte, value func() T) int32 {
	i, known := t.places[string(key)]
	if !known {
		if t.places == nil {
			t.places = map[string]int32{}
		}
		i = int32(len(t.values))
		t.places[string(key)], t.values = i, append(t.values, value())
	}
	return i
}

// NewTape makes an empty tape for these catalogs.
func NewTape(catalogs []Catalog) *Tape {
	t := &Tape{tested: map[string]bool{}, profiled: map[int32]bool{}}
	note := func(where def.Where) {
		for _, test := range where {
			t.tested[test.Tag] = true
		}
	}
	for _, c := range catalogs {
		for _, q := range c.Quests {
			eachCond(q, func(_ *def.Task, c *def.Cond) {
				note(c.Where)
				if c.ResetOn != nil {
					note(c.ResetOn.Where)
				}
			})
		}
	}
	return t
}

// Add reads one file. An event with no time takes that of the one before it.
func (t *Tape) Add(ctx context.Context, name string, items iter.Seq[intake.Item]) error {
	var lastMs int64
	for item := range items {
		ev := &item.Event
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case item.Fatal:
			return fmt.Errorf("%s: line %d: %s", name, item.Line, item.Err.Detail)
		case item.Err != nil:
			t.bad++
			if t.bad <= shownProblems {
				t.firstProblems = append(t.firstProblems, fmt.Errorf("%s: line %d: %s", name, item.Line, item.Err.Detail))
			}
		case ev.Attr == recorder.NoteAttr:
			if err := t.note(recorder.ReadNote(ev)); err != nil {
				return fmt.Errorf("%s: line %d: %w", name, item.Line, err)
			}
		case len(t.entries) == maxTapeEvents || len(t.players.values) > maxPlayers || len(t.shapes.values) > maxShapes:
			return fmt.Errorf("%s: line %d: the limits are %d events, %d players, "+
				"and %d different profiles and sets of tags; record a smaller sample",
				name, item.Line, maxTapeEvents, maxPlayers, maxShapes)
		default:
			if ev.TimeMs == 0 {
				t.untimed++
			}
			lastMs = cmp.Or(ev.TimeMs, lastMs)
			t.append(*ev, lastMs)
		}
	}
	return nil
}

func (t *Tape) note(note recorder.Note) error {
	if note.Format > recorder.Format {
		return fmt.Errorf("this recording has format %d, and needs a newer questd", note.Format)
	}
	if t.sample != 0 && note.Sample != 0 && note.Sample != t.sample {
		return fmt.Errorf("this was recorded with a sample of %v, and what came before with %v", note.Sample, t.sample)
	}
	if note.Gap {
		t.gaps++
	}
	t.sample, t.dropped = cmp.Or(note.Sample, t.sample), t.dropped+note.Dropped
	return nil
}

func (t *Tape) append(ev event.Event, timeMs int64) {
	e := entry{timeMs: timeMs, delta: ev.Delta, value: ev.Value}
	e.player = t.players.place([]byte(ev.Player), func() string { return strings.Clone(ev.Player) })
	if ev.ID != "" {
		e.id = xxhash.Sum64String(ev.ID) | 1
	}
	if ev.Attr == recorder.ProfileAttr {
		t.profiled[e.player] = true
	} else {
		ev.Tags = slices.DeleteFunc(ev.Tags, func(tag event.Tag) bool { return !t.tested[tag.Name] })
	}
	ev.ID, ev.Player, ev.Delta, ev.Value, ev.TimeMs = "", "", 0, 0, 0
	t.key = intake.AppendJSON(t.key[:0], &ev)
	e.shape = t.shapes.place(t.key, ev.Clone)
	t.entries = append(t.entries, e)
}

// Problems describes the lines that could not be read, or is nil.
func (t *Tape) Problems() error {
	if more := t.bad - len(t.firstProblems); more > 0 {
		return errors.Join(errors.Join(t.firstProblems...), fmt.Errorf("and %d more", more))
	}
	return errors.Join(t.firstProblems...)
}

// Inputs ends the reading. A start in the behaviour moves all events by whole days, so that they begin on it.
// A profile in it is drawn for each player who has none on the tape.
func (t *Tape) Inputs(b *Behaviour, now time.Time) (*Inputs, error) {
	if len(t.entries) == 0 {
		return nil, errors.New("there are no events to simulate")
	}
	in := &Inputs{players: len(t.players.values), Sample: cmp.Or(t.sample, 1), notes: t.notes()}
	firstMs := int64(math.MaxInt64)
	for i := range t.entries {
		firstMs = min(firstMs, cmp.Or(t.entries[i].timeMs, firstMs))
	}
	if firstMs == math.MaxInt64 {
		firstMs = now.UnixMilli()
	}
	var shiftMs int64
	if b.Start != (Date{}) {
		shiftMs = b.Start.ms - firstMs/dayMs*dayMs
	}
	for i := range t.entries {
		t.entries[i].timeMs = cmp.Or(t.entries[i].timeMs, firstMs) + shiftMs
	}
	slices.SortStableFunc(t.entries, func(a, b entry) int { return cmp.Compare(a.timeMs, b.timeMs) })
	in.startMs, in.endMs = t.entries[0].timeMs, t.entries[len(t.entries)-1].timeMs
	if in.endMs-in.startMs > maxDays*dayMs {
		return nil, fmt.Errorf("the events run from %s to %s, and the limit is %d days",
			Date{in.startMs}, Date{in.endMs}, maxDays)
	}
	t.players.places, t.shapes.places = nil, nil
	in.steps = func(yield func(*step) bool) { t.replay(b, yield) }
	return in, nil
}

func (t *Tape) replay(b *Behaviour, yield func(*step) bool) {
	profiles, met := drawerOf(b.Profile), make([]bool, len(t.players.values))
	var s step
	for i := range t.entries {
		e := &t.entries[i]
		name := t.players.values[e.player]
		if !met[e.player] && len(profiles.names) > 0 && !t.profiled[e.player] {
			met[e.player] = true
			profile := profiles.pick(rand.New(rand.NewPCG(b.Seed, xxhash.Sum64String(name))))
			s = step{
				Event: event.Event{Player: name, Attr: recorder.ProfileAttr, Tags: profile, TimeMs: e.timeMs}, player: e.player,
			}
			if !yield(&s) {
				return
			}
		}
		s = step{Event: t.shapes.values[e.shape], player: e.player, id: e.id}
		s.Player, s.Delta, s.Value, s.TimeMs = name, e.delta, e.value, e.timeMs
		if !yield(&s) {
			return
		}
	}
}

func (t *Tape) notes() []string {
	notes := []string{"Recorded players start with no progress, so quests that pay once pay them all again."}
	if t.gaps > 0 {
		notes = append(notes, fmt.Sprintf("Times that the recording lost a node, and so has a gap: %d.", t.gaps))
	}
	if t.untimed > 0 {
		notes = append(notes, fmt.Sprintf("Events without a time, which take that of the one before: %d.", t.untimed))
	}
	if t.bad > 0 {
		notes = append(notes, fmt.Sprintf("Lines that could not be read, and are left out: %d.", t.bad))
	}
	if t.dropped > 0 {
		notes = append(notes, fmt.Sprintf("Events that the recording dropped because its reader was slow: %d.", t.dropped))
	}
	return notes
}
