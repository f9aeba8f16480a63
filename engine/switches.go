package engine

import (
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// A switch is off, on, or in shadow mode, where the slow way is taken and compared with the fast one.

// modes are the switches as they stood at the start of a batch.
type modes struct {
	names, compression, marker, values, prefilter, cas, cache switches.Mode
}

func readModes(b *switches.Board) modes {
	return modes{
		names:       b.ShortNames.Mode(),
		compression: b.Compression.Mode(),
		marker:      b.EmptyMarker.Mode(),
		values:      b.ValueCache.Mode(),
		prefilter:   b.Prefilter.Mode(),
		cas:         b.CompareAndSet.Mode(),
		cache:       b.RecordCache.Mode(),
	}
}

// casTries is how often a player may lose a compare-and-set before taking the lock, which others must respect.
const casTries = 2

// fence is what the job's commit will rely on.
func (j *job) fence() store.Fence {
	if j.batch.modes.cas == switches.On && !j.lock.Held && j.State.tries < casTries {
		return store.Unchanged
	}
	return store.LockedUnchanged
}

// compareCAS counts the commits that a compare-and-set would have lost.
func (j *job) compareCAS() {
	if j.batch.modes.cas == switches.Shadow && j.lock.Err == nil {
		j.batch.engine.opts.Switches.CompareAndSet.Compared(!j.lock.Held || j.lock.Rev != j.read.Rev)
	}
}

// applyEmptyMarker decides whether a read that found no revision stands for all of the player's fields.
func (r *rules) applyEmptyMarker(j *job) {
	switch {
	case r.modes.marker == switches.On:
	case !j.read.All:
		r.player.Whole = false
		j.plan.foundEmpty = j.read.Rev == 0
	case j.plan.foundEmpty && r.modes.marker == switches.Shadow:
		j.plan.foundEmpty = false
		r.engine.opts.Switches.EmptyMarker.Compared(len(j.read.Fields) > 0)
	}
}

// encode puts the player's changes into the write, in the style that the switches ask for.
func (r *rules) encode(j *job) {
	style := record.Style{LongNames: r.modes.names != switches.On, Uncompressed: r.modes.compression != switches.On}
	j.write.Fields, j.buf = r.player.Changes(j.write.Fields, j.buf[:0], style)
	compare := func(s *switches.Switch, other record.Style) {
		fields, _ := r.player.Changes(nil, nil, other)
		s.Compared(!record.Same(j.write.Fields, fields))
	}
	board := r.engine.opts.Switches
	if r.modes.names == switches.Shadow {
		compare(board.ShortNames, record.Style{Uncompressed: style.Uncompressed})
	}
	if r.modes.compression == switches.Shadow {
		compare(board.Compression, record.Style{LongNames: style.LongNames})
	}
}

// comparePrefilter counts the events that the prefilter would have dropped, and whether they moved a counter.
func comparePrefilter(board *switches.Board, in *input) {
	if in.wouldFilter && in.answer.Err == nil {
		board.Prefilter.Compared(in.counted)
	}
}
