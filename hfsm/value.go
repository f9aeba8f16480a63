package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
)

// remember applies a sent event to all that is kept of its attribute, as it would have on time. It returns the time of
// the attribute's latest event until now.
func (m *Machine) remember(attr *def.Attr, ev *event.Event) (previousMs int64) {
	m.countStatistics(attr, ev)
	if !attr.Recorded() {
		return 0
	}
	v := m.remembered(attr)
	previousMs = v.AtMs
	switch {
	case !attr.Remember:
		m.setValue(attr, v.N, ev.TimeMs)
	case !ev.HasValue && ev.TimeMs >= v.SetMs: // a delta from before SetMs is already part of the value set then
		m.addToValue(attr, ev.Change(), ev.TimeMs)
	case ev.HasValue && ev.TimeMs >= v.AtMs:
		m.setValue(attr, ev.Value, ev.TimeMs)
		if v.SetMs != ev.TimeMs {
			v.SetMs, v.Dirty, m.changed = ev.TimeMs, true, true
		}
	}
	return previousMs
}

// addToValue notes an event with a delta, and returns the time of the attribute's latest event until now.
func (m *Machine) addToValue(attr *def.Attr, delta, atMs int64) (previousMs int64) {
	if !attr.Recorded() {
		return 0
	}
	v := m.remembered(attr)
	previousMs = v.AtMs
	if !attr.Remember {
		delta = 0
	}
	m.setValue(attr, capped.Add(v.N, delta), atMs)
	return previousMs
}

func (m *Machine) setValue(attr *def.Attr, n, atMs int64) {
	v := m.remembered(attr)
	if n == v.N && atMs <= v.AtMs {
		return
	}
	if n != v.N {
		gated := m.gatesCrossed(attr, v.N, n)
		v.N, v.ChangedMs = n, max(v.ChangedMs, atMs)
		m.openGates(gated, atMs)
	}
	v.AtMs, v.Dirty, m.changed = max(v.AtMs, atMs), true, true
}

// catchUpReaders plays the overdue deadlines of the quests that read a value. They come before a change to it, and
// must see the old one.
func (m *Machine) catchUpReaders(attr *def.Attr) {
	for _, d := range attr.Watchers {
		if q := m.open(d); !q.caughtUp && slices.Contains(d.Values, attr) {
			q.catchUp()
		}
	}
}

// value reads an attribute. A remote value is unknown until the engine has fetched it, or if it could not. In a
// replay, a value is known only if it has not changed since the period ended.
func (q *quest) value(attr *def.Attr) (n int64, known bool) {
	m := q.m
	switch {
	case attr.Source == "":
		v := m.remembered(attr)
		return v.N, q.replay == nil || v.ChangedMs <= m.calendarMs()
	case q.replay != nil:
		return 0, false
	default:
		return q.remoteValue(attr)
	}
}

// presentValue is value as it is now, even in a replay.
func (q *quest) presentValue(attr *def.Attr) (n int64, known bool) {
	if attr.Source == "" {
		return q.m.remembered(attr).N, true
	}
	return q.remoteValue(attr)
}

func (q *quest) remoteValue(attr *def.Attr) (n int64, known bool) {
	m := q.m
	if m.pushed.attr == attr {
		return m.pushed.value, true
	}
	remote := effect.Remote{Attr: attr}
	if m.facts.PerQuest {
		remote.Quest = q.def.ID
	}
	reading, fetched := m.facts.Values[remote]
	if !fetched && !slices.Contains(m.need.Values, remote) {
		m.need.Values = append(m.need.Values, remote)
	}
	q.stale = q.stale || !reading.OK
	return reading.N, reading.OK
}

// valueFor reads the value for a condition. In a replay the late event's own value can meet it too, unless the
// task emits that attribute: it could then spend the same value again and again.
func (t task) valueFor(c *def.Cond) (n int64, known bool) {
	if replay := t.q.replay; replay != nil && replay.lateValue.attr == c.Attr && !t.def.Emits(c.Attr) {
		if given := replay.lateValue.value; c.Admits(given) {
			return given, true
		}
	}
	return t.q.value(c.Attr)
}

// lacksRemoteValue reports whether a rule might be ready, but a remote value that it needs could not be fetched.
func (t task) lacksRemoteValue(name def.RuleName) bool {
	if t.q.replay != nil || !t.inForce(name) || t.ready(name) {
		return false
	}
	return t.def.Rules[name].When.Can(func(leaf *def.Cond) bool { return !t.fails(leaf) })
}
