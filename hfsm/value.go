package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
)

// remember applies an event to its attribute's value, as it would have on time.
func (m *Machine) remember(attr *def.Attr, ev *event.Event) {
	v := m.remembered(attr)
	switch {
	case !ev.HasValue && ev.TimeMs >= v.SetMs: // a delta from before SetMs is already part of the value set then
		m.setValue(attr, saturatingAdd(v.N, ev.Change()), ev.TimeMs)
	case ev.HasValue && ev.TimeMs >= v.AtMs:
		m.setValue(attr, ev.Value, ev.TimeMs)
		if v.SetMs != ev.TimeMs {
			v.SetMs, v.Dirty, m.changed = ev.TimeMs, true, true
		}
	}
}

func (m *Machine) setValue(attr *def.Attr, n, atMs int64) {
	v := m.remembered(attr)
	if n == v.N && atMs <= v.AtMs {
		return
	}
	if n != v.N {
		v.N, v.ChangedMs = n, max(v.ChangedMs, atMs)
	}
	v.AtMs, v.Dirty, m.changed = max(v.AtMs, atMs), true, true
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
	case m.pushed.attr == attr:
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
		if given := replay.lateValue.value; c.AtLeast <= given && given <= c.AtMost {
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
	return t.def.Rules[name].When.Can(func(leaf *def.Cond) bool {
		if leaf.Kind.Drive == def.ByValue {
			if _, known := t.q.value(leaf.Attr); !known {
				return true
			}
		}
		return t.holds(leaf)
	})
}
