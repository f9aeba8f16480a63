package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// arrival is what happened when an event changed its attribute's value.
type arrival struct {
	previousMs int64        // the time of the attribute's latest event until then; 0 if none is on record
	unlocked   []*def.Quest // the quests that an emit's change unlocked; it does not count in them
}

// deliver gives one event to the quests that watch its attribute, in catalog order. One that was emitted has changed
// its value already, and comes with its arrival.
func (m *Machine) deliver(attr *def.Attr, ev *event.Event, arrived arrival) {
	// All are opened and caught up first: deadlines come before the input, and so see the old value.
	first := len(m.affected)
	for _, d := range m.questsFor(attr, ev) {
		q := m.open(d)
		q.catchUp()
		q.unlock()
		q.wasLocked = q.locked || slices.Contains(arrived.unlocked, d) || q.unlockedAfter(attr, ev)
		m.affected = append(m.affected, q)
	}
	if !m.inEmitted {
		arrived.previousMs = m.remember(attr, ev)
	}
	for _, q := range m.affected[first:] {
		q.openWindow(attr, ev, arrived.previousMs)
		q.receive(attr, ev)
	}
}

// questsFor lists, in catalog order, the quests that an event may move. The next call overwrites the list. It
// applies the same filters as package index, which chose the records to load, so it names no quest whose record
// was left out.
func (m *Machine) questsFor(attr *def.Attr, ev *event.Event) []*def.Quest {
	quests := m.found[:0]
	if m.facts.Unfiltered {
		quests = append(quests, attr.Watchers...)
	} else {
		for d := range attr.Heeding(ev) {
			if !m.isIdle(d) {
				quests = append(quests, d)
			}
		}
		slices.SortFunc(quests, byIndex)
	}
	m.found = slices.DeleteFunc(slices.Compact(quests), func(d *def.Quest) bool { return !m.inAudience(d) })
	if m.explainer != nil {
		m.explainer.skipped(m, m.found, attr, ev)
	}
	return m.found
}

func (m *Machine) inAudience(d *def.Quest) bool {
	a := d.Audience
	return a == nil || m.admittedByOperator(d) ||
		a.Profile.MatchProfile(m.player.Profile) && (m.facts.Unfiltered || a.Admits(m.player.ID, m.facts.Lists))
}

// runQueued revisits the quests that wait for a change, and delivers the events that were emitted, until none are left.
func (m *Machine) runQueued() {
	for m.refusal == nil {
		switch {
		case len(m.revisits) > 0:
			revisits := m.revisits
			m.revisits = nil
			slices.SortFunc(revisits, byIndex)
			for _, d := range slices.Compact(revisits) {
				m.revisit(m.open(d))
			}
		case m.delivered == len(m.queue):
			return
		case m.emits >= maxEmits:
			m.refusal = fault.New(fault.LimitExceeded, "one input led to more than %d emitted events", maxEmits)
		default:
			m.delivered++
			m.emits++
			m.deliverEmitted(m.queue[m.delivered-1])
		}
	}
}

// deliverEmitted delivers an emitted event.
func (m *Machine) deliverEmitted(e emitted) {
	ev := &event.Event{Delta: e.delta, HasDelta: true, TimeMs: e.timeMs}
	if m.wallMs-ev.TimeMs > lateMs {
		ev.TimeMs = m.calendarMs() // its own period may no longer take events, so count it in the present one
	}
	autoClaiming := m.autoClaiming
	m.autoClaiming, m.inEmitted = e.autoClaiming, true
	if m.explainer != nil {
		m.explainer.emitted = e.attr
		defer func() { m.explainer.emitted = nil }()
	}
	m.deliver(e.attr, ev, e.arrival)
	m.autoClaiming, m.inEmitted = autoClaiming, false
}

func byIndex(a, b *def.Quest) int { return a.Index - b.Index }
