package recorder

import (
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/event"
)

// A recording is JSON Lines of events. Two attributes stand for other things, so that any reader of events can read it.
const (
	// ProfileAttr's tags are the player's whole profile from then on.
	ProfileAttr = "@profile"
	// NoteAttr's tags are a Note.
	NoteAttr = "@recording"
)

// Format is the version of the lines that are written.
const Format = 1

// Note is what a recording says about itself.
type Note struct {
	Format  int64   // as read
	Sample  float64 // the share of players; 0 if the note does not say
	Dropped int64   // since the last note
	Gap     bool    // a node was lost here, and what it received until it was back is missing
	End     bool    // the recording ran as long as was asked
}

// ReadNote reads an event of NoteAttr.
func ReadNote(ev *event.Event) (note Note) {
	note.Format, note.Gap = ev.Tags.Get("format").Int, ev.Tags.Get("gap") == event.BoolOf(true)
	sample := ev.Tags.Get("sample")
	if share := sample.Float + float64(sample.Int); share > 0 && share <= 1 {
		note.Sample = share
	}
	note.Dropped, note.End = max(ev.Tags.Get("dropped").Int, 0), ev.Tags.Get("end") == event.BoolOf(true)
	return note
}

// Append writes the note as a line.
func (n Note) Append(text []byte) []byte {
	return append(intake.AppendJSON(text, &event.Event{Player: "-", Attr: NoteAttr, Tags: event.Tags{
		{Name: "format", Value: event.IntOf(Format)}, {Name: "sample", Value: event.FloatOf(n.Sample)},
		{Name: "dropped", Value: event.IntOf(n.Dropped)}, {Name: "gap", Value: event.BoolOf(n.Gap)},
		{Name: "end", Value: event.BoolOf(n.End)},
	}}), '\n')
}
