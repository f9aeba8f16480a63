package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

func (m *Machine) views(quests []*quest) []effect.QuestView {
	count := 0
	for _, q := range quests {
		count += len(q.def.Tasks)
	}
	views, tasks := make([]effect.QuestView, len(quests)), make([]effect.TaskView, 0, count)
	for i, q := range quests {
		v := &views[i]
		v.State, v.StartsAtMs, v.RerollsLeft = q.state(), def.Never, -1
		if q.previewed() {
			v.State, v.StartsAtMs = "locked", q.opensNextAt()
		}
		if v.State == "locked" && q.locked {
			v.LockedBy = q.lockedBy()
		}
		if v.StartsAtMs != def.Never {
			q = q.upcoming()
		}
		first := len(tasks)
		for t := range q.tasks {
			if t.shown() {
				tasks = append(tasks, t.view())
			}
		}
		v.Def, v.Tasks, v.Data, v.Values = q.def, tasks[first:], q.rec.Data, q.stepValues()
		v.Period, v.ResetsAtMs, v.Stale = q.period(), q.resetsAt(), q.stale
		v.EndsAtMs, v.ClaimEndMs = q.ends()
		v.Done, v.Need = q.tally()
		v.Requires, v.RequiresAny = m.releasedIDs(q.def.Requires), m.releasedIDs(q.def.RequiresAny)
		if q.def.Pick > 0 {
			v.RerollsLeft = max(q.def.Rerolls-q.rec.Rerolls, 0)
		}
	}
	return views
}

// stepValues reads what the quest's amounts go by, so that its view can say what each reward would pay now.
func (q *quest) stepValues() map[*def.Attr]int64 {
	if len(q.def.StepsBy) == 0 {
		return nil
	}
	values := make(map[*def.Attr]int64, len(q.def.StepsBy))
	for _, attr := range q.def.StepsBy {
		if n, known := q.presentValue(attr); known {
			values[attr] = n
		}
	}
	return values
}

func (t task) view() effect.TaskView {
	q := t.q
	v := effect.TaskView{Def: t.def, State: t.rec.State, Run: t.rec.Loops + 1, EndsAtMs: def.Never, OpensAtMs: def.Never}
	if q.rec.Phase != record.Open && t.unfinished() {
		v.State = record.Expired // the end of the window leaves a task that is not stored as it was
	}
	if t.def.Timed && t.rec.State != record.Active {
		// The clock that runs now belongs to another rule than `complete`.
		stopped := *t.rec
		stopped.SinceMs = 0
		v.Progress = q.scorer.progress(task{q: q, def: t.def, rec: &stopped})
	} else {
		v.Progress = q.scorer.progress(t)
	}
	if t.reached() {
		showAsMet(&v.Progress, t.goal())
	}
	if v.State == record.Claimable {
		v.CanClaim, v.BlockedBy = t.claimOutlook()
	}
	if q.def.Model.Shared {
		v.Mine = t.rec.Count(t.goal().Key)
	}
	if at := t.opensAt(); v.State == record.Locked && at > q.m.nowMs {
		v.OpensAtMs = at
	}
	for _, name := range t.exitRules() {
		if t.def.ReadsTime(name) && t.inForce(name) {
			if at := t.due(t.def.Rules[name].When); at > q.m.nowMs {
				v.EndsAtMs = min(v.EndsAtMs, at)
			}
		}
	}
	return v
}

// showAsMet shows a condition as met, although a value may have fallen or a target risen since.
func showAsMet(p *effect.Progress, c *def.Cond) {
	p.N = p.Target
	if c.Kind.Drive == def.ByAllParts {
		for i := range p.Parts {
			showAsMet(&p.Parts[i], c.Parts[i])
		}
	}
}
