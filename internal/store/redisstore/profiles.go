package redisstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// A cached profile is "format version JSON". One in another format is a miss.
const profileFormat = "1 "

// ARGV: the entry, its time to live in ms, and the highest version that it replaces, or "" for any.
var putProfileScript = newScript(`#!lua
local old = redis.pcall('GET', KEYS[1])
local version = ARGV[3] ~= '' and type(old) == 'string' and string.match(old, '^1 (%d+) ')
if version and tonumber(version) > tonumber(ARGV[3]) then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`)

// GetProfiles implements store.ProfileCache.
func (s *Store) GetProfiles(ctx context.Context, entries []store.CachedProfile) (failed error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	calls := make([]*redis.Cmd, len(entries))
	for i := range entries {
		calls[i] = redis.NewCmd(ctx, "get", s.keys.profile(entries[i].Player))
	}
	send(ctx, s.db, calls)
	for i, call := range calls {
		text, err := call.Text()
		if !errors.Is(err, redis.Nil) {
			failed = cmp.Or(failed, err)
		}
		entries[i].Profile, entries[i].Found = decodeProfile([]byte(text))
	}
	return failed
}

func decodeProfile(entry []byte) (store.Profile, bool) {
	rest, known := bytes.CutPrefix(entry, []byte(profileFormat))
	digits, body, whole := bytes.Cut(rest, []byte(" "))
	if !known || !whole {
		return store.Profile{}, false
	}
	version, err := strconv.ParseInt(string(digits), 10, 64)
	return store.Profile{Version: version, JSON: body}, err == nil
}

// PutProfiles implements store.ProfileCache.
func (s *Store) PutProfiles(ctx context.Context, entries []store.CachedProfile) error {
	calls := make([]*redis.Cmd, len(entries))
	for i, e := range entries {
		version := strconv.FormatInt(e.Version, 10)
		entry := profileFormat + version + " " + string(e.JSON)
		if e.Force {
			version = ""
		}
		calls[i] = putProfileScript.call(ctx, []any{s.keys.profile(e.Player)}, entry, e.TTL.Milliseconds(), version)
	}
	return s.runAll(ctx, putProfileScript, calls)
}
