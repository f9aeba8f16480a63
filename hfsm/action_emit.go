package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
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
	autoClaiming bool         // as in instant
	unlocked     []*def.Quest // the quests that its change to a value unlocked; it does not count in them
}

func emit(at actionSite, a *def.Action) {
	m := at.q.m
	timeMs := at.q.progressMs()
	if m.justBefore {
		timeMs = m.calendarMs()
	}
	if a.Attr.Remember {
		// Play overdue deadlines first: they come before this change, and must see the old value.
		for _, d := range a.Attr.Watchers {
			if q := m.open(d); !q.caughtUp && slices.Contains(d.Values, a.Attr) {
				q.catchUp()
			}
		}
		m.setValue(a.Attr, saturatingAdd(m.remembered(a.Attr).N, a.Amount), timeMs)
	}
	m.queue = append(m.queue, emitted{attr: a.Attr, delta: a.Amount, timeMs: timeMs, autoClaiming: m.autoClaiming})
}

// noteEnablingEmits finds the queued emits without whose change to a value this rule would not hold. If the rule
// leads to unlocking another quest, those emits must not count there.
func (t task) noteEnablingEmits(name def.RuleName) {
	q, m := t.q, t.q.m
	if q.rec.Ever || len(q.def.Dependents) == 0 || len(q.def.Values) == 0 {
		return
	}
	for i := m.delivered; i < len(m.queue); i++ {
		waiting := &m.queue[i]
		if !waiting.attr.Remember || !slices.Contains(q.def.Values, waiting.attr) {
			continue
		}
		v := m.remembered(waiting.attr)
		with := v.N
		v.N = saturatingAdd(with, -waiting.delta)
		if !t.holds(t.def.Rules[name].When) && !slices.Contains(q.enablingEmits, i) {
			q.enablingEmits = append(q.enablingEmits, i)
		}
		v.N = with
	}
}
