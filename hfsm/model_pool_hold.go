package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// A pool with `hold` takes its unfinished tasks along at a reset. Such a task is then in two records: the archived
// period, as it stood at the end, and the present one. A late event counts in both, and the task pays in the one
// that it completes first.

// handSize is how many tasks the player has in this period, finished or not.
func (q *quest) handSize() int {
	if q.def.Hold == 0 {
		return q.def.Pick
	}
	return min(q.rec.Carried+q.def.Pick, q.def.Hold)
}

// periodStart is when the period of a pool with `hold` began.
func (q *quest) periodStart() int64 {
	if q.def.Hold == 0 {
		return 0
	}
	return max(q.calendar.Start(q.rec.Period), q.startsAt())
}

func (t task) deal(atMs int64) {
	t.rec.Undealt = false
	if t.q.def.Hold > 0 {
		t.rec.DealtMs = atMs
	}
}

// staysInHand reports whether a reset would keep the task.
func staysInHand(rec *record.Task) bool { return stateBeforeEnd(rec) <= record.Active && !rec.WasDone }

// heldTasks copies the tasks that stay at a reset, and reports whether they are the whole hand.
func (q *quest) heldTasks() (held []record.Task, all bool) {
	if q.def.Hold == 0 {
		return nil, false
	}
	all = true
	for t := range q.tasks {
		if !staysInHand(t.rec) {
			all = false
			continue
		}
		t.rec.DealtMs = cmp.Or(t.rec.DealtMs, q.periodStart()) // it has none from before a publish added `hold`
		held = append(held, heldCopy(t.rec))
	}
	return held, all
}

func heldCopy(rec *record.Task) record.Task {
	held := *rec
	held.Counters = slices.Clone(rec.Counters)
	held.Persistent, held.ClaimedLate, held.OpenedLate = true, false, false
	return held
}

// dealBeside begins a period with the held tasks, and deals more. The new ones start at the player's next touch.
func (q *quest) dealBeside(held []record.Task) {
	if q.def.Hold == 0 {
		return
	}
	for _, rec := range held {
		q.rec.Tasks[q.def.Task(rec.ID).Index] = rec
	}
	q.rec.Carried = len(held)
	q.model.prepare(q)
}

// heldAs finds, for a task of an archived period, the same one in the present period.
func (t task) heldAs() (present task, held bool) {
	if t.q.current == nil || t.rec.DealtMs == 0 {
		return task{}, false
	}
	present = t.q.current.task(t.def.Index)
	return present, !present.rec.Undealt && present.rec.DealtMs == t.rec.DealtMs
}

// movedOn reports whether a held task has ended in the present period, so that it must not in the archived one too.
func (t task) movedOn() bool {
	present, held := t.heldAs()
	if !held {
		return false
	}
	paidBeforeReset := present.q.rec.PaidFor(t.def.ID).Fired(t.rec.Loops+1, def.Complete)
	return !staysInHand(present.rec) || present.rec.Loops > t.rec.Loops || paidBeforeReset
}

// acceptedSince reports whether a held task has run its accept in the present period.
func (t task) acceptedSince() bool {
	present, held := t.heldAs()
	return held && stateBeforeEnd(present.rec) >= record.Active
}

// updateHeld brings the present period into line with what a late event did in this archived one. A task that ended
// here would not have been held, so it makes room for the deal that it blocked.
func (q *quest) updateHeld() {
	live := q.current
	for t := range q.tasks {
		present, held := t.heldAs()
		switch {
		case !held || t.movedOn():
		case !staysInHand(t.rec) || t.rec.Loops > present.rec.Loops:
			*present.rec = record.Task{ID: t.def.ID, Undealt: true}
			live.rec.Carried = max(live.rec.Carried-1, 0)
			live.markDirty()
			live.model.prepare(live)
		case stateBeforeEnd(t.rec) == record.Active && present.rec.State < record.Active:
			present.enter(record.Active)
			present.persist()
		}
	}
}

// holdFirstHand is for a late event that shows the player's first period to be an earlier one than it seemed.
// The present period takes along that period's tasks, as far as it has room.
func (q *quest) holdFirstHand() {
	live := q.current
	if q.def.Hold == 0 || live == nil || q.rec.Stored || q.rec.Round != live.rec.Round {
		return
	}
	for t := range q.tasks {
		if present := live.task(t.def.Index); !present.rec.Persistent && live.handSize() < q.def.Hold {
			*present.rec = heldCopy(t.rec)
			live.rec.Carried++
			live.markDirty()
		}
	}
}

// holdsTaskFrom reports whether the player still has an unfinished task that had been dealt by this time.
func (q *quest) holdsTaskFrom(ms int64) bool {
	live := cmp.Or(q.current, q)
	if q.def.Hold == 0 || !live.running() {
		return false
	}
	for t := range live.tasks {
		if t.rec.DealtMs != 0 && t.rec.DealtMs <= ms && staysInHand(t.rec) {
			return true
		}
	}
	return false
}

// countInHeld counts an event from an earlier period in the tasks that have been held since.
func (q *quest) countInHeld(attr *def.Attr, ev *event.Event) {
	if q.holdsTaskFrom(ev.TimeMs) {
		q.startTasks()
		q.countEvent(attr, ev)
	}
}
