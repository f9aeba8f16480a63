package redisstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// Info implements store.Store.
func (s *Store) Info() store.Info { return s.info }

// infoScript declares flags, which Redis before version 7 cannot compile.
var infoScript = newScript(`#!lua flags=allow-oom
return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET') or ARGV[1]`)

func (s *Store) readOrCreate(ctx context.Context, partitions int, testClock bool) (store.Info, error) {
	fresh, err := store.NewInfo(partitions)
	if err != nil {
		return store.Info{}, err
	}
	fresh.TestClock = testClock
	stored, err := s.runOne(ctx, infoScript, []any{s.keys.info()}, jsonout.Must(fresh)).Text()
	if redis.HasErrorPrefix(err, "Error compiling script") {
		return store.Info{}, errors.New("questd needs Redis 7 or later")
	} else if err != nil {
		return store.Info{}, err
	}
	return s.decodeInfo(stored, partitions)
}

func (s *Store) decodeInfo(stored string, partitions int) (store.Info, error) {
	var info store.Info
	if err := json.Unmarshal([]byte(stored), &info); err != nil {
		return store.Info{}, fmt.Errorf("the key %s does not describe a questd store: %w", s.keys.info(), err)
	}
	return info, info.Check(partitions)
}

// raiseScript takes every live node for an old one, as a new one sends no heartbeat before the format is raised.
//
//	KEYS   the store's description, the heartbeats
//	ARGV   the new description
//	reply  the description that stands, then the names of the nodes that are in the way
var raiseScript = newScript(`#!lua flags=allow-oom
local reply = {redis.call('GET', KEYS[1])}
if cjson.decode(reply[1]).format >= cjson.decode(ARGV[1]).format then return reply end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for _, heartbeat in ipairs(redis.call('HVALS', KEYS[2])) do
  local deadline, record = string.match(heartbeat, '^(%d+) (.*)$')
  if deadline and tonumber(deadline) > now then
    local node = cjson.decode(record)
    reply[#reply + 1] = node.name .. ' at ' .. node.http
  end
end
if #reply > 1 then return reply end
redis.call('SET', KEYS[1], ARGV[1])
return {ARGV[1]}`)

// RaiseFormat implements store.Store.
func (s *Store) RaiseFormat(ctx context.Context, former store.FormerDedupe) error {
	raised := s.info
	raised.Format, raised.FormerDedupe = store.Format, former
	reply, err := s.runOne(ctx, raiseScript, []any{s.keys.info(), s.keys.nodes()}, jsonout.Must(raised)).StringSlice()
	if err != nil {
		return err
	}
	if nodes := reply[1:]; len(nodes) > 0 {
		return fmt.Errorf("%w: %s; stop every old node, then start the new ones", store.ErrInUse, strings.Join(nodes, ", "))
	}
	stands, err := s.decodeInfo(reply[0], s.info.Partitions)
	if err == nil {
		s.info = stands
	}
	return err
}

// Inherit implements store.Movable.
func (s *Store) Inherit(ctx context.Context, from store.Info) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	s.info = s.info.Inheriting(from)
	return s.db.Set(ctx, s.keys.info(), jsonout.Must(s.info), 0).Err()
}
