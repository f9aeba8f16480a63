package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// retire pays or drops what a publish takes away. It runs under the old catalog. Nothing is dropped until all has been
// paid that can be, since one claim may meet the condition of another.
func (m *Machine) retire(live *def.Catalog) {
	quests := m.openStored()
	for _, q := range quests {
		q.prepareToRetire(live.QuestOfField(q.def.Field), live.ReconcileMs)
	}
	for paid := true; paid; {
		paid = false
		for _, q := range quests {
			paid = q.payRemoved(live.QuestOfField(q.def.Field)) || paid
		}
	}
	for _, q := range quests {
		for t := range q.tasks {
			successor := taskAfter(t, live.QuestOfField(q.def.Field))
			if successor == nil {
				t.dropRemoved()
			}
			t.noteTargetMet(successor)
		}
	}
}

// prepareToRetire brings a quest up to the publish. Here and below, next is the quest after the publish, or nil if it
// was removed or restarted.
func (q *quest) prepareToRetire(next *def.Quest, publishMs int64) {
	// A schedule that goes on numbers its rounds itself. The old one may have run ahead of it while the player was away.
	goesOn := next != nil && next.Recurs() && q.def.Recurs()
	if q.eligible && !q.paused && !goesOn {
		q.enterPeriod() // or reward ids would depend on when the player last looked
	}
	q.paused = false // what was earned is paid even if an operator has paused the quest
	if q.def.Model.Shared {
		q.completeTeamTasks(next, publishMs)
	}
}

// payRemoved settles the tasks that the publish removes, as `unclaimed` says. It reports whether any moved.
func (q *quest) payRemoved(next *def.Quest) (moved bool) {
	for t := range q.tasks {
		if taskAfter(t, next) != nil || t.rec.State != record.Claimable && !t.rec.Deferred {
			continue
		}
		t.rec.Deferred = false
		for t.step() || !q.def.Drop && t.claimForPlayer("unclaimed") { // a carry may have earned several runs
			moved = true
		}
		t.rec.Deferred = false
	}
	if next == nil {
		q.finish()
	}
	return moved
}

func taskAfter(t task, next *def.Quest) *def.Task {
	if next == nil {
		return nil
	}
	return next.Task(t.def.ID)
}

// completeTeamTasks completes the team's tasks that were reached before a publish removed them or made them harder.
func (q *quest) completeTeamTasks(next *def.Quest, publishMs int64) {
	for t := range q.tasks {
		successor := taskAfter(t, next)
		stays := successor != nil && next.Model.Shared && next.TeamBy == q.def.TeamBy &&
			slices.Equal(successor.Raises, t.def.Raises) && successor.Rules[def.Complete].When.Key == t.goal().Key
		if stays {
			continue
		}
		if q.scorer.awaits(t) || len(q.m.ended(q.def).Periods) > 0 {
			q.m.awaitSums(publishMs)
			q.recountEnded()
		}
		if t.rec.State == record.Active && q.scorer.awaits(t) && t.ready(def.Complete) {
			t.step()
		}
	}
}

// dropRemoved lets a task expire that a publish removes, if it is still claimable.
func (t task) dropRemoved() {
	q := t.q
	t.asked = true
	if t.rec.State != record.Claimable {
		return
	}
	if !q.def.Drop && t.lacksRemoteValue(def.Claim) {
		q.m.refuseStale(q)
	}
	t.interrupt("unclaimed")
}

// noteTargetMet records the target that this run met, if a publish changes it. The carry is what lies above the
// old target, not the new one.
func (t task) noteTargetMet(successor *def.Task) {
	state := stateBeforeEnd(t.rec)
	if state != record.Claimable && state != record.Done || t.rec.Used != 0 || !t.goal().Kind.Sums {
		return
	}
	changes := successor == nil && t.def.Carry ||
		successor != nil && (t.def.Carry || successor.Carry) && successor.Rules[def.Complete].When.AtLeast != t.goal().AtLeast
	if changes {
		t.rec.Used = t.goal().AtLeast
		t.q.markDirty()
	}
}
