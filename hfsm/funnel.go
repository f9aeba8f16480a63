package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

// This file logs the steps that a quest's funnel counts. An attempt is one player's go at one period, or at what is
// left of it after an operator's reset. It starts with its first progress: looking at a quest starts nothing.

// logStep dates a step as if every event had come on time. Shadow mode has figures of its own.
func (q *quest) logStep(step effect.Step) {
	if q.shadow {
		return
	}
	step.Quest, step.Epoch, step.Experiment = q.def.ID, q.def.Epoch, q.def.Arms
	step.Day = q.calendar.DayOf(q.progressMs())
	q.m.log.Steps = append(q.m.log.Steps, step)
}

// noteProgress starts the attempt, unless it has started.
func (q *quest) noteProgress() {
	if q.rec.StartedSec <= 0 || q.m.moveReason != "" {
		q.startAttempt()
	}
}

func (q *quest) startAttempt() {
	was, reason := q.rec.StartedSec, q.m.moveReason
	switch {
	case was == record.StartUncounted, was == 0 && reason == byImport:
		q.logStep(effect.Step{Kind: effect.Imported})
	case was == 0:
		q.logStep(effect.Step{Kind: effect.Started})
	}
	q.rec.StartedSec = record.StartUntimed
	if was == 0 && reason == "" {
		q.rec.StartedSec = max(q.progressMs()/1000, 1)
	}
	if q.rec.StartedSec != was {
		q.markDirty()
	}
}

// noteValueProgress starts the attempt if an event has given it progress by a value, which no counter shows.
func (q *quest) noteValueProgress(attr *def.Attr) {
	if q.rec.StartedSec > 0 || len(q.def.Values) == 0 || q.current != nil || !q.running() {
		return
	}
	for t := range q.tasks {
		if t.rec.State != record.Active {
			continue
		}
		t.goal().Walk(func(c *def.Cond) {
			moved := c.Kind.Drive == def.ByValue && (c.Attr == attr || readsStatistic(c) && c.Attr.Statistic.Attr == attr)
			if moved && t.hasProgress(c) {
				q.noteProgress()
			}
		})
	}
}

// noteRule counts a rule that is about to fire.
func (t task) noteRule(name def.RuleName) {
	q := t.q
	switch {
	case name == def.Accept:
		if t.def.Rules[name].When.Kind.Drive != def.Always && (t.asked || q.m.eventMs != 0) {
			q.noteProgress()
		}
	case name == def.Complete && t.rec.WasDone:
		q.noteStep(effect.Repeated, t.def.ID)
	case name == def.Complete:
		q.noteStep(effect.Completed, t.def.ID)
	case name == def.Claim && !t.rec.WasDone:
		q.noteStep(effect.Done, t.def.ID)
	}
}

// noteStep counts how far the attempt has come, in a task or in the quest itself. What an import brings was reached
// in another system.
func (q *quest) noteStep(kind effect.StepKind, task uint32) {
	q.noteProgress()
	if q.m.moveReason == byImport {
		return
	}
	step := effect.Step{Kind: kind, Task: task}
	if kind == effect.Completed {
		step.Amount = q.secondsTaken()
		if q.m.moveReason == byOperator {
			q.logStep(effect.Step{Kind: effect.Fixed, Task: task})
		}
	}
	q.logStep(step)
}

// secondsTaken is the time between the attempt's start and now. A late event may lie before the start.
func (q *quest) secondsTaken() int64 {
	if q.rec.StartedSec < 0 {
		return effect.Untimed
	}
	nowSec := q.progressMs() / 1000
	return max(nowSec, q.rec.StartedSec) - min(nowSec, q.rec.StartedSec)
}

// notePaid counts a grant or, with a box, a deposit.
func (at actionSite) notePaid(item, box string, amount int64) {
	if amount > 0 {
		at.q.logStep(effect.Step{Kind: effect.Paid, Task: at.origin.Task, Item: item, Box: box, Amount: amount})
	}
}
