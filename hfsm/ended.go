package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// A period still takes late events for lateMs after its end. If its window has ended, it is still in the quest's
// record. If the quest has gone on to another period, the old one is archived in record.Ended until then.

// ended returns the quest's archived periods, or blank ones in the same way as record.
func (m *Machine) ended(d *def.Quest) *record.Ended {
	if ended := m.player.Ended(d.Field); ended != nil {
		return ended
	}
	m.need.Whole = true
	return new(record.Ended)
}

// archivePeriod stores a copy of the period that the quest is about to leave, if a late event or a team's sum can
// still change it.
func (q *quest) archivePeriod(endMs int64) {
	if q.shadow {
		return
	}
	rec := q.rec
	if q.def.Reset != def.NoReset {
		lastDay := q.calendar.DayOf(max(endMs, q.m.publishMs) - 1)
		rec.Played = max(rec.Played, rec.Period, lastDay)
	}
	q.markDirty()
	if q.m.wallMs >= endMs+lateMs && !q.def.Model.Shared {
		return
	}
	period := rec.Clone()
	period.Phase, period.EndMs = record.Over, endMs
	if past := q.openEnded(period); past.neededUntil() > q.m.wallMs {
		past.addEnded()
	}
}

// addEnded stores q.rec as the latest of the quest's archived periods.
func (q *quest) addEnded() {
	var periods []*record.Quest
	if q.def.Model.Shared {
		periods = q.m.ended(q.def).Periods // they may still wait for their sums
	}
	q.rec.Stored = true
	q.m.player.ReplaceEnded(q.def.Field, append(periods, q.rec)...)
	q.scheduleSweep()
}

// scheduleSweep makes the timer come back when this archived period needs attention, or can be deleted.
func (q *quest) scheduleSweep() {
	p := q.m.player
	p.SweepMs = min(fromRecordMs(p.SweepMs), q.nextPollMs(), q.neededUntil())
	q.m.changed = true
}

// neededUntil is when an ended period can be dropped.
func (q *quest) neededUntil() int64 {
	if q.nextPollMs() != def.Never {
		return def.Never
	}
	return q.rec.EndMs + lateMs
}

// openEnded opens one of the quest's ended periods.
func (q *quest) openEnded(rec *record.Quest) *quest {
	rec.Ever, rec.EverCompleted, rec.Revealed = q.rec.Ever, q.rec.EverCompleted, q.rec.Revealed
	rec.Unlocked, rec.UnlockedMs = q.rec.Unlocked, q.rec.UnlockedMs
	past := &quest{m: q.m, def: q.def, rec: rec, current: q, paused: q.paused || q.shadow}
	past.align()
	return past
}

// latestEnded opens the period that ended last. It is nil if there is none, or it has been dropped.
func (q *quest) latestEnded() *quest {
	if q.rec.Phase != record.Open {
		return q
	}
	if rec := q.untouchedPeriod(); rec != nil {
		return q.openEnded(rec)
	}
	periods := q.m.ended(q.def).Periods
	if len(periods) == 0 {
		return nil
	}
	return q.openEnded(periods[len(periods)-1])
}

// untouchedPeriod makes a record for the period that ended last, if nothing happened in it. Otherwise it is nil.
func (q *quest) untouchedPeriod() *record.Quest {
	rec := q.rec
	if q.def.Reset != def.NoReset && q.calendar.Start(rec.Period) > q.startsAt() {
		previous := q.calendar.Period(q.def.Reset, rec.Period-1)
		if previous <= rec.Played {
			return nil
		}
		return &record.Quest{
			Period: previous, Opened: rec.Opened, Round: rec.Round, RoundDay: rec.RoundDay, Restarts: rec.Restarts,
			Phase: record.Over, EndMs: q.calendar.Start(rec.Period),
		}
	}
	if q.def.Recurs() {
		return q.untouchedRound()
	}
	return nil
}

// saveEnded marks the changes to an archived period for storing. It does nothing for the present period.
func (q *quest) saveEnded() {
	live, rec := q.current, q.rec
	if live == nil || !rec.Dirty {
		return
	}
	for _, which := range []milestone{everCompleted, everDone} {
		if which(rec).Reached && !which(live.rec).Reached {
			*which(live.rec) = *which(rec)
			live.markDirty()
		}
	}
	q.updateHeld()
	if rec.Stored {
		q.m.ended(q.def).Dirty = true
		q.scheduleSweep()
		return
	}
	if rec.Round == live.rec.Round {
		live.rec.Played = live.rec.Period - 1
	} else {
		live.rec.PlayedRound = rec.Round
	}
	live.markDirty()
	q.addEnded()
}

// sweepEnded continues what is unfinished in archived periods, and deletes those that are no longer needed.
func (m *Machine) sweepEnded() {
	p := m.player
	p.SweepMs, p.Dirty = 0, true
	for _, field := range p.EndedFields() {
		d := m.catalog.QuestOfField(field)
		if d != nil {
			m.open(d).finishEnded()
		}
		ended := p.Ended(field)
		ended.Periods = slices.DeleteFunc(ended.Periods, func(rec *record.Quest) bool {
			nextMs := rec.EndMs + lateMs
			closed := nextMs <= m.wallMs
			if d != nil {
				past := m.open(d).openEnded(rec)
				closed, nextMs = past.neededUntil() <= m.wallMs, min(past.nextPollMs(), past.neededUntil())
			}
			if closed {
				ended.Dirty = true
			} else {
				p.SweepMs = min(fromRecordMs(p.SweepMs), nextMs)
			}
			return closed
		})
	}
}

// finishEnded resumes deferred runs, and checks teams' sums, in the quest's archived periods.
func (q *quest) finishEnded() {
	for _, rec := range q.m.ended(q.def).Periods {
		past := q.openEnded(rec)
		if past.hasDeferred() && !past.paused {
			past.replayEnd(record.Open, reading{}, func() {
				past.resumeDeferred()
				past.fireRules(nil)
			})
		}
		past.recount()
	}
}
