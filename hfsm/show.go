package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// This file decides which quests and tasks a player sees. What `show` hides still counts.

func (q *quest) visible() bool {
	switch {
	case q.paused || q.shadow:
		return false
	case q.previewed():
		return true
	case q.def.Recurs() && q.rec.Phase == record.Over:
		return false
	default:
		return (q.eligible || q.rec.Has(record.Claimable)) && (q.m.facts.ShowAll || q.shown())
	}
}

// shown reports whether the quest has come as far as its `show` asks.
func (q *quest) shown() bool {
	switch q.def.Show {
	case def.ShowAlways:
		return true
	case def.ShowUnlocked:
		return !q.locked
	default:
		for t := range q.tasks {
			if t.hasComeTo(q.def.Show) {
				return true
			}
		}
		return q.rec.Done
	}
}

// noteShown records that the player may know of the quest from now on.
func (q *quest) noteShown() {
	if len(q.def.Values) > 0 && q.running() {
		q.noteStartedByValue()
	}
	if q.def.Show != def.ShowAlways && !q.rec.Revealed && q.eligible && !q.shadow && q.shown() {
		q.rec.Revealed = true
		q.markDirty()
	}
}

func (t task) shown() bool {
	return t.def.Show == def.ShowAlways || t.q.m.facts.ShowAll || t.hasComeTo(t.def.Show)
}

func (t task) hasComeTo(stage def.Show) bool {
	switch {
	case wasClaimable(t.rec):
		return true
	case stage == def.ShowUnlocked:
		return t.wasUnlocked()
	case stage == def.ShowStarted:
		return t.rec.Started || t.wasUnlocked() && t.hasProgress(t.goal())
	default:
		return false
	}
}

// wasUnlocked also knows a task that had no progress, and so was not stored, when its window ended.
func (t task) wasUnlocked() bool {
	q := t.q
	if stateBeforeEnd(t.rec) != record.Locked {
		return true
	}
	until, _ := q.ends()
	return !t.rec.Persistent && q.rec.Phase != record.Open && !q.locked && q.model.unlocks(t) && t.opensAt() < until
}

// hasProgress leaves out the parts that the player has done nothing for, such as `after` and `not`.
func (t task) hasProgress(c *def.Cond) bool {
	switch c.Kind.Drive {
	case def.ByAllParts, def.ByAnyPart:
		return slices.ContainsFunc(c.Parts, t.hasProgress)
	case def.ByEvents:
		return t.rec.Count(c.Key) > 0 || t.q.def.Model.Shared && t.q.scorer.progress(t).N > 0
	case def.ByValue:
		return c.AtLeast > 0 && t.progress(c).N > 0
	case def.ByQuests, def.ByTasks:
		return t.progress(c).N > 0
	default:
		return false
	}
}

// noteStarted keeps a task shown whose count is set back later, by a loss, a refund or a retry.
func (t task) noteStarted(count int64) {
	if count > 0 && t.showsOnceStarted() {
		t.rec.Started = true
	}
}

// noteStartedByValue does the same for the tasks whose progress is a value, which may fall again.
func (q *quest) noteStartedByValue() {
	for t := range q.tasks {
		if t.showsOnceStarted() && !t.rec.Started && t.hasComeTo(def.ShowStarted) {
			t.rec.Started = true
			t.persist()
		}
	}
}

func (t task) showsOnceStarted() bool {
	return t.def.Show == def.ShowStarted || t.q.def.Show == def.ShowStarted
}

// previewed reports whether the quest is shown ahead of its window.
func (q *quest) previewed() bool {
	w := q.def.Window
	if w == nil || w.Preview.IsZero() || q.def.Show != def.ShowAlways || !q.admitted() {
		return false
	}
	if q.started() && q.rec.Phase != record.Over || q.rec.Has(record.Claimable) {
		return false
	}
	startMs := q.opensNextAt()
	return startMs != def.Never && w.PreviewFrom(&q.calendar, startMs) <= q.m.calendarMs()
}

// opensNextAt is when a window with a `from` next opens, or def.Never.
func (q *quest) opensNextAt() int64 {
	if q.def.Recurs() {
		if s := q.schedule(); s.Takes(q.nextRound()) {
			return s.Start(q.nextRound())
		}
	} else if at := q.calendar.At(q.def.Window.From, always); at > q.m.calendarMs() {
		return at
	}
	return def.Never
}

// upcoming is the quest as it will be when its window opens, for a preview. Nothing of it is stored.
func (q *quest) upcoming() *quest {
	next := &quest{m: q.m, def: q.def, rec: q.rec.Clone(), calendar: q.calendar, locked: true}
	postponed := q.rec.Begun() && q.rec.Phase == record.Open
	if !postponed {
		next.clear()
		next.rec.Phase = record.Open
		if q.def.Recurs() {
			next.setRound(q.nextRound())
		}
		if q.def.Reset != def.NoReset {
			next.rec.Period = q.periodAt(q.opensNextAt())
		}
	}
	next.align()
	if !postponed {
		next.model.prepare(next)
	}
	return next
}
