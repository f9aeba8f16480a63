package hfsm

import (
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// handleTaskRequest handles the player's own request on one task.
func (q *quest) handleTaskRequest(req *call.Request) *fault.Error {
	d := q.def.Task(req.Task)
	if d == nil || q.rec.Tasks[d.Index].Undealt || !q.task(d.Index).shown() {
		return fault.New(fault.NotFound, "this player has no task %d/%d", q.def.ID, req.Task)
	}
	t := q.task(d.Index)
	t.asked = true
	switch period := q.period(); {
	case q.stalled:
		q.m.refuseStale(q)
		return q.m.refusal
	case req.Period != "" && (period == 0 || req.Period != period.String()):
		return fault.New(fault.WrongState, "period %.32q of quest %d is not the current one", req.Period, q.def.ID)
	case req.Run != 0 && req.Run != t.rec.Loops+1:
		return fault.New(fault.WrongState, "task %d/%d is in run %d, not %d", q.def.ID, d.ID, t.rec.Loops+1, req.Run)
	}
	switch req.Op {
	case call.Accept:
		return t.accept()
	case call.Claim:
		return t.claim(req.Option)
	case call.Abandon:
		return t.fireOnRequest(def.Abandon, record.Active, "abandoned", nil)
	default:
		if model, ok := q.model.(dealer); ok {
			return model.reroll(t)
		}
		return fault.New(fault.ConditionUnmet, "quest %d is not a pool, so it has no rerolls", q.def.ID)
	}
}

func (t task) accept() *fault.Error {
	looped := t.rec.State >= record.Done && t.ready(def.Loop)
	if looped {
		t.fire(def.Loop, "loop", nil)
	}
	refusal := t.fireOnRequest(def.Accept, record.Available, "accepted", nil)
	if refusal != nil && !looped {
		return refusal
	}
	t.rec.FromMs = t.q.m.nowMs
	return nil
}

func (t task) claim(name string) *fault.Error {
	completes := t.rec.State == record.Active && t.ready(def.Complete)
	if t.rec.State != record.Claimable && !completes {
		return t.wrongState("claimed")
	}
	var option *def.Option
	var names []string
	for i, o := range t.def.Options {
		names = append(names, o.Name)
		if o.Name == name {
			option = &t.def.Options[i]
		}
	}
	switch {
	case option == nil && len(names) > 0:
		return fault.New(fault.InvalidRequest, "a claim of task %d/%d must name one option of %q",
			t.q.def.ID, t.def.ID, names)
	case option == nil && name != "":
		return fault.New(fault.InvalidRequest, "task %d/%d has no options", t.q.def.ID, t.def.ID)
	case !completes:
		return t.fireOnRequest(def.Claim, record.Claimable, "claimed", option)
	}
	t.fire(def.Complete, "complete", nil)
	if t.ready(def.Claim) {
		t.fire(def.Claim, "claim", option)
	}
	return nil
}

// fireOnRequest fires a rule at the player's request, or says why it cannot.
func (t task) fireOnRequest(name def.RuleName, from record.State, verb string, option *def.Option) *fault.Error {
	q := t.q
	switch {
	case t.rec.State != from || q.rec.Phase != record.Open && name != def.Claim:
		return t.wrongState(verb)
	case t.ready(name):
		t.fire(name, name.String(), option)
		return nil
	case t.lacksRemoteValue(name):
		q.m.refuseStale(q)
		return q.m.refusal
	case t.def.Rules[name] == nil:
		return fault.New(fault.ConditionUnmet, "task %d/%d has no %s rule", q.def.ID, t.def.ID, name)
	}
	var unmet []string
	for _, c := range t.unmet(t.def.Rules[name].When) {
		unmet = append(unmet, t.wordsFor(c))
	}
	return fault.New(fault.ConditionUnmet, "the %s rule of task %d/%d still needs %q", name, q.def.ID, t.def.ID, unmet)
}
