package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/record"
)

// retire settles, under the catalog that the player last ran with, the claimable tasks that the
// live one has removed or restarted. It also reopens a window that the live one has extended.
func (m *Machine) retire(nowMs int64) {
	var fields []string
	for field, rec := range m.player.Quests() {
		if rec.Phase != record.Open || m.orphaned(field, rec) {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		return
	}
	old := m.facts.Old
	if old == nil || old.Version != m.player.Catalog {
		m.need.Old = true
		return
	}
	clockMs := m.nowMs
	m.nowMs = nowMs
	slices.Sort(fields)
	for _, field := range fields {
		was, is := old.QuestOfField(field), m.catalog.QuestOfField(field)
		if was == nil {
			continue
		}
		q := new(quest)
		m.wrap(q, was, m.player.Quest(field))
		if q.retired = true; !q.paused {
			q.payOff(is)
		}
		if is != nil {
			until, claims := q.ends()
			m.open(is).reopen(until, claims)
		}
	}
	m.nowMs = clockMs
}

// orphaned reports whether the record holds a claimable task that the live catalog lacks.
func (m *Machine) orphaned(field string, rec *record.Quest) bool {
	live := m.catalog.QuestOfField(field)
	return slices.ContainsFunc(rec.Tasks, func(t record.Task) bool {
		return (t.State == record.Claimable || t.Held) && (live == nil || live.Task(t.ID) == nil)
	})
}

// payOff settles the tasks that `live` lacks by the quest's `unclaimed`.
func (q *quest) payOff(live *def.Quest) {
	for t := range q.tasks {
		if t.rec.State != record.Claimable && !t.rec.Held || live != nil && live.Task(t.def.ID) != nil {
			continue
		}
		t.rec.Held = false
		for t.step() || !q.def.Drop && t.claimFor("unclaimed") { // a carry may have earned several runs
		}
		if t.asked = true; t.rec.State == record.Claimable {
			if !q.def.Drop && t.unsure(def.Claim) {
				q.m.refuseStale(q)
			}
			t.move(record.Expired, "unclaimed")
		}
		t.rec.Held = false
	}
	if live == nil && q.rec.Dirty {
		q.finish()
	}
}

// reopen undoes the end of a window that now ends later than it did.
func (q *quest) reopen(oldUntilMs, oldClaimsMs int64) {
	until, claims := q.ends()
	switch clockMs := q.m.player.ClockMs; {
	case q.rec.Phase != record.Open && until > max(oldUntilMs, clockMs):
		q.rec.Phase = record.Open
		for t := range q.tasks {
			if t.rec.Cut {
				t.move(t.rec.CutFrom, "window")
				t.rec.SinceMs = 0 // its clocks start again in the present
			}
		}
	case q.rec.Phase == record.Over && claims > max(oldClaimsMs, clockMs):
		q.rec.Phase = record.ClaimsOnly
	default:
		return
	}
	q.change()
}

// adopt gives the quests that have begun what the live catalog added to them (a reset, a clock),
// and finishes those that only a removed task was holding back.
func (m *Machine) adopt() {
	for _, q := range m.begun() {
		if !q.inside || q.stalled {
			continue
		}
		q.enterPeriod()
		q.model.prepare(q)
		for t := range q.tasks {
			if t.rec.Kept {
				t.startClock()
			}
		}
		q.finish()
	}
}
