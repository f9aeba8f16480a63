package store

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"time"
)

// ErrProfileLost says that MySQL answered, but not with the profile that the player's stamp names.
var ErrProfileLost = errors.New("MySQL has lost the player's profile; PUT it again")

// Profile is a copy of a player's profile in MySQL.
type Profile struct {
	Version int64
	JSON    []byte // empty if the player has none
}

// Meets reports whether the copy may be served to a player with this stamp, which is 0 if there is none.
func (p Profile) Meets(stamp int64) bool { return stamp == 0 || p.Version >= stamp && len(p.JSON) > 0 }

// stampHead begins a stamp. It is JSON but not an object, so that nothing can take it for a profile.
const stampHead = `"mysql:`

// ProfileStamp is what a player's profile field holds once that version of the profile is in MySQL.
func ProfileStamp(version int64) []byte {
	return append(strconv.AppendInt([]byte(stampHead), version, 10), '"')
}

// StampOf returns the version in a profile field, or 0 if the field is absent or holds the profile itself.
func StampOf(field []byte) int64 {
	digits, stamped := bytes.CutPrefix(field, []byte(stampHead))
	if !stamped {
		return 0
	}
	version, err := strconv.ParseInt(string(bytes.TrimSuffix(digits, []byte(`"`))), 10, 64)
	if err != nil {
		return 0
	}
	return max(version, 0)
}

// CachedProfile is one player's entry in a ProfileCache.
type CachedProfile struct {
	Player string
	Profile
	Found bool // set by GetProfiles

	TTL   time.Duration
	Force bool // replace even a higher version
}

// ProfileCache holds copies of profiles for a while. Each call is one round trip, and returns the first error.
type ProfileCache interface {
	GetProfiles(ctx context.Context, entries []CachedProfile) error
	// PutProfiles leaves an entry of a higher version alone, so a slow reader cannot undo a write.
	PutProfiles(ctx context.Context, entries []CachedProfile) error
}
