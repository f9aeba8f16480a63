package hfsm

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// This file pays a quest's reward without moving its tasks. Each grant has the id that play would give it, and the
// record notes its rule as paid, so that neither play nor a repeat pays it again in this period.

// rewardRules are the rules whose actions make up a task's reward.
var rewardRules = []def.RuleName{def.Complete, def.Claim}

// grantReward pays one task's reward or, with nil, those of as many tasks as the quest needs, and its `finish`.
func (q *quest) grantReward(only *uint32) *fault.Error {
	q.model.prepare(q)
	tasks := q.tasksToReward()
	if only != nil {
		t := q.task(q.def.Task(*only).Index)
		if t.rec.Undealt {
			return t.undealtError()
		}
		if t.lostRace() {
			return q.raceWonError()
		}
		tasks = []task{t}
	}
	finishes := only == nil && !q.rec.Done && !q.rec.PaidFinish && len(q.def.Finish) > 0
	for _, t := range tasks {
		if q.comesToNothing(t.unpaidReward()) {
			return emptyRewardError(fmt.Sprintf("task %d/%d", q.def.ID, t.def.ID))
		}
	}
	if finishes && q.comesToNothing(q.def.Finish) {
		return emptyRewardError(fmt.Sprintf("finishing quest %d", q.def.ID))
	}

	for _, t := range tasks {
		t.grantReward()
	}
	if finishes {
		at := actionSite{q: q, origin: q.origin("finish"), path: "finish"}
		q.noteRewarded(at)
		at.give(q.def.Finish)
		q.rec.PaidFinish = true
	}
	q.saveEnded()
	return nil
}

// tasksToReward picks as completeAll does: those that are there already, and then others in catalog order.
func (q *quest) tasksToReward() (tasks []task) {
	done, need := q.tally()
	for t := range q.tasks {
		if t.earned() && !t.rec.WasDone {
			done++
			tasks = append(tasks, t)
		}
	}
	for t := range q.tasks {
		if done < need && !t.earned() {
			done++
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// earned reports whether the task has reached its goal, or is to count as if it had.
func (t task) earned() bool {
	return wasClaimable(t.rec) || t.q.rec.PaidFor(t.def.ID).Rewarded(def.Claim)
}

// unpaidRules are those of rewardRules that the task's present run has yet to pay.
func (t task) unpaidRules() []def.RuleName {
	return slices.DeleteFunc(slices.Clone(rewardRules), func(name def.RuleName) bool {
		return paidBy(t.rec).Rules&(1<<name) != 0 || t.wasPaid(name)
	})
}

// unpaidReward is all that grantReward would run.
func (t task) unpaidReward() (do []*def.Action) {
	for _, name := range t.unpaidRules() {
		do = append(do, t.def.Rules[name].Do...)
		if name == def.Claim && len(t.def.Options) > 0 {
			do = append(do, t.def.Options[0].Do...)
		}
	}
	return do
}

// comesToNothing reports whether there are rewards among the actions, and the player is below the steps of them all.
func (q *quest) comesToNothing(do []*def.Action) bool {
	isReward := func(a *def.Action) bool { return a.Kind.Reward }
	pays := func(a *def.Action) bool { return isReward(a) && (a.By == nil || q.atPresentStep(a) != nil) }
	return slices.ContainsFunc(do, isReward) && !slices.ContainsFunc(do, pays) && q.m.refusal == nil
}

func emptyRewardError(what string) *fault.Error {
	return fault.New(fault.WrongState,
		"the reward for %s goes by steps, and is nothing at this player's present value; granting it would use it up", what)
}

func (t task) grantReward() {
	unpaid := t.unpaidRules()
	if len(unpaid) == 0 {
		return
	}
	for _, name := range unpaid {
		at := actionSite{q: t.q, origin: t.origin(name.String()), path: name.String()}
		if name == def.Claim {
			t.q.noteRewarded(at)
		}
		at.give(t.def.Rules[name].Do)
		if name == def.Claim && len(t.def.Options) > 0 {
			at.within("option").give(t.def.Options[0].Do)
		}
	}
	paid := paidBy(t.rec)
	paid.Rules = record.RewardRules
	t.q.rec.NotePaid(paid)
	if t.q.running() {
		t.persist() // so that a publish treats it as progress, and keeps its period and a pool's hand
	}
}

// give runs a rule's actions, but for those that take a price or write the quest's data. The others keep their
// places, from which their ids come.
func (at actionSite) give(do []*def.Action) {
	for i, a := range do {
		takes := a.Attr != nil && a.Amount < 0
		if !takes && (a.Kind.Reward || !actions[a.Kind.Index].questLocal) {
			at.runOne(i, a)
		}
	}
}

func (q *quest) noteRewarded(at actionSite) {
	q.m.logMove(at.origin, "unpaid", "rewarded")
	q.rec.Rewarded, q.m.acted = true, true
	q.markDirty()
}
