package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/questd/questd/engine/cache"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// Profiles keeps profiles outside the store, in MySQL.
//
// A changed profile is first committed to the player's profile field, with all that it does to quests. Save then
// moves it out, and leaves a stamp in the field: the version below which no copy may be used.
type Profiles interface {
	// Cached is called on a lane. An entry that cannot be read is not found.
	Cached(ctx context.Context, entries []store.CachedProfile)
	// Read returns a copy that meets the stamp. forWrite asks the server that a write will need.
	Read(ctx context.Context, player string, stamp int64, forWrite bool) (store.Profile, error)
	// Save does not block. It calls done, if that is not nil, once the profile is out or has failed to get out.
	Save(player string, done func(error))
}

var errNoProfiles = fault.New(fault.Unavailable, "the player's profile is in MySQL, and this node has no --mysql")

// profileSource says where a job's run gets the profile from.
type profileSource uint8

const (
	profileInRecord profileSource = iota // the profile field holds it, or there is none
	profileFetched                       // the turn holds a copy from outside
	profileUnused                        // the run is not expected to read it
)

// fetchedProfile is a turn's copy of a profile from outside the store.
type fetchedProfile struct {
	store.Profile
	found    bool
	forWrite bool
	lost     error // MySQL no longer has the version that the stamp names
}

// A profileFinder gets the profiles that a batch's runs need from outside the store.
type profileFinder struct {
	*batch
	asking  []*job // look in the shared cache, each with its entry
	entries []store.CachedProfile
}

// find gets a copy for each job that is about to run and needs one, or parks the job.
func (f *profileFinder) find(jobs []*job) {
	profiles := f.engine.opts.Profiles
	f.asking, f.entries = f.asking[:0], f.entries[:0]
	for j := range at(toRun, jobs) {
		j.profile = profileUnused
		if f.live.Catalog().UsesProfile || j.usesAll() {
			f.locate(j)
		}
	}
	if len(f.asking) == 0 {
		return
	}
	ctx, cancel := storeContext()
	defer cancel()
	profiles.Cached(ctx, f.entries)
	for i, j := range f.asking {
		entry := &f.entries[i]
		if entry.Found && entry.Meets(j.profileStamp()) {
			j.State.profile = fetchedProfile{Profile: entry.Profile, found: true}
		} else {
			f.fetch(j, false)
		}
	}
}

func (j *job) profileStamp() int64 { return store.StampOf(j.record.Field(record.ProfileField)) }

func (f *profileFinder) locate(j *job) {
	profiles := f.engine.opts.Profiles
	stamp := j.profileStamp()
	inRecord := stamp == 0 && (profiles == nil || j.record.Field(record.ProfileField) != nil)
	if inRecord {
		j.profile = profileInRecord
		if profiles == nil {
			return
		}
		profiles.Save(j.Player, nil) // an earlier move out has not happened
	}
	if !f.needed(j) {
		return
	}
	if !inRecord {
		j.profile = profileFetched
	}
	have := &j.State.profile
	switch {
	case profiles == nil:
		if !j.checkFirst() {
			j.fail(errNoProfiles, playerTrouble)
		}
	case !have.forWrite && slices.ContainsFunc(j.inputs, func(in *input) bool { return in.op.writesProfile }):
		f.fetch(j, true) // so that nothing changes while MySQL is down
	case inRecord:
	case have.lost != nil:
		f.lost(j)
	case !have.found || !have.Meets(stamp):
		f.asking = append(f.asking, j)
		f.entries = append(f.entries, store.CachedProfile{Player: j.Player})
	}
}

// usesAll reports whether the job's run is known to go through all of the player's quests.
func (j *job) usesAll() bool {
	return j.State.usesAll || slices.ContainsFunc(j.inputs, func(in *input) bool {
		return in.request != nil && (in.op.narrow == nil || !in.op.narrow(in.request))
	})
}

