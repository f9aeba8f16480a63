package engine

import (
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
)

// This file tells what a run moved, to a sender who has asked. It compares views, so it is right for every rule.

// reporter is nil unless the input is an event whose sender has asked what it moves.
func (in *input) reporter() call.Reporter {
	reporter, _ := in.receiver.(call.Reporter)
	return reporter
}

// keepToOneReporter ends the job's inputs where their reporter changes, so that no report tells of another's events.
func (j *job) keepToOneReporter() {
	first := j.inputs[0].reporter()
	if other := slices.IndexFunc(j.inputs, func(in *input) bool { return in.reporter() != first }); other > 0 {
		j.inputs = j.inputs[:other]
	}
}

// changedViews lists the quests whose view the run may have changed. It leaves r.stored as the player was before.
func (r *rules) changedViews(j *job) []uint32 {
	_ = r.stored.Open(j.Player, &r.fields) // r.player has the same fields, and reports their damage
	r.stored.Erasures = r.player.Erasures
	return r.machine.ChangedViews(r.prepared().deps, &r.stored)
}

// prepareReport comes after the write is encoded, so that what its views start is not stored.
func (r *rules) prepareReport(j *job, quests []uint32, grants [][]byte) {
	peek := call.Request{Op: call.Peek, Only: append([]uint32{}, quests...)}
	after, _ := r.machine.Request(&peek, j.inputs[len(j.inputs)-1].wallMs)
	j.report = view.Changes(j.Player, r.viewsBefore(j, &peek), after.Quests, grants)
}

// viewsBefore runs a query on the stored records. What it lacks, the job's own run is made to lack.
func (r *rules) viewsBefore(j *job, peek *call.Request) []effect.QuestView {
	facts := j.State.facts
	facts.Idle, facts.ShowAll = nil, true // a task that has only now come to show had progress all the same
	var machine hfsm.Machine
	machine.Start(r.live.Catalog(), &r.stored, &facts)
	before, _ := machine.Request(peek, j.inputs[0].wallMs)
	_, lacked := machine.Effects()
	_, need := r.machine.Effects()
	need.Add(lacked)
	return before.Quests
}

// sendReport follows the commit.
func (j *job) sendReport() {
	if first := j.inputs[0]; j.report != nil {
		first.reporter().Report(first.slot, j.report)
	}
}
