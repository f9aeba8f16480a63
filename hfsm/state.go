package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// stateExits lists the rules that can take a task out of each state, in the order in which they are tried.
// Locked has none: a task leaves it when its quest, the model and the calendar allow.
var stateExits = [record.StateCount][]def.RuleName{
	record.Available: {def.Accept},
	record.Active:    {def.Complete, def.Timeout, def.Abandon},
	record.Claimable: {def.Claim},
	record.Done:      {def.Loop},
	record.Abandoned: {def.Loop},
	record.Expired:   {def.Loop},
}

var ruleTargets = [def.RuleCount]record.State{
	def.Accept:   record.Active,
	def.Complete: record.Claimable,
	def.Claim:    record.Done,
	def.Timeout:  record.Expired,
	def.Abandon:  record.Abandoned,
	def.Loop:     record.Available,
}

// firedIn holds the rules that a run has fired by the time it is in a state.
var firedIn = [record.StateCount]int64{
	record.Active:    1 << def.Accept,
	record.Claimable: 1<<def.Accept | 1<<def.Complete,
	record.Done:      1<<def.Accept | 1<<def.Complete | 1<<def.Claim,
	record.Abandoned: 1<<def.Accept | 1<<def.Abandon,
	record.Expired:   1<<def.Accept | 1<<def.Timeout,
}

func paidBy(t *record.Task) record.Paid {
	return record.Paid{Task: t.ID, Runs: t.Loops, Rules: firedIn[stateBeforeEnd(t)]}
}

// stateBeforeEnd is the task's state or, if an end has expired it, the one that it was in.
func stateBeforeEnd(t *record.Task) record.State {
	if t.Interrupted {
		return t.InterruptedIn
	}
	return t.State
}

func (t task) exitRules() []def.RuleName { return stateExits[t.rec.State] }

// enter puts the task in a state, whose rules then count and time from nothing.
// The counters of `complete` stay until the next run, as the progress that is shown.
func (t task) enter(to record.State) {
	goal := t.def.Rules[def.Complete].Counters
	t.rec.Counters = slices.DeleteFunc(t.rec.Counters, func(n record.Counter) bool {
		return !slices.ContainsFunc(goal, func(c *def.Cond) bool { return c.Key == n.Key })
	})
	// A reset goes by the state to pay nothing twice, so what the new one would hide is noted.
	// A loop begins another run.
	if firedIn[stateBeforeEnd(t.rec)]&^firedIn[to] != 0 && to != record.Available {
		t.q.rec.NotePaid(paidBy(t.rec))
	}
	t.rec.State, t.rec.SinceMs, t.rec.StoppedMs = to, 0, 0
	t.rec.Deferred, t.rec.Interrupted, t.rec.InterruptedIn, t.rec.InterruptLogged = false, false, 0, false
	t.rec.WasDone = t.rec.WasDone || to == record.Done
	if to >= record.Done {
		t.rec.SinceMs = t.q.m.nowMs // a publish may yet add a cooldown
	}
	t.startClock()
	if to != record.Claimable && t.q.rec.Phase != record.Open {
		t.stopClock()
	}
}

// startClock notes the time if a rule of this state will ask for it.
func (t task) startClock() {
	if t.def.Timed && t.rec.SinceMs == 0 && slices.ContainsFunc(t.exitRules(), t.def.ReadsTime) {
		t.rec.SinceMs = t.q.m.nowMs
		t.persist()
	}
}

// move is a change of state that is stored and goes into the history.
func (t task) move(to record.State, reason string) {
	t.q.m.logMove(t.origin(reason), t.rec.State.String(), to.String())
	t.enter(to)
	t.persist()
}

// nextRun clears the counters, but for a carry, what a daily limit has let through, and the latest loss.
func (t task) nextRun() {
	goal := t.def.Rules[def.Complete].Counters
	kept := t.rec.Counters[:0]
	for _, n := range t.rec.Counters {
		i := slices.IndexFunc(goal, func(c *def.Cond) bool { return c.Key == n.Key })
		if i < 0 {
			continue
		}
		if t.def.Carry && t.rec.State == record.Done {
			n.N = max(n.N-t.used(goal[i]), 0)
		} else {
			n.N, n.Wins = 0, nil
		}
		if n.N > 0 || goal[i].MaxPerDay > 0 || n.ResetMs != 0 {
			kept = append(kept, n)
		}
	}
	t.rec.Counters, t.rec.Used = kept, 0
	t.rec.Loops++
	t.q.repaired = slices.DeleteFunc(t.q.repaired, func(s repairedStreak) bool { return s.task == t.def })
}

// used is how much of a count the run took when it was completed.
func (t task) used(c *def.Cond) int64 { return cmp.Or(t.rec.Used, c.AtLeast) }

// interrupt expires the task because its period, or its claims, have ended. It keeps all that it had.
// With no reason, history does not show it.
func (t task) interrupt(reason string) {
	if reason != "" && !t.rec.InterruptLogged {
		t.q.m.logMove(t.origin(reason), t.rec.State.String(), record.Expired.String())
	}
	t.stopClock()
	t.rec.Interrupted, t.rec.InterruptedIn, t.rec.State, t.rec.InterruptLogged = true, t.rec.State, record.Expired, false
	t.persist()
}

// stopClock notes from when the time does not count toward `after`, should a publish move the end.
func (t task) stopClock() {
	if t.def.Timed && t.rec.SinceMs != 0 && t.rec.StoppedMs == 0 {
		t.rec.StoppedMs = t.q.m.nowMs
	}
}

// stoppedIn reports whether a task in this state stands still while its quest is in this phase.
func stoppedIn(phase record.Phase, state record.State) bool {
	return phase == record.Over || phase == record.ClaimsOnly && state != record.Claimable
}

// undoInterrupt puts the task back as it stood, if its quest's phase allows. It reports whether it did.
func (t task) undoInterrupt() bool {
	if !t.rec.Interrupted || stoppedIn(t.q.rec.Phase, t.rec.InterruptedIn) {
		return false
	}
	t.rec.State, t.rec.Interrupted, t.rec.InterruptedIn = t.rec.InterruptedIn, false, 0
	return true
}
