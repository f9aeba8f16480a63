package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/fault"
)

// deliver shows one event to the quests that watch its attribute, in file order.
func (m *Machine) deliver(attr *def.Attr, ev *event.Event) {
	// All are opened and caught up first: deadlines come before the input, and so see the old value.
	first := len(m.touched)
	for _, d := range attr.Watchers {
		if m.concerns(d, attr, ev) {
			q := m.open(d)
			q.catchUp()
			q.unlock()
			q.wasLocked = q.locked
			m.touched = append(m.touched, q)
		} else if m.witness != nil {
			m.witness.passedBy(m, d, attr, ev)
		}
	}
	if attr.Remember {
		m.remember(attr, ev)
	}
	for _, q := range m.touched[first:] {
		q.receive(attr, ev)
	}
}

// concerns is the index's filter again, so that a quest whose record was not read is not asked for.
func (m *Machine) concerns(d *def.Quest, attr *def.Attr, ev *event.Event) bool {
	a := d.Audience
	if a != nil && !a.Profile.MatchProfile(m.player.Profile) {
		return false
	}
	return m.facts.Unfiltered || d.Heeds(attr, ev) && (a == nil || a.Admits(m.player.ID, m.facts.Lists))
}

func (m *Machine) remember(attr *def.Attr, ev *event.Event) {
	v := m.remembered(attr)
	before := *v
	switch {
	case !ev.HasValue:
		v.N = add(v.N, ev.Change())
	case ev.TimeMs >= v.AtMs:
		v.N = ev.Value
	}
	if v.AtMs = max(v.AtMs, ev.TimeMs); *v != before {
		v.Dirty, m.changed = true, true
	}
}

// drain starts the quests that were unlocked and handles the events that were emitted, until there are none.
func (m *Machine) drain() {
	for next := 0; m.refusal == nil; {
		switch {
		case len(m.unlocks) > 0:
			unlocks := m.unlocks
			m.unlocks = nil
			slices.SortFunc(unlocks, func(a, b *def.Quest) int { return a.Index - b.Index })
			for _, d := range slices.Compact(unlocks) {
				m.startIfUnlocked(m.open(d))
			}
		case next == len(m.queue):
			m.queue = m.queue[:0]
			if m.witness != nil {
				m.witness.emitted = nil
			}
			return
		case m.emits >= maxEmits:
			m.refusal = fault.New(fault.LimitExceeded, "one input led to more than %d emitted events", maxEmits)
		default:
			emitted := m.queue[next]
			next, m.emits = next+1, m.emits+1
			if m.witness != nil {
				m.witness.emitted = emitted.attr
			}
			m.deliver(emitted.attr, &event.Event{Delta: emitted.delta, HasDelta: true, TimeMs: m.calendarMs()})
		}
	}
}

func (m *Machine) startIfUnlocked(q *quest) {
	if q.rec.Unlocked || q.paused {
		return
	}
	if q.unlock(); !q.locked {
		q.judge()
		m.touched = append(m.touched, q)
	}
}
