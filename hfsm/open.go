package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// open pairs a quest's definition with the player's record of it, until the end of this input.
func (m *Machine) open(d *def.Quest) *quest {
	if q := m.byIndex[d.Index]; q != nil {
		return q
	}
	if len(m.opened) == len(m.spare) {
		m.spare = append(m.spare, new(quest))
	}
	q := m.spare[len(m.opened)]
	m.byIndex[d.Index], m.opened = q, append(m.opened, q)
	rec := m.record(d)
	*q = quest{m: m, def: d, rec: rec, loops: q.loops[:0], repaired: q.repaired[:0]}
	if len(m.facts.Modes) > 0 || rec.Shadow != 0 {
		q.enterMode(m.facts.Modes[d.ID])
	}
	q.align()
	return q
}

// align fits the record to the quest's present list of tasks, and works out whether the player is eligible.
func (q *quest) align() {
	d, rec := q.def, q.rec
	entry := models[d.Model.Index]
	q.model, q.scorer, q.playedMs = entry.model, entry.scorer, always
	rec.Align(d.Tasks)
	for i := range rec.Tasks {
		// Clear what an earlier input left in a task that is not stored. In a pool, such a task starts undealt.
		if t := &rec.Tasks[i]; !t.Persistent {
			*t = record.Task{ID: t.ID, Undealt: d.Pick > 0, Counters: t.Counters[:0]}
		}
	}
	q.checkEligible()
}

// openBegun opens the quests that have begun, and returns those that are not paused, in catalog order.
func (m *Machine) openBegun() []*quest {
	var quests []*quest
	for field, rec := range m.player.Quests() {
		if d := m.catalog.QuestOfField(field); d != nil && rec.Begun() {
			if q := m.open(d); !q.paused {
				quests = append(quests, q)
			}
		}
	}
	slices.SortFunc(quests, byCatalogOrder)
	return quests
}

// openStored opens, in catalog order, every quest of which the player has a record.
func (m *Machine) openStored() []*quest {
	var quests []*quest
	for field, rec := range m.player.Quests() {
		if d := m.catalog.QuestOfField(field); d != nil && (rec.Stored || rec.Dirty) {
			quests = append(quests, m.open(d))
		}
	}
	slices.SortFunc(quests, byCatalogOrder)
	return quests
}

func (m *Machine) closeQuests() {
	for _, q := range m.opened {
		m.byIndex[q.def.Index] = nil
		q.noteIdle()
		if q.newToShadow {
			q.countShadowPlayer()
		}
		if !q.rec.Stored && !q.rec.Dirty {
			*q.rec = record.Quest{Tasks: q.rec.Tasks[:0]}
		}
	}
	m.opened, m.affected = m.opened[:0], m.affected[:0]
}

// record returns the player's record of a quest. If the caller has not loaded it, it asks for all records and
// returns a blank one. The results will be discarded, but going on finds everything else that is missing.
func (m *Machine) record(d *def.Quest) *record.Quest {
	if rec := m.player.Quest(d.Field); rec != nil {
		return rec
	}
	m.need.Whole = true
	return new(record.Quest)
}

// remembered returns an attribute's stored value, or a blank one in the same way as record.
func (m *Machine) remembered(attr *def.Attr) *record.Value {
	if v := m.player.Value(attr.Field); v != nil {
		return v
	}
	m.need.Whole = true
	return new(record.Value)
}

func byCatalogOrder(a, b *quest) int { return cmp.Compare(a.def.Index, b.def.Index) }