func (j *job) catalogUsesProfile() bool {
	old := j.State.facts.Old
	return j.batch.live.Catalog().UsesProfile || old != nil && old.UsesProfile
}

// missedProfile reports whether a run without the profile went beyond the quests that its inputs name, to one that
// may read it: because a deadline was due, or to show a quest's prerequisites.
func (r *rules) missedProfile(j *job) bool {
	if j.profile != profileUnused || !j.catalogUsesProfile() || j.State.usesAll {
		return false
	}
	if r.player.AllAtHand() {
		return true
	}
	if !slices.ContainsFunc(j.inputs, func(in *input) bool { return in.request != nil }) {
		return false
	}
	for field := range r.player.QuestsAtHand() {
		q := r.live.Catalog().QuestOfField(field)
		if q != nil && q.UsesProfile() {
			return true
		}
	}
	return false
}

// needed reports whether the job's run is expected to read the profile. missedProfile catches the rest.
func (f *profileFinder) needed(j *job) bool {
	if j.inputs[0].erases() {
		return false
	}
	if j.usesAll() && j.catalogUsesProfile() {
		return true
	}
	return slices.ContainsFunc(j.inputs, func(in *input) bool {
		req := in.request
		switch {
		case req == nil:
			attr := in.attrOf(f.live)
			return attr != nil && f.live.EventReachesProfile(attr, &in.event, f.modes.prefilter == switches.On)
		case in.op.readsProfile || in.op.writesProfile:
			return true
		case req.Quest != nil && f.live.QuestReachesProfile(*req.Quest):
			return true
		default:
			return slices.ContainsFunc(req.Only, f.live.QuestReachesProfile)
		}
	})
}

func (f *profileFinder) fetch(j *job, forWrite bool) {
	if j.checkFirst() { // the stamp may be that of a player who has since been erased
		return
	}
	profiles, player, stamp := f.engine.opts.Profiles, j.Player, j.profileStamp()
	j.park(fetchTimeout, func(ctx context.Context, state *turnState) error {
		profile, err := profiles.Read(ctx, player, stamp, forWrite)
		switch {
		case err == nil:
			state.profile = fetchedProfile{Profile: profile, found: true, forWrite: forWrite}
		case errors.Is(err, store.ErrProfileLost):
			state.profile = fetchedProfile{forWrite: forWrite, lost: err}
		default:
			return err
		}
		return nil
	})
}

// lost lets through only a PUT, which needs nothing of the old profile, and only by itself.
func (f *profileFinder) lost(j *job) {
	switch {
	case !j.inputs[0].is(call.PutProfile):
		why := fault.From(j.State.profile.lost)
		j.State.profile = fetchedProfile{}
		j.fail(why, playerTrouble)
	case len(j.inputs) > 1:
		j.split()
	}
}

// profileJSON returns the profile for the job's run, or nil.
func (j *job) profileJSON() []byte {
	switch {
	case j.profile == profileInRecord:
		return j.record.Field(record.ProfileField)
	case j.profile == profileFetched && len(j.State.profile.JSON) > 0:
		return j.State.profile.JSON
	default:
		return nil
	}
}

// withProfile is a player's fields, with the profile itself where the store may hold only a stamp.
type withProfile struct {
	*cache.Player
	profile []byte
}

func (f *withProfile) Field(name string) []byte {
	if name == record.ProfileField {
		return f.profile
	}
	return f.Player.Field(name)
}

// answerAfterSave holds back the answer to a committed change of profile until the profile is in MySQL.
func answerAfterSave(profiles Profiles, player string, in *input) {
	if profiles == nil || !in.op.writesProfile || in.answer.Err != nil {
		return
	}
	done := in.done
	in.done = func(answer call.Answer) {
		profiles.Save(player, func(err error) {
			if err != nil {
				why := fault.New(fault.Unavailable, "the profile is in force, but not yet in MySQL: %v", err)
				answer = call.Answer{Err: why}
			}
			done(answer)
		})
	}
}
