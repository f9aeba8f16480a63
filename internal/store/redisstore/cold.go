package redisstore

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

var _ store.Sinkable = (*Store)(nil)

// vacantSpan is how long the archive's "no such player" is remembered. A sink ends it at once.
const vacantSpan = 10 * time.Minute

// lostReply is a script's reply where the bitmap is lost. Its other replies are a store.Hindrance.
const lostReply = -1

// Idle implements store.Sinkable.
func (s *Store) Idle(
	ctx context.Context, partition int, after store.Activity, untilMs int64, limit int,
) (idle []store.Activity, err error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	by := redis.ZRangeArgs{
		Key: s.keys.in(partition).activity, Start: after.Ms, Stop: untilMs, ByScore: true, Count: int64(limit),
	}
	for ; len(idle) == 0; by.Offset += by.Count { // again only past those who share after's millisecond
		page, err := s.db.ZRangeArgsWithScores(ctx, by).Result()
		if err != nil || len(page) == 0 {
			return nil, err
		}
		for _, z := range page {
			player, _ := z.Member.(string)
			if ms := int64(z.Score); ms > after.Ms || player > after.Player {
				idle = append(idle, store.Activity{Ms: ms, Player: player})
			}
		}
	}
	return idle, nil
}

// Snapshots implements store.Sinkable.
func (s *Store) Snapshots(ctx context.Context, players []string) ([]store.Snapshot, error) {
	type asked struct {
		loading
		locked, owed, bytes *redis.IntCmd
		active              *redis.FloatCmd
		erased              *redis.BoolCmd
	}
	asks := make([]asked, len(players))
	_ = s.pipelined(ctx, func(pipe redis.Pipeliner) { // each command holds its own error
		for i, player := range players {
			p, a := s.keys.of(player), &asks[i]
			a.all = redis.NewStringSliceCmd(ctx, "hgetall", p.player(player))
			_ = pipe.Process(ctx, a.all)
			a.locked, a.owed = pipe.Exists(ctx, p.lock(player)), pipe.Exists(ctx, p.grants(player))
			a.active, a.erased = pipe.ZScore(ctx, p.activity, player), pipe.HExists(ctx, p.erased, player)
			a.bytes = pipe.MemoryUsage(ctx, p.player(player))
		}
	})
	snapshots := make([]store.Snapshot, len(players))
	for i, a := range asks {
		if err := cmp.Or(a.locked.Err(), a.owed.Err(), a.erased.Err()); err != nil {
			return nil, err
		}
		if err := cmp.Or(a.all.Err(), a.active.Err()); err != nil && !isReply(err) {
			return nil, err
		}
		var read store.Read
		damage := a.readAll(&read)
		slices.SortFunc(read.Fields, func(a, b store.Field) int { return strings.Compare(a.Name, b.Name) })
		snap := &snapshots[i]
		snap.Copy = store.Copy{Player: players[i], Rev: read.Rev, ActiveMs: int64(a.active.Val()), Fields: read.Fields}
		snap.Bytes = a.bytes.Val()
		if snap.Bytes == 0 { // some hosts deny MEMORY
			for _, f := range read.Fields {
				snap.Bytes += int64(len(f.Name) + len(f.Value))
			}
		}
		switch {
		case damage != nil:
			snap.Hindrance = store.IsDamaged
		case read.Rev == 0 || a.erased.Val():
			snap.Hindrance = store.HasChanged
		case a.locked.Val() > 0:
			snap.Hindrance = store.IsLocked
		case a.owed.Val() > 0:
			snap.Hindrance = store.IsOwed
		}
	}
	return snapshots, nil
}

// coldLua names the keys that coldKeys gives. ARGV[1] is always the player.
const coldLua = `
local call, player, bitmap, erased, activity, hash, lock, grants, vacant = redis.call, ARGV[1], unpack(KEYS)
local LOST, DONE, LOCKED, OWED, CHANGED = -1, 0, 1, 2, 3
`

func (s *Store) coldKeys(player string) []any {
	p := s.keys.of(player)
	return []any{p.bitmap, p.erased, p.activity, p.player(player), p.lock(player), p.grants(player), p.vacant(player)}
}

