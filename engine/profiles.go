package engine

import (
	"context"
	"errors"
	"slices"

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
	profileUnused                        // it is outside, and the run cannot read it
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
	lent    []store.Field
}

// find gets a copy for each job that is about to run and needs one, or parks the job.
func (f *profileFinder) find(jobs []*job) {
	profiles := f.engine.opts.Profiles
	f.asking, f.entries = f.asking[:0], f.entries[:0]
	for j := range at(toRun, jobs) {
		if j.read.All || f.live.Catalog().UsesProfile {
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

func (j *job) profileStamp() int64 { return store.StampOf(valueOf(j.read.Fields, record.ProfileField)) }

func (f *profileFinder) locate(j *job) {
	profiles := f.engine.opts.Profiles
	stamp := j.profileStamp()
	inRecord := stamp == 0 && (profiles == nil || valueOf(j.read.Fields, record.ProfileField) != nil)
	j.profile = profileUnused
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
		j.fail(errNoProfiles, playerTrouble)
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

// needed reports whether the job's run can read the profile. A run that goes beyond the quests which its inputs
// name, as when a deadline is due, first asks for the whole player, and so comes here again.
func (f *profileFinder) needed(j *job) bool {
	if j.inputs[0].erases() {
		return false
	}
	old := j.State.facts.Old
	if j.read.All && (f.live.Catalog().UsesProfile || old != nil && old.UsesProfile) {
		return true
	}
	return slices.ContainsFunc(j.inputs, func(in *input) bool {
		req := in.request
		switch {
		case req == nil:
			return in.attr != nil && f.live.EventReachesProfile(in.attr, &in.event, f.modes.prefilter == switches.On)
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
	if j.plan.cached { // the stamp may be that of a player who has since been erased
		j.State.tries++
		j.stage = done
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

// lend puts the job's copy in the place of the stamp, and returns the fields as they were read.
func (f *profileFinder) lend(j *job) (asRead []store.Field) {
	asRead = j.read.Fields
	if j.profile == profileInRecord {
		return asRead
	}
	f.lent = append(f.lent[:0], asRead...)
	f.lent = slices.DeleteFunc(f.lent, func(field store.Field) bool { return field.Name == record.ProfileField })
	if j.profile == profileFetched && len(j.State.profile.JSON) > 0 {
		f.lent = append(f.lent, store.Field{Name: record.ProfileField, Value: j.State.profile.JSON})
	}
	j.read.Fields = f.lent
	return asRead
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
