package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

func init() {
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "emit", Doc: "A further event for this player. It changes a value at once, and counts once the rules rest.",
			Arg: def.AttrArg, Fields: []string{"delta"},
		},
		do: emit,
	})
}

// emitted is an event from an `emit` action. It is queued until no more rules can fire.
type emitted struct {
	attr         *def.Attr
	delta        int64
	timeMs       int64
	autoClaiming bool // as in instant
	arrival
	changes []reading // what it added to its attribute's value, and to statistics
}

func emit(at actionSite, a *def.Action) {
	m := at.q.m
	e := emitted{attr: a.Attr, delta: a.Amount, timeMs: at.q.progressMs(), autoClaiming: m.autoClaiming}
	if m.justBefore {
		e.timeMs = m.calendarMs()
	}
	if a.Attr.Recorded() || len(a.Attr.Feeds) > 0 {
		m.rememberEmitted(&e)
	}
	m.queue = append(m.queue, e)
}

// rememberEmitted changes the values that an emit bears on, and notes in it what came of that.
func (m *Machine) rememberEmitted(e *emitted) {
	ev := &event.Event{Delta: e.delta, HasDelta: true, TimeMs: e.timeMs}
	changed := slices.Collect(e.attr.Feeding(ev))
	if e.attr.Remember {
		changed = append(changed, e.attr)
	}
	for _, attr := range changed {
		m.catchUpReaders(attr)
	}
	for _, attr := range changed {
		e.changes = append(e.changes, reading{attr, m.remembered(attr).N})
	}

	earlier := len(m.revisits)
	e.previousMs = m.addToValue(e.attr, e.delta, e.timeMs)
	m.countStatistics(e.attr, ev)
	e.unlocked = slices.Clone(m.revisits[earlier:])
	for i, before := range e.changes {
		e.changes[i].value = m.remembered(before.attr).N - before.value
	}
	for i := m.delivered; i < len(m.queue); i++ {
		if waiting := &m.queue[i]; waiting.attr == e.attr { // it came first, and so had its share in the unlocking
			waiting.unlocked = append(waiting.unlocked, e.unlocked...)
		}
	}
}

// noteEnablingEmits finds the queued emits without whose change to a value this rule would not hold. If the rule
// leads to unlocking another quest, those emits must not count there.
func (t task) noteEnablingEmits(name def.RuleName) {
	q, m := t.q, t.q.m
	if q.rec.Ever.Reached || len(q.def.Dependents) == 0 || len(q.def.Values) == 0 {
		return
	}
	for i := m.delivered; i < len(m.queue); i++ {
		if !slices.Contains(q.enablingEmits, i) && !t.holdsWithout(t.def.Rules[name].When, m.queue[i].changes) {
			q.enablingEmits = append(q.enablingEmits, i)
		}
	}
}

// holdsWithout reports whether a condition that holds would do so without these changes to values.
func (t task) holdsWithout(c *def.Cond, changes []reading) bool {
	m := t.q.m
	if !slices.ContainsFunc(changes, func(change reading) bool { return slices.Contains(t.q.def.Values, change.attr) }) {
		return true
	}
	for _, change := range changes {
		m.remembered(change.attr).N -= change.value
	}
	holds := t.holds(c)
	for _, change := range changes {
		m.remembered(change.attr).N += change.value
	}
	return holds
}
