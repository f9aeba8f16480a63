package engine

import (
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store/switches"
)

// plan works out what to read for each job. Where an audience could rule a candidate out, the
// profile is read first, and a player outside all of them is finished with no read of quest state.
func (w *worker) plan(jobs []*job) {
	var profiled []*job
	for _, j := range jobs {
		if j.over {
			continue
		}
		if onlyEvents := w.gather(j); onlyEvents && !j.read.All && w.candidates.NeedProfile() {
			j.read.Names = append(j.read.Names, record.ProfileField)
			profiled = append(profiled, j)
		} else {
			j.read.Names = j.appendOffsetFields(w.candidates.AppendFields(j.read.Names))
			if onlyEvents {
				w.fromCache(j)
				w.lockEarly(j)
			}
		}
	}
	w.load(profiled, func(j *job) bool { return !j.over })
	w.findProfiles(profiled)
	for _, j := range profiled {
		if j.over {
			continue
		}
		read := w.lendProfile(j)
		decoded := w.decode(j)
		if j.read.Fields = read; decoded {
			w.gather(j)
			w.narrow(j, w.player.Profile)
		}
	}
}

// lockEarlyAbove is the share of players who change, above which the unlocked read spares fewer locks than it costs.
const lockEarlyAbove = 0.75

// lockEarly merges the load into the lock's round trip while nearly every event changes its player.
func (w *worker) lockEarly(j *job) {
	if j.onlyEvents = true; w.changeRate > lockEarlyAbove && w.modes.cas == switches.Off && !j.cached {
		j.read.Token = w.token
	}
}

func (w *worker) learnChangeRate(jobs []*job) {
	const memory = 256 // players
	for _, j := range jobs {
		if j.onlyEvents {
			if w.changeRate -= w.changeRate / memory; j.write.Rev != 0 {
				w.changeRate += 1.0 / memory
			}
		}
	}
}

func (w *worker) narrow(j *job, profile event.Tags) {
	w.candidates.Narrow(profile)
	j.read.Names = j.appendOffsetFields(w.candidates.AppendFields(j.read.Names[:0]))
	// An id must be noted all the same, or a resend would count once the player is inside.
	if w.candidates.Empty() {
		for _, in := range j.inputs {
			in.outcome, in.answer, in.changed = call.Applied, call.Answer{}, false
			w.noteID(j, in)
		}
		j.loaded = true
		w.conclude(j)
	}
}

// gather collects the job's candidates, and reports whether its inputs are all events.
func (w *worker) gather(j *job) (onlyEvents bool) {
	catalog := w.live.Catalog()
	w.candidates.Reset(w.live, w.modes.prefilter == switches.On)
	j.read.All, onlyEvents = j.State.whole, true
	for _, in := range j.inputs {
		req := in.request
		if req == nil {
			if in.attrIn != catalog {
				in.attr, in.attrIn = w.live.Attr(&in.event), catalog
			}
			if in.attr != nil {
				w.candidates.AddEvent(in.attr, &in.event, w.opts.Catalogs)
			}
			continue
		}
		onlyEvents = false
		if req.Key != "" && !slices.Contains(j.read.Keys, in.id) {
			j.read.Keys = append(j.read.Keys, in.id)
		}
		switch {
		case req.Op == call.Quest && req.Quest != nil:
			w.addQuests(*req.Quest)
		case req.Op == call.Peek && req.Only != nil:
			w.addQuests(req.Only...)
		case req.Op != call.Boxes:
			j.read.All = true
		}
	}
	return onlyEvents
}

func (w *worker) addQuests(ids ...uint32) {
	for _, id := range ids {
		if q := w.live.Catalog().Quest(id); q != nil {
			w.candidates.Add(q)
		}
	}
}
