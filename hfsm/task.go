package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// task is a handle on one task of an opened quest.
type task struct {
	q     *quest
	def   *def.Task
	rec   *record.Task
	asked bool // the player's own request is being handled, so `manual` holds
}

func (t task) goal() *def.Cond { return t.def.Rules[def.Complete].When }

// unfinished reports whether the task is locked, available or active.
func (t task) unfinished() bool { return t.rec.State <= record.Active }

// reached reports whether this run has met its goal.
func (t task) reached() bool { return t.rec.State == record.Claimable || t.rec.State == record.Done }

// persist marks the task for storing. A task that is still as a fresh start would leave it is not stored.
func (t task) persist() {
	if !t.rec.Persistent {
		t.rec.Persistent = true
		if d, ok := t.q.model.(dealer); ok {
			d.persistHand(t.q)
		}
	}
	if q := t.q; q.def.NeedsEventTime {
		q.rec.LastMs = max(q.rec.LastMs, q.progressMs())
	}
	t.q.markDirty()
}

func (t task) origin(reason string) effect.Origin {
	origin := t.q.origin(reason)
	origin.Task, origin.Run = t.def.ID, t.rec.Loops+1
	return origin
}

func (t task) wrongState(verb string) *fault.Error {
	return fault.New(fault.WrongState, "task %d/%d is %s, so it cannot be %s", t.q.def.ID, t.def.ID, t.rec.State, verb)
}

// opensAt is when the task's day begins.
func (t task) opensAt() int64 {
	if t.def.OpensDay <= 1 || t.q.def.Window == nil {
		return always
	}
	return t.q.calendar.Start(t.q.firstDay() + def.Day(t.def.OpensDay-1))
}

func (t task) unlockable() bool {
	return t.rec.State == record.Locked && t.q.model.unlocks(t) && !t.openedAfterEnd() && t.opensAt() <= t.q.m.calendarMs()
}

// start brings the task to its opening state. That can be worked out again, so it is stored only if it starts a
// clock.
func (t task) start() {
	if t.unlockable() {
		if t.rec.Persistent {
			t.move(record.Available, "unlock")
		} else {
			t.rec.State = record.Available
		}
	}
	if t.rec.State == record.Available && !t.rec.Persistent && t.acceptsSilently() {
		t.rec.State = record.Active
	}
	if t.rec.State == record.Locked && !t.rec.Persistent && t.def.Eager && t.opensAt() > t.q.m.calendarMs() {
		t.persist() // storing it gives it a deadline, so that it opens even if the player is away
	}
	t.startClock()
}

// acceptsSilently reports whether the task needs no accept, and does nothing at one.
func (t task) acceptsSilently() bool {
	accept := t.def.Rules[def.Accept]
	return accept.When.Kind.Drive == def.Always && len(accept.Do) == 0
}

// inForce reports whether the rule exists and is in force, whatever its condition says.
func (t task) inForce(name def.RuleName) bool {
	switch q := t.q; {
	case t.def.Rules[name] == nil || t.rec.Deferred || t.rec.OpenedLate && t.openedAfterEnd() || t.movedOn():
		return false
	case name == def.Claim:
		return q.rec.Phase != record.Over
	case name == def.Loop && (t.def.Times > 0 && t.rec.Loops+1 >= t.def.Times || t.endedForGood()):
		return false
	case q.rec.Phase == record.ClaimsOnly && !t.rec.Interrupted || q.rec.Phase == record.Open && t.openedAfterEnd():
		// The runs that a carry had earned by the period's end are still owed.
		return t.def.Carry && name != def.Timeout && name != def.Abandon && t.carried(name)
	default:
		return q.running()
	}
}

// endedForGood reports whether the run has ended in a state that the `from` of the task's loop leaves out.
func (t task) endedForGood() bool {
	return t.rec.State >= record.Done && t.def.Final[endedBy[t.rec.State]]
}

// carried reports whether the carry alone is enough for the next run to meet its goal.
func (t task) carried(name def.RuleName) bool {
	n, target := t.rec.Count(t.goal().Key), t.goal().AtLeast
	if name == def.Loop {
		return t.rec.State == record.Done && n-t.used(t.goal()) >= target
	}
	return n >= target
}

func (t task) ready(name def.RuleName) bool {
	switch {
	case !t.inForce(name):
		return false
	case name == def.Complete:
		return t.q.scorer.completes(t)
	default:
		return t.holds(t.def.Rules[name].When)
	}
}

// step fires the first rule that is ready, and reports whether one was.
func (t task) step() bool {
	if t.q.running() && t.unlockable() {
		t.move(record.Available, "unlock")
		return true
	}
	for _, name := range t.exitRules() {
		if !t.ready(name) {
			continue
		}
		if t.rec.State == record.Active && t.q.m.exhausted() && t.q.looped(t) {
			t.rec.Deferred = true
			t.persist()
			return false
		}
		t.fire(name, name.String(), nil)
		return true
	}
	return false
}

// fire moves the task and runs the rule's actions. A claim with no option named takes the first.
func (t task) fire(name def.RuleName, reason string, option *def.Option) {
	at := actionSite{q: t.q, origin: t.origin(reason), path: name.String()}
	at.alreadyPaid = t.wasPaid(name) || name == def.Accept && t.acceptedSince()
	t.noteEnablingEmits(name)
	t.noteTime(name)
	t.noteRule(name)
	switch name {
	case def.Loop:
		t.nextRun()
		t.q.noteLoop(t)
	case def.Claim:
		t.noteClaim()
	case def.Accept:
		t.rec.OpenedLate = t.rec.OpenedLate || t.def.Branches && t.q.pastItsEnd()
	default:
	}
	t.move(ruleTargets[name], reason)
	at.run(t.def.Rules[name].Do)
	switch {
	case name == def.Complete:
		t.q.model.completed(t)
	case name == def.Claim && len(t.def.Options) > 0:
		if option == nil {
			option = &t.def.Options[0]
		}
		at.within("option").run(option.Do)
	}
}

// noteTime records, for a rule that is about to fire, the time before which late events must no longer count.
func (t task) noteTime(name def.RuleName) {
	when := t.def.Rules[name].When
	switch {
	case name == def.Timeout || name == def.Abandon:
		t.rec.FromMs = max(t.rec.FromMs, t.q.progressMs())
	case (name == def.Accept || name == def.Loop) && t.def.ReadsTime(name):
		// One millisecond earlier, because that is the time of what the rule itself emits at its deadline.
		if dueMs := t.due(when); dueMs != always && dueMs <= t.q.m.nowMs {
			t.rec.FromMs = max(t.rec.FromMs, dueMs-1)
		}
	}
	if t.def.ByDay && (name != def.Accept || when.Kind.Drive != def.Always) {
		t.rec.BeganMs = t.q.progressMs()
	}
}

// pastItsEnd reports whether the period has ended, or what is running follows from the claims at its end.
func (q *quest) pastItsEnd() bool {
	return q.rec.Phase != record.Open || q.m.autoClaiming && q.endsAt() <= q.m.nowMs
}

// noteClaim records whether a claim that is about to be made comes after the period's end, on this task and on any
// that it unlocks. See openedAfterEnd.
func (t task) noteClaim() {
	q := t.q
	late := q.pastItsEnd()
	t.rec.ClaimedLate = t.rec.ClaimedLate || late
	model, ok := q.model.(chain)
	if !ok {
		return
	}
	next, opens := model.opens(t)
	if opens && (late || next.def.ByDay) {
		next.rec.OpenedLate, next.rec.BeganMs = late, q.progressMs()
		next.persist()
	}
}
