package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/capped"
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

// endedBy names the rule that leads to each state in which a run has ended.
var endedBy = [record.StateCount]def.RuleName{
	record.Done: def.Claim, record.Abandoned: def.Abandon, record.Expired: def.Timeout,
}

// firedIn holds, as one bit for each rule, the rules that a run has fired by the time it is in a state.
var firedIn = [record.StateCount]int64{
	record.Active:    1 << def.Accept,
	record.Claimable: 1<<def.Accept | 1<<def.Complete,
	record.Done:      1<<def.Accept | 1<<def.Complete | 1<<def.Claim,
	record.Abandoned: 1<<def.Accept | 1<<def.Abandon,
	record.Expired:   1<<def.Accept | 1<<def.Timeout,
}

// paidBy says which of the task's runs and rules have already run their actions.
func paidBy(t *record.Task) record.Paid {
	return record.Paid{Task: t.ID, Runs: t.Loops, Rules: firedIn[stateBeforeEnd(t)], OnlyFailed: t.Loops > 0 && !t.WasDone}
}

// wasPaid reports whether a rule of the present run has run its actions already, before an operator's reset or as an
// operator's reward. The first success is paid once however many tries it takes, and whichever task wins a race.
func (t task) wasPaid(rule def.RuleName) bool {
	rewardedFirst := func(paid record.Paid) bool {
		return (paid.Task == t.def.ID || t.q.def.Model.OneWinner) && paid.Rewarded(rule)
	}
	return t.q.rec.PaidFor(t.def.ID).Fired(t.rec.Loops+1, rule) ||
		!t.rec.WasDone && slices.ContainsFunc(t.q.rec.Paid, rewardedFirst)
}

// stateBeforeEnd is the task's state or, if the end of its period has interrupted it, the state that it was in.
func stateBeforeEnd(t *record.Task) record.State {
	if t.Interrupted {
		return t.InterruptedIn
	}
	return t.State
}

func (t task) exitRules() []def.RuleName { return stateExits[t.rec.State] }

// enter puts the task in a state, whose counters and clock start from zero. The goal's counters stay until the
// next run, since they are the progress that the player sees.
func (t task) enter(to record.State) {
	goal := t.def.Rules[def.Complete].Counters
	t.rec.Counters = slices.DeleteFunc(t.rec.Counters, func(n record.Counter) bool {
		return !slices.ContainsFunc(goal, func(c *def.Cond) bool { return c.Key == n.Key })
	})
	// An operator's reset works out from the state what was paid. If the new state would hide a rule that has
	// fired, record that now. Available is exempt, since it begins a new run.
	if firedIn[stateBeforeEnd(t.rec)]&^firedIn[to] != 0 && to != record.Available {
		t.q.rec.NotePaid(paidBy(t.rec))
	}
	t.rec.State, t.rec.SinceMs, t.rec.StoppedMs = to, 0, 0
	t.rec.Deferred, t.rec.Interrupted, t.rec.InterruptedIn, t.rec.InterruptLogged = false, false, 0, false
	t.rec.WasDone = t.rec.WasDone || to == record.Done
	if to >= record.Done {
		t.rec.SinceMs = t.q.m.nowMs // in case a publish adds a loop with an `after`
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

// nextRun clears the counters for another run. It keeps the carry, what counts toward a limit, and the time
// of the latest `reset_on` event.
func (t task) nextRun() {
	goal := t.def.Rules[def.Complete].Counters
	kept := t.rec.Counters[:0]
	for _, n := range t.rec.Counters {
		i := slices.IndexFunc(goal, func(c *def.Cond) bool { return c.Key == n.Key })
		if i < 0 {
			continue
		}
		switch c := goal[i]; {
		case !t.def.Carry || t.rec.State != record.Done:
			n.N, n.Wins, n.Seen = 0, nil, ""
		case c.Kind.Falls():
			n.N = capped.Add(n.N, -t.used(c)) // a refund of what was paid for must be made up first
		default:
			n.N = max(n.N-t.used(c), 0)
		}
		if n.N != 0 || goal[i].MaxPerDay > 0 || goal[i].MaxPerWeek > 0 || n.ResetMs != 0 {
			kept = append(kept, n)
		}
	}
	t.rec.Counters, t.rec.Used = kept, 0
	t.rec.Loops++
	t.q.repaired = slices.DeleteFunc(t.q.repaired, func(s repairedStreak) bool { return s.task == t.def })
}

// used is how much of a count the run took when it was completed.
func (t task) used(c *def.Cond) int64 { return cmp.Or(t.rec.Used, c.AtLeast) }

// interrupt expires the task because its period, or the time for claims, has ended. It keeps its counters and
// notes its state, so that a late event or a longer window can undo this. With an empty reason, the history does
// not show it.
func (t task) interrupt(reason string) {
	if reason != "" && !t.rec.InterruptLogged {
		t.q.m.logMove(t.origin(reason), t.rec.State.String(), record.Expired.String())
	}
	t.stopClock()
	t.rec.Interrupted, t.rec.InterruptedIn, t.rec.State, t.rec.InterruptLogged = true, t.rec.State, record.Expired, false
	t.persist()
}

// stopClock notes when time stopped counting toward `after`, in case a publish reopens the window.
func (t task) stopClock() {
	if t.def.Timed && t.rec.SinceMs != 0 && t.rec.StoppedMs == 0 {
		t.rec.StoppedMs = t.q.m.nowMs
	}
}

// stoppedIn reports whether a task in this state can no longer move while its quest is in this phase.
func stoppedIn(phase record.Phase, state record.State) bool {
	return phase == record.Over || phase == record.ClaimsOnly && state != record.Claimable
}

// undoInterrupt restores the state that interrupt replaced, if the quest's phase allows that. It reports whether
// it did.
func (t task) undoInterrupt() bool {
	if !t.rec.Interrupted || stoppedIn(t.q.rec.Phase, t.rec.InterruptedIn) {
		return false
	}
	t.rec.State, t.rec.Interrupted, t.rec.InterruptedIn = t.rec.InterruptedIn, false, 0
	return true
}
