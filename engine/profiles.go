package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

// Profiles keeps profiles outside the store.
//
// A change is committed to the player's profile field as ever, with all that it does to quests. Save then
// moves it out and leaves a stamp, the version below which no copy may be served.
type Profiles interface {
	// Cached is called on a lane. An entry that cannot be read is not found.
	Cached(ctx context.Context, entries []store.CachedProfile)
	// Read returns a copy that meets the stamp. forWrite asks the server that a write will need.
	Read(ctx context.Context, player string, stamp int64, forWrite bool) (store.Profile, error)
	// Save does not block. It calls done, if that is not nil, once the profile is out or has failed to get out.
	Save(player string, done func(error))
}

var errNoProfiles = fault.New(fault.Unavailable, "the player's profile is in MySQL, and this node has no --mysql")

// heldProfile is the copy that a turn has fetched.
type heldProfile struct {
	store.Profile
	held     bool
	forWrite bool
	lost     error
}

func writesProfile(in *input) bool {
	return in.request != nil && (in.request.Op == call.PutProfile || in.request.Op == call.PatchProfile)
}

// findProfiles follows a load. It gets a copy for each job that needs one, or parks the job.
func (w *worker) findProfiles(jobs []*job) {
	w.seekers, w.sought = w.seekers[:0], w.sought[:0]
	for _, j := range jobs {
		if j.over || !j.read.All && !w.live.Catalog().UsesProfile {
			continue
		}
		field := valueOf(j.read.Fields, record.ProfileField)
		j.stamp = store.StampOf(field)
		j.profileHere = j.stamp == 0 && (field != nil || w.opts.Profiles == nil)
		if j.profileHere && w.opts.Profiles == nil {
			continue
		}
		if j.profileHere {
			w.opts.Profiles.Save(j.Player, nil)
		}
		if j.needsProfile = w.needsProfile(j); j.needsProfile {
			w.seek(j)
		}
	}
	if len(w.seekers) == 0 {
		return
	}
	ctx, cancel := storeContext()
	defer cancel()
	w.opts.Profiles.Cached(ctx, w.sought)
	for i, j := range w.seekers {
		if entry := &w.sought[i]; entry.Found && entry.Meets(j.stamp) {
			j.State.profile = heldProfile{Profile: entry.Profile, held: true}
		} else {
			w.fetchProfile(j, false)
		}
	}
}

func (w *worker) seek(j *job) {
	have := &j.State.profile
	switch {
	case w.opts.Profiles == nil:
		w.fail(j, errNoProfiles, ownTrouble)
	case !have.forWrite && slices.ContainsFunc(j.inputs, writesProfile):
		w.fetchProfile(j, true) // so that nothing changes while MySQL is down
	case j.profileHere:
	case have.lost != nil:
		w.lostProfile(j)
	case !have.held || !have.Meets(j.stamp):
		w.seekers, w.sought = append(w.seekers, j), append(w.sought, store.CachedProfile{Player: j.Player})
	}
}

func (w *worker) fetchProfile(j *job, forWrite bool) {
	if j.distrust() {
		j.State.tries++
		j.over = true // the lane's cache may hold the stamp of a player who has since been erased
		return
	}
	profiles, player, stamp, have := w.opts.Profiles, j.Player, j.stamp, &j.State.profile
	w.fetch(j, func(ctx context.Context, _ *effect.Facts) error {
		profile, err := profiles.Read(ctx, player, stamp, forWrite)
		switch {
		case err == nil:
			*have = heldProfile{Profile: profile, held: true, forWrite: forWrite}
		case errors.Is(err, store.ErrProfileLost):
			*have = heldProfile{forWrite: forWrite, lost: err}
		default:
			return err
		}
		return nil
	})
}

// lostProfile lets through only a PUT, which needs nothing of the old profile, and only on its own.
func (w *worker) lostProfile(j *job) {
	switch first := j.inputs[0].request; {
	case first == nil || first.Op != call.PutProfile:
		lost := j.State.profile.lost
		j.State.profile = heldProfile{}
		w.fail(j, fault.From(lost), ownTrouble)
	case len(j.inputs) > 1:
		j.State.singly, j.over = true, true
	}
}

// lendProfile puts the job's copy in the place of the stamp, and returns the fields as they were read.
func (w *worker) lendProfile(j *job) (read []store.Field) {
	read = j.read.Fields
	var profile []byte
	if j.needsProfile {
		profile = j.State.profile.JSON
	}
	if j.profileHere || j.stamp == 0 && len(profile) == 0 {
		return read
	}
	w.lent = slices.DeleteFunc(append(w.lent[:0], read...), func(f store.Field) bool { return f.Name == record.ProfileField })
	if len(profile) > 0 {
		w.lent = append(w.lent, store.Field{Name: record.ProfileField, Value: profile})
	}
	j.read.Fields = w.lent
	return read
}

// saveProfile holds back the answer to a committed change until the profile is in MySQL.
func (w *worker) saveProfile(j *job, in *input) {
	if w.opts.Profiles == nil || !writesProfile(in) || in.answer.Err != nil {
		return
	}
	profiles, player, done := w.opts.Profiles, j.Player, in.done
	in.done = func(answer call.Answer) {
		profiles.Save(player, func(err error) {
			if err != nil {
				answer = call.Answer{Err: fault.New(fault.Unavailable, "the profile is in force, but not yet in MySQL: %v", err)}
			}
			done(answer)
		})
	}
}
