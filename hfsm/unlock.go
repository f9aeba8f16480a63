package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// This file unlocks quests, and tells those that wait for another quest or for a value when it has changed.

// A milestone picks one of the two things that quests ask of each other.
type milestone func(*record.Quest) *record.Milestone

func everDone(rec *record.Quest) *record.Milestone      { return &rec.Ever }
func everCompleted(rec *record.Quest) *record.Milestone { return &rec.EverCompleted }

// sees reports whether another quest has reached a milestone, and when. What it reached in shadow mode counts only
// for quests that are in shadow mode too.
func (q *quest) sees(other *def.Quest, which milestone) (reached bool, atMs int64) {
	rec := q.m.record(other)
	if which(rec).Before {
		return true, 0
	}
	inSameShadow := q.shadow && rec.Shadow == q.m.facts.Modes[other.ID].Round()
	return which(rec).Reached && (rec.Shadow == 0 || inSameShadow), which(rec).AtMs
}

func (q *quest) seesDone(required *def.Quest) bool {
	done, _ := q.sees(required, everDone)
	return done
}

// unlock checks the prerequisites and `unlock`, and sets locked. Once met they stay met.
func (q *quest) unlock() {
	q.locked = false
	if !q.def.Locks() || q.rec.Unlocked || q.rec.Begun() || q.paused {
		return
	}
	q.locked = !q.hasPrerequisites() || q.def.Unlock != nil && !q.gate().holds(q.def.Unlock)
	if !q.locked {
		q.rec.Unlocked, q.rec.UnlockedMs = true, q.changeMs
		q.m.logMove(q.origin("unlock"), "locked", q.state())
		q.markDirty()
	}
}

// unlockedAfter reports whether a late event would have found the quest locked, had it come on time. If events of its
// kind have a share in unlocking, it counts all the same: another has then done its part, in place of counting here.
func (q *quest) unlockedAfter(attr *def.Attr, ev *event.Event) bool {
	return ev.TimeMs < q.rec.UnlockedMs && !q.def.MayBeUnlockedBy(attr)
}

func (q *quest) hasPrerequisites() bool {
	d := q.def
	undone := func(required *def.Quest) bool { return !q.seesDone(required) }
	return !slices.ContainsFunc(d.Requires, undone) &&
		(len(d.RequiresAny) == 0 || slices.ContainsFunc(d.RequiresAny, q.seesDone))
}

// gate stands in for a task while `unlock` is judged, whose conditions read nothing of one.
func (q *quest) gate() task { return task{q: q} }

// hasOwnConditions reports whether a quest that names another may do so in a condition, and not only in `requires`.
func hasOwnConditions(dependent *def.Quest) bool {
	return dependent.Unlock != nil || dependent.ReadsQuests
}

// dependents lists the quests that see this one's milestones. Only those in the shadow see a shadow's, and visiting
// any other could start its clocks.
func (q *quest) dependents() []*def.Quest {
	if !q.shadow {
		return q.def.Dependents
	}
	isLive := func(d *def.Quest) bool { return q.m.facts.Modes[d.ID].Name != def.Shadow }
	return slices.DeleteFunc(slices.Clone(q.def.Dependents), isLive)
}

// reach notes a milestone, and has the quests that wait for it revisited.
func (q *quest) reach(which milestone) {
	m, stone := q.m, which(q.rec)
	if stone.Reached {
		return
	}
	dependents := q.dependents()
	for _, d := range dependents {
		if !hasOwnConditions(d) {
			continue
		}
		// Overdue deadlines come before the change. So does an `unlock` with a `not`, which holds only until now.
		dependent := m.open(d)
		if !dependent.caughtUp {
			dependent.catchUp()
		}
		dependent.unlock()
		if d.ReadsQuests && d.Timed {
			stone.AtMs = q.progressMs()
		}
	}
	stone.Reached = true
	q.markDirty()
	for _, d := range dependents {
		q.notify(m.open(d))
	}
}

// notify has a quest revisited that names this one, unless it has nothing more to wait for.
func (q *quest) notify(dependent *quest) {
	m, d := q.m, dependent.def
	waitsToUnlock := d.Locks() && !dependent.rec.Unlocked
	if !waitsToUnlock && !d.ReadsQuests {
		return
	}
	dependent.changeMs = q.progressMs()
	m.revisits = append(m.revisits, d)
	for _, i := range q.enablingEmits {
		if waitsToUnlock && i >= m.delivered {
			m.queue[i].unlocked = append(m.queue[i].unlocked, d)
		}
	}
}

// gatesCrossed is called before a value changes. It returns the locked quests whose `unlock` the change bears on.
// Judging them now unlocks one whose condition has held until this moment.
func (m *Machine) gatesCrossed(attr *def.Attr, from, to int64) (locked []*quest) {
	for _, gate := range attr.Gates {
		if gate.Value.Admits(from) == gate.Value.Admits(to) {
			continue
		}
		q := m.open(gate.Quest)
		q.unlock()
		if q.locked {
			locked = append(locked, q)
		}
	}
	return locked
}

// openGates judges those quests again once the value has changed. That cannot wait, since it may change back.
func (m *Machine) openGates(quests []*quest, atMs int64) {
	for _, q := range quests {
		q.changeMs = atMs
		q.unlock()
		if !q.locked {
			m.revisits = append(m.revisits, q.def)
		}
	}
}

// noAttr is that of an event which no quest counts, and which only has rules judged at its time.
var noAttr = new(def.Attr)

// revisit starts a quest that has been unlocked, and fires the rules that another quest's milestone allows. If a late
// event led to that, it also fires them in the period that held the event.
func (m *Machine) revisit(q *quest) {
	q.unlock()
	if q.paused || q.locked {
		return
	}
	q.evaluate()
	m.affected = append(m.affected, q)
	change := &event.Event{TimeMs: q.changeMs}
	if q.def.ReadsQuests && q.changeMs != 0 && q.eligible && !q.stalled && q.isPast(change) {
		q.receiveLate(noAttr, change)
		q.fireRules(nil)
	}
}