// evictScript's ARGV: the player, the archive, the revision, the mark's page and bits.
var evictScript = newScript(`#!lua flags=allow-oom` + bitsLua + coldLua + `
if call('HGET', bitmap, 'archive') ~= ARGV[2] then return LOST end
if redis.pcall('HGET', hash, 'r') ~= ARGV[3] or call('HEXISTS', erased, player) == 1 then return CHANGED end
if call('EXISTS', lock) == 1 then return LOCKED end
if call('EXISTS', grants) == 1 then return OWED end
set_bits(bitmap, ARGV[4], ARGV[5], true)
call('ZREM', activity, player)
call('UNLINK', hash, vacant)
call('HINCRBY', bitmap, 'sunk', 1)
return DONE`)

func hindranceOf(call *redis.Cmd) (store.Hindrance, error) {
	reply, err := call.Int()
	if reply == lostReply {
		return 0, store.ErrBitmapLost
	}
	return store.Hindrance(reply), err
}

// Evict implements store.Sinkable.
func (s *Store) Evict(ctx context.Context, archive string, copies []store.Copy) ([]store.Hindrance, error) {
	since := s.keys.pairing.since.Load()
	if since == nil {
		return nil, store.ErrBitmapLost
	}
	// By then every node has stopped believing that there is no cold tier. The margin is for their clocks' rates.
	time.Sleep(time.Until(since.Add(unpairedSpan + unpairedSpan/10)))

	calls := make([]*redis.Cmd, len(copies))
	for i, c := range copies {
		m := markOf(c.Player, s.info.Partitions)
		calls[i] = evictScript.call(ctx, s.coldKeys(c.Player), c.Player, archive, c.Rev, m.page, m.bits)
	}
	s.run(ctx, evictScript, calls)
	hindrances := make([]store.Hindrance, len(copies))
	for i, call := range calls {
		var err error
		if hindrances[i], err = hindranceOf(call); err != nil {
			return nil, err
		}
	}
	return hindrances, nil
}

// claimScript's ARGV: the player, the archive, the token, the lock's span, vacantSpan.
var claimScript = newScript(`#!lua flags=allow-oom` + coldLua + `
if call('HEXISTS', hash, 'r') == 1 then return CHANGED end
if call('HGET', bitmap, 'archive') ~= ARGV[2] then return LOST end
if call('HEXISTS', erased, player) == 1 then
  call('SET', vacant, '', 'PX', ARGV[5])
  return CHANGED
end
return (call('SET', lock, ARGV[3], 'NX', 'GET', 'PX', ARGV[4]) or ARGV[3]) == ARGV[3] and DONE or LOCKED`)

// Claim implements store.Sinkable.
func (s *Store) Claim(ctx context.Context, archive, token string, thawings []*store.Thawing) {
	s.thawStep(ctx, claimScript, thawings, func(t *store.Thawing) []any {
		return []any{t.Player, archive, token, lockSpanMs, vacantSpan.Milliseconds()}
	})
}

// restoreScript has no #!lua line, so that a full Redis refuses its first write, and that alone.
// While the lock holds nobody can have made, sunk or erased the player, so the copy is the newest.
//
//	ARGV   the player, the token, vacantSpan or 0, then for a copy: its activity, and its names and values
var restoreScript = newScript(coldLua + `
if call('GET', lock) ~= ARGV[2] then return call('HEXISTS', hash, 'r') == 1 and CHANGED or LOCKED end
if ARGV[4] then
  for i = 5, #ARGV, 2000 do
    local reply = redis.pcall('HSET', hash, unpack(ARGV, i, math.min(i + 1999, #ARGV)))
    if type(reply) == 'table' then
      call('DEL', lock)
      return reply
    end
  end
  redis.pcall('ZADD', activity, ARGV[4], player)
  if call('HEXISTS', bitmap, 'sunk') == 1 then call('HINCRBY', bitmap, 'sunk', -1) end
end
call('DEL', lock)
if ARGV[3] ~= '0' then call('SET', vacant, '', 'PX', ARGV[3]) end
return DONE`)

// Restore implements store.Sinkable.
func (s *Store) Restore(ctx context.Context, token string, thawings []*store.Thawing) {
	s.thawStep(ctx, restoreScript, thawings, func(t *store.Thawing) []any {
		switch {
		case t.Vacant:
			return []any{t.Player, token, vacantSpan.Milliseconds()}
		case t.Rev == 0:
			return []any{t.Player, token, 0}
		}
		args := append(make([]any, 0, 6+2*len(t.Fields)), t.Player, token, 0, t.ActiveMs, revisionField, t.Rev)
		for _, f := range t.Fields {
			args = append(args, f.Name, f.Value)
		}
		return args
	})
}

