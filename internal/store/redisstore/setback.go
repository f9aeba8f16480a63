package redisstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

var _ store.Setbacks = (*Store)(nil)

// Standing is what a store records of its setbacks. Times are on Redis's clock, and 0 for never.
type Standing struct {
	Reasons    []string // of the setbacks that nobody has accepted
	AcceptedMs int64    // the last accept
	ClearedMs  int64    // the last accept that found a setback
}

// Err is the refusal that nodes answer with, or nil.
func (s Standing) Err() error {
	if len(s.Reasons) == 0 {
		return nil
	}
	return fault.New(fault.Unavailable, "the store went back: %s; restore what is missing if you can, "+
		"then run `questd store accept`", strings.Join(s.Reasons, "; "))
}

// Standing reads the record, also while the store is halted.
func (s *Store) Standing(ctx context.Context) (Standing, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	record, err := s.direct.db.HGetAll(ctx, s.keys.setbacks()).Result()
	reasons := map[string]bool{}
	for field, reason := range record {
		if strings.HasPrefix(field, "open:") {
			reasons[reason] = true
		}
	}
	standing := Standing{Reasons: slices.Sorted(maps.Keys(reasons))}
	standing.AcceptedMs, _ = strconv.ParseInt(record["accepted"], 10, 64) // absent is 0
	standing.ClearedMs, _ = strconv.ParseInt(record["cleared"], 10, 64)
	return standing, err
}

// setbackScript records a setback, unless it has been accepted.
//
//	KEYS   the record
//	ARGV   the id, the reason
//	reply  1 if it has been accepted
var setbackScript = newScript(`#!lua flags=allow-oom
if redis.call('HEXISTS', KEYS[1], 'accepted:' .. ARGV[1]) == 1 then return 1 end
redis.call('HSETNX', KEYS[1], 'open:' .. ARGV[1], ARGV[2])
return 0`)

// WentBack implements store.Setbacks.
func (s *Store) WentBack(ctx context.Context, setback store.Setback) (accepted bool, err error) {
	accepted, err = s.direct.runOne(ctx, setbackScript, []any{s.keys.setbacks()}, setback.ID, setback.Reason).Bool()
	if err == nil && !accepted {
		s.halt(setback.Reason)
	}
	return accepted, err
}

// acceptScript marks every open setback as accepted.
//
//	KEYS   a key for the reply, the record
//	reply  their reasons
var acceptScript = newOnceScript(`
local time = redis.call('TIME')
local last = redis.call('HGET', KEYS[2], 'accepted') or 0
local now = string.format('%.0f', math.max(time[1] * 1000 + math.floor(time[2] / 1000), last + 1))
local record, reasons = redis.call('HGETALL', KEYS[2]), {}
for i = 1, #record, 2 do
  local id = string.match(record[i], '^open:(.*)$')
  if id then
    redis.call('HDEL', KEYS[2], record[i])
    redis.call('HSET', KEYS[2], 'accepted:' .. id, record[i + 1], 'cleared', now)
    reasons[#reasons + 1] = record[i + 1]
  end
end
redis.call('HSET', KEYS[2], 'accepted', now)
return reasons`)

// Accept takes what Redis holds now for the truth, and returns the reasons that had halted the fleet.
func Accept(ctx context.Context, opts Options) (reasons []string, err error) {
	s, _, err := dial(ctx, opts, nil)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.readInfo(ctx, 0); err != nil {
		return nil, err
	}
	if err := s.skipOutboxNumbers(ctx); err != nil {
		return nil, err
	}
	reasons, err = s.runOne(ctx, acceptScript, []any{s.keys.docReply(rand.Text()), s.keys.setbacks()}).StringSlice()
	slices.Sort(reasons)
	return slices.Compact(reasons), err
}

// skipScript moves outboxes' numbers to Redis's clock in microseconds, which no count of entries has outrun.
//
//	KEYS  the outboxes of one partition
var skipScript = newScript(`#!lua flags=allow-oom
local time = redis.call('TIME')
local id = string.format('0-%.0f', time[1] * 1000000 + time[2])
for _, outbox in ipairs(KEYS) do
  if redis.pcall('XADD', outbox, id, 'l', '') == id then redis.call('XDEL', outbox, id) end
end
return 0`)

// skipOutboxNumbers keeps the numbers of lost entries from being used again: team sums and history would skip them.
func (s *Store) skipOutboxNumbers(ctx context.Context) error {
	calls := make([]*redis.Cmd, s.info.Partitions)
	for i := range calls {
		var outboxes []any
		for _, key := range s.keys.in(i).outboxes {
			outboxes = append(outboxes, key)
		}
		calls[i] = skipScript.call(ctx, outboxes)
	}
	return s.runAll(ctx, skipScript, calls)
}

// Halted says why the store refuses every call, or returns nil.
func (s *Store) Halted() error {
	if why := cmp.Or(s.halted.Load(), s.suspected.Load()); why != nil {
		return why.Err()
	}
	return nil
}

// halt waits for Guard, so that a node can start on a store that went back, and say so.
func (s *Store) halt(reasons ...string) {
	if len(reasons) == 0 || !s.guarding.Load() {
		return
	}
	why := Standing{Reasons: reasons}
	if s.halted.Swap(&why) == nil {
		s.log.Error("this node answers unavailable", "error", why.Err())
	}
}

// gate is the go-redis hook by which a halted store sends nothing.
type gate struct{ store *Store }

func (gate) DialHook(next redis.DialHook) redis.DialHook { return next }

func (g gate) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := g.store.Halted(); err != nil {
			cmd.SetErr(err)
			return err
		}
		return g.passOn(next(ctx, cmd))
	}
}

func (g gate) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if err := g.store.Halted(); err != nil {
			for _, cmd := range cmds {
				cmd.SetErr(err)
			}
			return err
		}
		return g.passOn(next(ctx, cmds))
	}
}

// passOn hears of a loss that a new connection has found.
func (g gate) passOn(err error) error {
	if errors.Is(err, errMissing) {
		return g.store.foundMissing()
	}
	return err
}
