package census

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

// Profiles reads the profiles that are kept outside the store.
type Profiles interface {
	Cached(ctx context.Context, entries []store.CachedProfile)
	Read(ctx context.Context, player string, stamp int64, forWrite bool) (store.Profile, error)
}

// findProfiles puts each player's profile in the place of its stamp. What goes wrong is left in the read's Err.
func (t *tally) findProfiles(ctx context.Context, reads []*store.Read) {
	var seekers []*store.Read
	var entries []store.CachedProfile
	var stamps []int64
	for _, read := range reads {
		var stamp int64
		if i := slices.IndexFunc(read.Fields, func(f store.Field) bool { return f.Name == record.ProfileField }); i >= 0 {
			stamp = store.StampOf(read.Fields[i].Value)
			if stamp == 0 {
				continue // the profile itself is here
			}
			read.Fields = slices.Delete(read.Fields, i, i+1)
		}
		switch {
		case read.Err != nil || !t.catalog.UsesProfile:
		case t.profiles != nil:
			seekers, stamps = append(seekers, read), append(stamps, stamp)
			entries = append(entries, store.CachedProfile{Player: read.Player})
		case stamp != 0:
			read.Err = errUnreadable
		}
	}
	if len(seekers) == 0 {
		return
	}
	t.profiles.Cached(ctx, entries)
	var reading sync.WaitGroup // reads that wait together become one query
	for i, read := range seekers {
		reading.Go(func() {
			profile := entries[i].Profile
			if !entries[i].Found || !profile.Meets(stamps[i]) {
				profile, read.Err = t.profiles.Read(ctx, read.Player, stamps[i], false)
			}
			if errors.Is(read.Err, store.ErrProfileLost) {
				read.Err = errUnreadable
			} else if len(profile.JSON) > 0 {
				read.Fields = append(read.Fields, store.Field{Name: record.ProfileField, Value: profile.JSON})
			}
		})
	}
	reading.Wait()
}
