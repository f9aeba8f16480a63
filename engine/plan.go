package engine

import (
	"bytes"
	"slices"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// A planner works out which fields to read for each job, and whether the lane's cache has them.
type planner struct {
	*batch
	candidates index.Candidates
	cache      recordCache
	changeRate float64 // the recent share of players whom their events changed
}

// A readPlan is what the planner decided for one job.
type readPlan struct {
	onlyEvents bool
	cached     bool // the read was filled from the cache, which only a commit can vouch for
	foundEmpty bool // a read of some fields found no player
}

// lockEarlyAbove is the changeRate above which the load takes the lock too, to save a round trip.
const lockEarlyAbove = 0.75

// plan fills in each job's read. Where an audience could rule a quest out, the profile is read first,
// and a player who is outside all of them is finished with no read of quest state.
func (p *planner) plan(w *worker, jobs []*job) {
	var profileFirst []*job
	for j := range at(toLoad, jobs) {
		onlyEvents := p.gather(j)
		if onlyEvents && !j.read.All && p.candidates.NeedProfile() {
			j.read.Names = append(j.read.Names, record.ProfileField)
			profileFirst = append(profileFirst, j)
			continue
		}
		p.nameFields(j)
		j.plan.onlyEvents = onlyEvents
		switch {
		case !onlyEvents:
		case p.modes.cache == switches.On && !j.read.All && j.State.tries == 0 && p.cache.fill(&j.read):
			j.plan.cached = true
			j.stage = toRun
		case p.changeRate > lockEarlyAbove && p.modes.cas == switches.Off:
			j.read.Token = p.token
		}
	}
	w.load(profileFirst)
	w.profiles.find(profileFirst)
	for j := range at(toRun, profileFirst) {
		asRead := w.profiles.lend(j)
		decoded := w.rules.decode(j)
		j.read.Fields = asRead
		if decoded {
			p.narrow(j, w.rules.player.Profile)
		}
	}
}

// gather collects the quests that the job's inputs may move, and reports whether the inputs are all events.
func (p *planner) gather(j *job) (onlyEvents bool) {
	p.candidates.Reset(p.live, p.modes.prefilter == switches.On)
	j.read.All = j.State.readAll
	onlyEvents = true
	for _, in := range j.inputs {
		if in.request != nil {
			onlyEvents = false
			p.gatherRequest(j, in)
			continue
		}
		if in.attrCatalog != p.live.Catalog() {
			in.attr, in.attrCatalog = p.live.Attr(&in.event), p.live.Catalog()
		}
		if in.attr != nil {
			p.candidates.AddEvent(in.attr, &in.event, p.engine.opts.Catalogs)
		}
	}
	return onlyEvents
}

func (p *planner) gatherRequest(j *job, in *input) {
	if in.request.Key != "" && !slices.Contains(j.read.Keys, in.key) {
		j.read.Keys = append(j.read.Keys, in.key)
	}
	if in.op.only == nil {
		j.read.All = true
		return
	}
	ids, ok := in.op.only(in.request)
	j.read.All = j.read.All || !ok
	for _, id := range ids {
		q := p.live.Catalog().Quest(id)
		if q != nil {
			p.candidates.Add(q)
		}
	}
}

// nameFields asks for the candidates' fields, and for the offsets that show whether events from a log are repeats.
func (p *planner) nameFields(j *job) {
	names := p.candidates.AppendFields(j.read.Names[:0])
	for _, in := range j.inputs {
		log := in.event.From.Log
		if log != "" && !slices.Contains(names, record.OffsetPrefix+log) {
			names = append(names, record.OffsetPrefix+log)
		}
	}
	j.read.Names = names
}

// narrow plans the job's read again, without the quests whose audience the profile is outside of.
func (p *planner) narrow(j *job, profile event.Tags) {
	p.gather(j)
	p.candidates.Narrow(profile)
	p.nameFields(j)
	if !p.candidates.Empty() {
		j.reload()
		return
	}
	// The ids must be noted all the same, or a resend would count once the player is inside an audience.
	for _, in := range j.inputs {
		in.outcome, in.answer, in.changed = call.Applied, call.Answer{}, false
		if !j.addID(in) {
			in.outcome = call.Duplicate
		}
	}
	j.conclude()
}

// observe updates changeRate after a batch's first runs.
func (p *planner) observe(jobs []*job) {
	const memory = 256 // players
	for _, j := range jobs {
		if !j.plan.onlyEvents {
			continue
		}
		p.changeRate -= p.changeRate / memory
		if j.write.Rev != 0 {
			p.changeRate += 1.0 / memory
		}
	}
}

// remember puts a commit into the cache. In shadow mode it first counts whether the cache would have misled:
// a stale entry is harmless, but one at the right revision must match what was read.
func (p *planner) remember(j *job) {
	switch {
	case p.modes.cache == switches.Off:
		p.cache.young, p.cache.old = nil, nil
		return
	case j.read.All || j.write.Erase:
		p.cache.forget(j.Player)
		return
	case j.write.Rev == 0:
		return
	case p.modes.cache == switches.Shadow:
		mirror := store.Read{Player: j.Player, Names: j.read.Names}
		if p.cache.fill(&mirror) && mirror.Rev == j.read.Rev {
			same := func(a, b store.Field) bool { return a.Name == b.Name && bytes.Equal(a.Value, b.Value) }
			p.engine.opts.Switches.RecordCache.Compared(!slices.EqualFunc(mirror.Fields, j.read.Fields, same))
		}
	}
	p.cache.learn(&j.read, &j.write)
}

func (p *planner) dropScratch() {
	p.candidates, p.cache = index.Candidates{}, recordCache{room: p.cache.room}
}
