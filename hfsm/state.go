package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/record"
)

// A state is one row of the inner machine: the rules that leave it, in the order they are tried.
type state struct {
	leaves []def.RuleName
}

var states = [record.StateCount]state{
	record.Locked:    {}, // left when the quest, its model and its calendar allow
	record.Available: {leaves: []def.RuleName{def.Accept}},
	record.Active:    {leaves: []def.RuleName{def.Complete, def.Timeout, def.Abandon}},
	record.Claimable: {leaves: []def.RuleName{def.Claim}},
	record.Done:      {leaves: []def.RuleName{def.Loop}},
	record.Abandoned: {leaves: []def.RuleName{def.Loop}},
	record.Expired:   {leaves: []def.RuleName{def.Loop}},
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
	return record.Paid{Task: t.ID, Runs: t.Loops, Rules: firedIn[t.State]}
}

func (t task) leaves() []def.RuleName { return states[t.rec.State].leaves }

// enter puts the task in a state, whose rules then count and time from nothing.
// The counters of `complete` stay until the next run, as the progress that is shown.
func (t task) enter(to record.State) {
	goal := t.def.Rules[def.Complete].Counters
	t.rec.Counters = slices.DeleteFunc(t.rec.Counters, func(n record.Counter) bool {
		return !slices.ContainsFunc(goal, func(c *def.Cond) bool { return c.Key == n.Key })
	})
	// A reset goes by the state to pay nothing twice, so what the new one would hide is noted.
	// A loop begins another run, and a task that the window cut fired no rule to expire.
	if firedIn[t.rec.State]&^firedIn[to] != 0 && to != record.Available && !t.rec.Cut {
		t.q.rec.NotePaid(paidBy(t.rec))
	}
	t.rec.State, t.rec.SinceMs, t.rec.Held, t.rec.Cut = to, 0, false, false
	t.rec.Did = t.rec.Did || to == record.Done
	t.startClock()
}

// startClock notes the time if a rule of this state will ask for it.
func (t task) startClock() {
	if t.def.Timed && t.rec.SinceMs == 0 && slices.ContainsFunc(t.leaves(), t.def.ReadsTime) {
		t.rec.SinceMs = t.q.m.nowMs
		t.keep()
	}
}

// move is a change of state that is stored and goes into the history.
func (t task) move(to record.State, reason string) {
	t.q.m.logMove(t.origin(reason), t.rec.State.String(), to.String())
	t.enter(to)
	t.keep()
}

// nextRun clears the counters, but for a carry and for what a daily limit has already let through.
func (t task) nextRun() {
	goal := t.def.Rules[def.Complete].Counters
	kept := t.rec.Counters[:0]
	for _, n := range t.rec.Counters {
		i := slices.IndexFunc(goal, func(c *def.Cond) bool { return c.Key == n.Key })
		if i < 0 {
			continue
		}
		if n.N = max(n.N-goal[i].AtLeast, 0); !t.def.Carry || t.rec.State != record.Done {
			n.N = 0
		}
		if n.N > 0 || goal[i].MaxPerDay > 0 {
			kept = append(kept, n)
		}
	}
	t.rec.Counters = kept
	t.rec.Loops++
}