func (s *Store) thawStep(
	ctx context.Context, step *script, thawings []*store.Thawing, argsOf func(*store.Thawing) []any,
) {
	calls := make([]*redis.Cmd, len(thawings))
	for i, t := range thawings {
		calls[i] = step.call(ctx, s.coldKeys(t.Player), argsOf(t)...)
	}
	s.run(ctx, step, calls)
	for i, t := range thawings {
		t.Hindrance, t.Err = hindranceOf(calls[i])
	}
}

// Locate implements store.Sinkable.
func (s *Store) Locate(ctx context.Context, players []string) ([]store.Location, error) {
	type asked struct {
		rev, erased *redis.SliceCmd
		mark        lookup
	}
	asks := make([]asked, len(players))
	_ = s.pipelined(ctx, func(pipe redis.Pipeliner) { // each command holds its own error
		for i, player := range players {
			p := s.keys.of(player)
			asks[i] = asked{
				pipe.HMGet(ctx, p.player(player), revisionField), pipe.HMGet(ctx, p.erased, player), s.lookUp(ctx, pipe, player),
			}
		}
	})
	paired, err := s.paired(ctx)
	if err != nil {
		return nil, err
	}
	locations := make([]store.Location, len(players))
	for i, a := range asks {
		l := &locations[i]
		if l.Marked, l.Lost, err = a.mark.result(); cmp.Or(err, a.erased.Err()) != nil {
			return nil, cmp.Or(err, a.erased.Err())
		}
		l.Lost = l.Lost && paired
		if stamp, pending := a.erased.Val()[0].(string); pending {
			l.Erased = readErasure(players[i], stamp)
		}
		// A damaged hash is hot all the same.
		if err := a.rev.Err(); redis.HasErrorPrefix(err, "WRONGTYPE") {
			l.Rev = 1
		} else if err != nil {
			return nil, err
		} else if rev, hot := a.rev.Val()[0].(string); hot {
			l.Rev, _ = parseRevision(rev)
			l.Rev = max(l.Rev, 1)
		}
	}
	return locations, nil
}

// readErasure reads what commit.lua notes: "revision token".
func readErasure(player, stamp string) store.Erasure {
	number, _, _ := strings.Cut(stamp, " ")
	rev, _ := strconv.ParseInt(number, 10, 64) // 0 if the hash was damaged
	return store.Erasure{Player: player, Rev: rev, Stamp: stamp}
}

// Erasures implements store.Sinkable.
func (s *Store) Erasures(ctx context.Context, perPartition int) (erasures []store.Erasure, err error) {
	var pages []*redis.KeyValueSliceCmd
	err = s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for _, p := range s.keys.partitions {
			pages = append(pages, pipe.HRandFieldWithValues(ctx, p.erased, perPartition))
		}
	})
	for _, page := range pages {
		for _, note := range page.Val() {
			erasures = append(erasures, readErasure(note.Key, note.Value))
		}
	}
	return erasures, err
}

// endErasureScript's ARGV: the player, the stamp, 1 if the player was sunk, and a mark that is the player's alone.
var endErasureScript = newScript(`#!lua flags=allow-oom` + bitsLua + coldLua + `
if call('HGET', erased, player) ~= ARGV[2] then return CHANGED end
if ARGV[4] then set_bits(bitmap, ARGV[4], ARGV[5], false) end
if ARGV[3] == '1' and call('HEXISTS', bitmap, 'sunk') == 1 then call('HINCRBY', bitmap, 'sunk', -1) end
call('HDEL', erased, player)
call('DEL', vacant)
return DONE`)

// EndErasure implements store.Sinkable.
func (s *Store) EndErasure(ctx context.Context, e store.Erasure, wasSunk bool) error {
	args := []any{e.Player, e.Stamp, wasSunk}
	if _, numeric := store.NumericID(e.Player); numeric {
		m := markOf(e.Player, s.info.Partitions)
		args = append(args, m.page, m.bits)
	}
	return s.runOne(ctx, endErasureScript, s.coldKeys(e.Player), args...).Err()
}
