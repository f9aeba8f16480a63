package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/fault"
)

// deliver shows one event to the quests that watch its attribute, in file order.
// The quests in `unlocked` were locked when it happened.
func (m *Machine) deliver(attr *def.Attr, ev *event.Event, unlocked []*def.Quest) {
	// All are opened and caught up first: deadlines come before the input, and so see the old value.
	first := len(m.touched)
	for _, d := range attr.Watchers {
		if m.concerns(d, attr, ev) {
			q := m.open(d)
			q.catchUp()
			q.unlock()
			q.wasLocked = q.locked || slices.Contains(unlocked, d)
			m.touched = append(m.touched, q)
		} else if m.witness != nil {
			m.witness.passedBy(m, d, attr, ev)
		}
	}
	if attr.Remember && !m.following {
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

// drain starts the quests that were unlocked and handles the events that were emitted, until there are none.
func (m *Machine) drain() {
	for m.refusal == nil {
		switch {
		case len(m.unlocks) > 0:
			unlocks := m.unlocks
			m.unlocks = nil
			slices.SortFunc(unlocks, func(a, b *def.Quest) int { return a.Index - b.Index })
			for _, d := range slices.Compact(unlocks) {
				m.startIfUnlocked(m.open(d))
			}
		case m.delivered == len(m.queue):
			return
		case m.emits >= maxEmits:
			m.refusal = fault.New(fault.LimitExceeded, "one input led to more than %d emitted events", maxEmits)
		default:
			m.delivered++
			m.emits++
			m.follow(m.queue[m.delivered-1])
		}
	}
}

// follow delivers an emitted event.
func (m *Machine) follow(e emitted) {
	ev := &event.Event{Delta: e.delta, HasDelta: true, TimeMs: e.timeMs}
	if m.wallMs-ev.TimeMs > lateMs {
		ev.TimeMs = m.calendarMs() // its own period may have closed, and it must count somewhere
	}
	closing := m.closing
	m.closing, m.following = e.closing, true
	if m.witness != nil {
		m.witness.emitted = e.attr
		defer func() { m.witness.emitted = nil }()
	}
	m.deliver(e.attr, ev, e.unlocked)
	m.closing, m.following = closing, false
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
