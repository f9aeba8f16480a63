package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// upgrade fills in what records of format 1 do not say. Where it cannot know, it assumes what pays nothing twice.
func (m *Machine) upgrade() {
	for _, rec := range m.player.Quests() {
		if !rec.Stored {
			continue
		}
		rec.Dirty = true
		rec.Played = max(rec.Period-1, 0)
		if rec.Begun() {
			rec.StartedSec = record.StartUncounted
		}
		for i := range rec.Tasks {
			upgradeTask(rec, &rec.Tasks[i], m.player.ClockMs)
		}
	}
	for _, q := range m.openStored() {
		q.rec.Completed = q.rec.Done || q.hasEnough(wasClaimable)
		q.rec.EverCompleted.Reached = q.rec.Ever.Reached || q.rec.Completed
		for t := range q.tasks {
			t.upgradeCounters()
			if next := t.def.Index + 1; t.rec.ClaimedLate && next < len(q.def.Tasks) {
				t.markOpenedLate(q.task(next))
			}
		}
	}
}

func upgradeTask(rec *record.Quest, t *record.Task, clockMs int64) {
	if !t.Persistent {
		return
	}
	paid, run := rec.PaidFor(t.ID), t.Loops+1
	dropped := paid.Fired(run, def.Complete) && !paid.Fired(run, def.Claim)
	if t.State == record.Expired && !t.Interrupted && rec.Phase == record.Over && dropped {
		t.Interrupted, t.InterruptedIn = true, record.Claimable
	}
	if t.State >= record.Done && !t.Interrupted && t.SinceMs == 0 {
		t.SinceMs = clockMs // the true time is unknown, but no later than this
	}
	t.ClaimedLate = t.WasDone && rec.Phase != record.Open
}

// markOpenedLate assumes that the task after one that may have been claimed late was opened late, unless it
// already has progress.
func (t task) markOpenedLate(next task) {
	if _, ordered := t.q.model.(chain); ordered && !next.rec.Persistent {
		next.rec.OpenedLate = true
		next.persist()
	}
}

// upgradeCounters dates each counter's latest event by the start of its day.
func (t task) upgradeCounters() {
	calendar := &t.q.calendar
	for _, rule := range t.def.Rules {
		for _, c := range rule.Counting() {
			n := t.rec.Counter(c.Key)
			if n.Day == 0 {
				continue
			}
			n.AtMs = min(calendar.Start(n.Day), t.q.m.player.ClockMs)
			if c.Kind.ByDay {
				n.Yesterday, n.EndsMs = 0, t.streakEndsAt(c, n.Day)
			} else {
				n.Days = 0
			}
			t.rec.SetCounter(n)
		}
	}
}
