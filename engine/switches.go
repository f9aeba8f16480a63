package engine

import (
	"bytes"
	"slices"

	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// modes are the switches as they stood at the start of a batch.
type modes struct {
	names, compression, marker, values, prefilter, cas, cache switches.Mode
}

func (e *Engine) readModes() modes {
	b := e.opts.Switches
	return modes{
		b.ShortNames.Mode(), b.Compression.Mode(), b.EmptyMarker.Mode(), b.ValueCache.Mode(),
		b.Prefilter.Mode(), b.CompareAndSet.Mode(), b.RecordCache.Mode(),
	}
}

// casTries is how often a player may lose a compare-and-set before taking the lock, which others must respect.
const casTries = 2

// fence is what the job's commit will rely on.
func (w *worker) fence(j *job) store.Fence {
	if w.modes.cas == switches.On && !j.locked && j.State.tries < casTries {
		return store.Unchanged
	}
	return store.LockedUnchanged
}

// shadowCAS counts the commits that a compare-and-set would have lost.
func (w *worker) shadowCAS(j *job) {
	if w.modes.cas == switches.Shadow && j.lock.Err == nil {
		w.opts.Switches.CompareAndSet.Compared(!j.lock.Held || j.lock.Rev != j.read.Rev)
	}
}

// encode writes the player's changes in the style that the switches ask for.
func (w *worker) encode(j *job) {
	style := record.Style{LongNames: w.modes.names != switches.On, Uncompressed: w.modes.compression != switches.On}
	j.write.Fields, j.buf = w.player.Changes(j.write.Fields, j.buf[:0], style)
	shadow := func(s *switches.Switch, other record.Style) {
		fields, _ := w.player.Changes(nil, nil, other)
		s.Compared(!record.Same(j.write.Fields, fields))
	}
	if w.modes.names == switches.Shadow {
		shadow(w.opts.Switches.ShortNames, record.Style{Uncompressed: style.Uncompressed})
	}
	if w.modes.compression == switches.Shadow {
		shadow(w.opts.Switches.Compression, record.Style{LongNames: style.LongNames})
	}
}

// applyMarker decides whether a read that found no revision stands for all of the player's fields.
func (w *worker) applyMarker(j *job) {
	switch {
	case w.modes.marker == switches.On:
	case !j.read.All:
		w.player.Whole, j.foundEmpty = false, j.read.Rev == 0
	case j.foundEmpty && w.modes.marker == switches.Shadow:
		j.foundEmpty = false
		w.opts.Switches.EmptyMarker.Compared(len(j.read.Fields) > 0)
	}
}

// shadowPrefilter counts the events that the prefilter would have dropped, and whether they counted.
func (w *worker) shadowPrefilter(in *input) {
	if in.filterable && in.answer.Err == nil {
		w.opts.Switches.Prefilter.Compared(in.counted)
	}
}

// fromCache fills the job's read from the lane's cache, if that is on and knows enough.
func (w *worker) fromCache(j *job) {
	j.cached = w.modes.cache == switches.On && !j.read.All && j.State.tries == 0 && w.cache.fill(&j.read)
}

// distrust sends a job that ran from the cache back to the store, and reports whether it did.
func (j *job) distrust() bool {
	was := j.cached
	if was {
		j.cached, j.loaded = false, false
	}
	return was
}

// toCache follows a commit. In shadow mode it first counts whether the cache would have misled:
// a stale entry is harmless, but one at the right revision must match what was read.
func (w *worker) toCache(j *job) {
	switch {
	case w.modes.cache == switches.Off:
		w.cache.young, w.cache.old = nil, nil
		return
	case j.read.All || j.write.Erase:
		w.cache.forget(j.Player)
		return
	case j.write.Rev == 0:
		return
	case w.modes.cache == switches.Shadow:
		if mirror := (store.Read{Player: j.Player, Names: j.read.Names}); w.cache.fill(&mirror) && mirror.Rev == j.read.Rev {
			w.opts.Switches.RecordCache.Compared(!slices.EqualFunc(mirror.Fields, j.read.Fields, func(a, b store.Field) bool {
				return a.Name == b.Name && bytes.Equal(a.Value, b.Value)
			}))
		}
	}
	w.cache.learn(&j.read, &j.write)
}
