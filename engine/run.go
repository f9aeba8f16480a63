package engine

import (
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// run takes a job's inputs through the state machines, from the records as they were read, and prepares
// its write. If that takes more than was read it returns the team sums that are missing, marks the job
// as not loaded, or parks it.
func (w *worker) run(j *job) (missingSums []string) {
	j.clearWrite()
	alone := j.standApart()
	if req := j.inputs[0].request; req != nil && req.Op == call.Erase {
		j.write.Erase, j.writes, j.inputs[0].answer = true, true, call.Answer{Body: emptyBody}
		return nil
	}
	if !w.decode(j) {
		return nil
	}
	catalog, facts := w.live.Catalog(), &j.State.facts
	if w.player.Catalog > catalog.Version {
		w.catchUpCatalog(j, w.player.Catalog)
		return nil
	}
	facts.Secret, facts.Lists, facts.Sums, facts.Modes = w.info.Secret, w.opts.Catalogs, w.sums, w.live.Modes()
	facts.SummedMs = w.summedMs
	facts.Unfiltered, facts.PerQuest = w.modes.prefilter != switches.On, w.modes.values != switches.On
	w.applyMarker(j)
	w.machine.Start(catalog, &w.player, facts)
	if alone != nil {
		w.machine.Watch()
	}
	before := w.note()
	log, need := w.machine.Effects()
	for _, in := range j.inputs {
		if in.void || peeks(in) {
			continue
		}
		refusal := w.apply(j, in)
		if need.Whole || need.Old {
			break
		}
		if refusal != nil && !need.Any() {
			if j.distrust() {
				return nil
			}
			if in.unattended() && refusal.Code.Retry() {
				w.holdBack(j, in, refusal)
				return nil
			}
			in.void, in.answer = true, call.Answer{Err: refusal}
			return w.run(j)
		}
	}
	if !need.Any() && !alone.rehearses() {
		offered, ok := w.ration(j, log)
		if !ok {
			return nil
		}
		w.prepareWrite(j, before, log, offered)
		if j.inputs[0].ahead && w.player.Stored && before.catalog != catalog.Version {
			w.unrecorded.add(j.Player)
		}
		w.peek(j)
		if alone != nil && alone.trace != nil && !alone.void {
			w.witness(alone)
		}
	}
	if need.Any() {
		return w.supply(j, need, before.catalog)
	}
	w.conclude(j)
	return nil
}

var emptyBody = []byte("{}")

func (w *worker) decode(j *job) bool {
	err := w.player.Load(j.read.Records())
	if !w.player.Stored {
		w.player.Erasures = j.erasures
	}
	if err != nil {
		w.probes.corrupt.Inc()
		w.opts.Log.Error("a record cannot be decoded; it is kept as it is", "player", j.Player, "cause", err)
		w.fail(j, fault.New(fault.Unavailable, "the player's record cannot be decoded: %v", err), ownTrouble)
	}
	return err == nil
}

// conclude finishes a job that has nothing to write. One that only notes ids needs no lock.
func (w *worker) conclude(j *job) {
	if !j.writes && j.distrust() {
		return
	}
	if !j.writes && len(j.write.IDs) > 0 {
		j.writes = true
		if !j.locked {
			j.write.Fence = store.Unfenced
		}
	}
	if !j.writes {
		w.finish(j)
	}
}

// apply runs one input. An error means that the records in memory are void.
func (w *worker) apply(j *job, in *input) *fault.Error {
	in.answer = call.Answer{}
	if in.request != nil {
		return w.applyRequest(j, in)
	}
	if in.outcome = call.Applied; in.attr == nil {
		in.outcome = call.Ignored // a publish has dropped the attribute since the push
		return nil
	}
	if from := in.event.From; from.Log != "" && !w.player.Offset(from.Log).Pass(from.Offset) {
		in.outcome = call.Duplicate
		return nil
	}
	if w.noteID(j, in); in.outcome == call.Duplicate {
		return nil
	}
	log, _ := w.machine.Effects()
	dirty, counts, late := w.player.Dirty, log.Counts, log.Late
	w.player.Dirty = false
	refusal := w.machine.Event(in.attr, &in.event, in.wallMs)
	in.counted = log.Counts > counts
	in.changed, w.player.Dirty = w.player.Dirty, w.player.Dirty || dirty
	if log.Late > late {
		in.outcome = call.Late
	}
	return refusal
}

// noteID adds the event's id to the write. Whether the store has seen it is asked only by the
// commit: that is atomic with the write, and spares the common case a read.
func (w *worker) noteID(j *job, in *input) {
	switch {
	case in.idUntilMs == 0:
	case slices.ContainsFunc(j.write.IDs, func(id store.ID) bool { return id.Digest == in.eventID }):
		in.outcome = call.Duplicate
	default:
		j.write.IDs = append(j.write.IDs, store.ID{Digest: in.eventID, UntilMs: in.idUntilMs})
	}
}

func (w *worker) applyRequest(j *job, in *input) *fault.Error {
	req := in.request
	if req.Op == call.Explain {
		return w.explain(in)
	}
	if req.Key != "" && j.replay(in) {
		return nil
	}
	var reply hfsm.Reply
	if req.Op != call.GetProfile {
		var refusal *fault.Error
		if reply, refusal = w.machine.Request(req, in.wallMs); refusal != nil {
			return refusal
		}
	}
	if _, need := w.machine.Effects(); need.Any() {
		return nil
	}
	if in.answer.Err = reply.Refusal; reply.Refusal == nil {
		in.answer.Body = w.render(req, &reply)
	}
	if req.Key != "" {
		j.keepAnswer(in)
		w.player.Dirty = true // a new revision tells a rival that there is an answer to read
	}
	return nil
}

func peeks(in *input) bool { return in.is(call.Peek) || in.ahead && in.looks() }

// peek comes after the write has been prepared, so that what it starts is not stored.
func (w *worker) peek(j *job) {
	for _, in := range j.inputs {
		if peeks(in) {
			if refusal := w.apply(j, in); refusal != nil {
				in.answer = call.Answer{Err: refusal}
			}
		}
	}
}

func (w *worker) render(req *call.Request, reply *hfsm.Reply) []byte {
	views := w.live.Views()
	switch req.Op {
	case call.Quests, call.Peek:
		return views.Lobby(reply.Quests)
	case call.Quest:
		return views.AppendQuest(nil, &reply.Quests[0])
	case call.Accept, call.Claim, call.Abandon, call.Reroll:
		body := views.AppendQuest([]byte(`{"quest":`), &reply.Quests[0])
		return append(jsonout.List(append(body, `,"grants":`...), renderGrants(req.Player, reply.Grants)), '}')
	case call.ClaimAll, call.OpenBox:
		return grantsBody(renderGrants(req.Player, reply.Grants))
	case call.Operate:
		return jsonout.Must(reply.Result)
	case call.Boxes:
		return view.Boxes(w.live.Catalog(), &w.player)
	case call.GetProfile, call.PutProfile, call.PatchProfile:
		return jsonout.Must(w.player.Profile)
	default:
		return emptyBody
	}
}

func renderGrants(player string, grants []effect.Grant) [][]byte {
	rendered := make([][]byte, len(grants))
	for i := range grants {
		rendered[i] = view.Grant(player, &grants[i])
	}
	return rendered
}
