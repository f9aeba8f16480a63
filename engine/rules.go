package engine

import (
	"slices"
	"time"

	"github.com/questd/questd/engine/costs"
	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// rules takes one job at a time through the state machines. It does no I/O.
type rules struct {
	*batch
	machine hfsm.Machine
	player  record.Player
	rev     int64         // of the records that player was opened from
	stored  record.Player // the same without the run's changes; see changedViews
	fields  withProfile
	meter   *costs.Meter
}

// runMetered is run, and now and then charges its time to the quests that it had at hand.
func (r *rules) runMetered(j *job) {
	if !r.meter.SamplesRun() {
		r.run(j)
		return
	}
	start := time.Now()
	r.run(j)
	if r.player.ID == j.Player { // else it ended before the records were decoded
		r.meter.Run(r.live.Catalog(), &r.player, time.Since(start))
	}
}

// run applies the job's inputs to its records, and prepares its write. It moves the job to its
// next stage, or leaves it at toRun if team sums must be read first.
func (r *rules) run(j *job) {
	j.clearWrite()
	first := j.inputs[0]
	alone := slices.IndexFunc(j.inputs, (*input).runsAlone)
	if alone >= 0 {
		j.inputs = j.inputs[:max(alone, 1)]
	}
	j.keepToOneReporter()
	if first.erases() {
		j.prepareErase()
		return
	}
	if !r.start(j) {
		return
	}
	before := baseline{catalog: r.player.Catalog, wakeMs: r.machine.WakeMs()}
	if !r.applyAll(j) {
		return
	}

	log, need := r.machine.Effects()
	if r.lacksNothing(j) && !first.dryRun() {
		grants, ok := r.grantsThatFit(j, log)
		if !ok {
			return
		}
		r.prepareWrite(j, before, log, grants)
		if first.skippedAhead && r.player.Stored && before.catalog != r.live.Catalog().Version {
			r.engine.timers.NoteBehind(j.Player)
		}
		r.describe(j)
	}
	switch {
	case r.lacksNothing(j):
		j.conclude()
	case r.player.Damage != nil:
		r.damaged(j)
	default:
		j.supply(need, before.catalog)
	}
}

// lacksNothing reports whether the run so far has had all that it read. If not, its results count for nothing.
func (r *rules) lacksNothing(j *job) bool {
	_, need := r.machine.Effects()
	need.Whole = need.Whole || r.missedProfile(j)
	return !need.Any() && r.player.Damage == nil
}

// damaged fails a player whose records cannot be decoded.
func (r *rules) damaged(j *job) {
	if j.checkFirst() {
		return
	}
	j.forget() // a repair by hand may leave the revision as it is
	err := r.player.Damage
	r.engine.metrics.corrupt.Inc()
	r.engine.opts.Log.Error("a record cannot be decoded; it is kept as it is", "player", j.Player, "cause", err)
	j.fail(fault.New(fault.Unavailable, "the player's record cannot be decoded: %v", err), playerTrouble)
}

// start turns the state machines to the job's player, and reports whether they can run.
func (r *rules) start(j *job) bool {
	r.fields, r.rev = withProfile{j.record, j.profileJSON()}, j.record.Rev
	if r.player.Open(j.Player, &r.fields) != nil {
		r.damaged(j)
		return false
	}
	if !r.player.Stored {
		r.player.Erasures = j.erased.Count
	}
	catalog := r.live.Catalog()
	if r.player.Catalog > catalog.Version {
		j.awaitCatalog(r.player.Catalog)
		return false
	}
	facts := &j.State.facts
	facts.Secret = r.engine.info.Secret
	facts.Lists = r.engine.opts.Catalogs
	facts.Modes = r.live.Modes()
	facts.Sums, facts.SummedMs = r.sums, r.summedMs
	facts.Unfiltered = r.modes.prefilter != switches.On
	facts.PerQuest = r.modes.values != switches.On
	facts.Idle = j.record.Idle(r.epoch)
	if j.inputs[0].runsAlone() { // an operator's action or a dry run can undo what the set takes for final
		facts.Idle.ClearAll()
		facts.Idle = nil
	}
	r.machine.Start(catalog, &r.player, facts)
	if j.inputs[0].runsAlone() {
		r.machine.Watch()
	}
	return true
}

// applyAll applies the inputs in order. If the rules refuse one, the records in memory are spoilt: applyAll
// arranges for another run, and reports false.
func (r *rules) applyAll(j *job) bool {
	_, need := r.machine.Effects()
	for _, in := range j.inputs {
		if in.rejected || in.peeks() {
			continue
		}
		refusal := r.apply(j, in)
		if need.Whole || need.Old {
			break
		}
		if refusal == nil || !r.lacksNothing(j) {
			continue
		}
		switch {
		case j.checkFirst():
		case in.unattended() && refusal.Code.Retry():
			j.holdEvent(in, refusal)
		default:
			in.rejected = true
			in.answer = call.Answer{Err: refusal}
			r.run(j)
		}
		return false
	}
	return true
}

func (r *rules) apply(j *job, in *input) *fault.Error {
	in.answer = call.Answer{}
	if in.request != nil {
		return r.applyRequest(j, in)
	}
	return r.applyEvent(j, in)
}

func (r *rules) applyEvent(j *job, in *input) *fault.Error {
	if in.attrOf(r.live) == nil {
		in.outcome = call.Ignored
		return nil
	}
	from := in.event.From
	readBefore := from.Log != "" && !r.player.Offset(from.Log).Pass(from.Offset)
	if readBefore || !j.addID(in) {
		in.outcome = call.Duplicate
		return nil
	}
	log, _ := r.machine.Effects()
	wasDirty, counts, late := r.player.Dirty, log.Counts, log.Late
	r.player.Dirty = false
	refusal := r.machine.Event(in.attr, &in.event, in.wallMs)
	in.changed = r.player.Dirty
	in.counted = log.Counts > counts
	r.player.Dirty = r.player.Dirty || wasDirty
	in.outcome = call.Applied
	if log.Late > late {
		in.outcome = call.Late
	}
	return refusal
}

// addID adds the event's id to the write, and reports false if an earlier event of the job has it. Only the commit
// asks whether the store has it: that is atomic with the write, and spares the common case a read.
func (j *job) addID(in *input) bool {
	if !in.hasID() {
		return true
	}
	if containsID(j.write.IDs, in.id.Digest) {
		return false
	}
	j.write.IDs = append(j.write.IDs, in.id)
	return true
}

func containsID(ids []store.ID, digest store.IDDigest) bool {
	return slices.ContainsFunc(ids, func(id store.ID) bool { return id.Digest == digest })
}

func (r *rules) applyRequest(j *job, in *input) *fault.Error {
	if in.hasKey() && j.replayAnswer(in) {
		return nil
	}
	if err := in.op.onLane(r, in); err != nil {
		return err
	}
	_, need := r.machine.Effects()
	if in.hasKey() && !need.Any() {
		j.keepAnswer(in)
		r.player.Dirty = true // a new revision tells another node that there is an answer to read
	}
	return nil
}

// describe serves peeks and traces. It comes after the write is prepared, so that what they start is not stored.
func (r *rules) describe(j *job) {
	for _, in := range j.inputs {
		if in.peeks() {
			if err := r.apply(j, in); err != nil {
				in.answer = call.Answer{Err: err}
			}
		}
		if in.trace != nil && !in.rejected {
			in.trace.describe(r, in.wallMs)
		}
	}
}

// conclude follows a run that lacked nothing. A job with nothing to store is answered as soon as it is checked.
func (j *job) conclude() {
	switch {
	case j.write.Rev != 0 || j.write.SetWake:
		j.stage = toCommit
	case len(j.write.IDs) > 0:
		j.stage = toCommit
		if !j.unchecked && !j.lock.Held {
			j.write.Fence = store.Unfenced // the ids hold whatever another writer has done since the read
		}
	case !j.checkFirst():
		j.finish()
	}
}

func (r *rules) prepared() *prepared { return r.engine.views.of(r.live.Catalog()) }

func (r *rules) views(req *call.Request) *view.Catalog { return r.prepared().json.As(req.Style()) }

// maxSpareQuests bounds the decoded quests that a lane keeps for reuse, at about a kilobyte each.
const maxSpareQuests = 16_384

// trim drops what a large lobby has left behind, which every lane would otherwise come to hold.
func (r *rules) trim() {
	if r.player.Records() > maxSpareQuests {
		r.dropScratch()
	}
}

func (r *rules) dropScratch() {
	r.machine, r.player, r.stored = hfsm.Machine{}, record.Player{}, record.Player{}
}
