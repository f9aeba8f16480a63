package redisstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// A partition's bitmap is one hash, so that it is lost whole or not at all, and memory goes only to
// the pages that hold a bit. Stored data depends on all of this.
const (
	archiveField = "archive" // whose bitmap it is; without this field it is lost
	sunkField    = "sunk"    // how many players are sunk

	pageBits     = 256 // bit n is 1<<(n%8) of byte n/8; a page ends with its last byte that is not 0
	hashedPages  = 4096
	hashedPrefix = "h" // a numeric id's page is named by its number alone
)

// mark is a player's bits. A numeric id has one of its own. Any other id has three that others may
// share, as in a Bloom filter, and all in one page, so that one read finds them.
type mark struct{ page, bits string }

func markOf(player string, partitions int) mark {
	if id, numeric := store.NumericID(player); numeric {
		block := id / uint64(partitions)
		return mark{strconv.FormatUint(block/pageBits, 10), string([]byte{byte(block % pageBits)})}
	}
	// The partition has used up the hash's low bits.
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], xxhash.Sum64String(player))
	return mark{hashedPrefix + strconv.Itoa(int(binary.BigEndian.Uint16(sum[:]))%hashedPages), string(sum[2:5])}
}

func hasBit(page string, n int) bool { return n/8 < len(page) && page[n/8]&(1<<(n%8)) != 0 }

// bitsLua gives scripts set_bits(bitmap, page, bits, on).
const bitsLua = `
local function set_bits(bitmap, name, bits, on)
  local page = {string.byte(redis.call('HGET', bitmap, name) or '', 1, -1)}
  for i = 1, #bits do
    local n = string.byte(bits, i)
    local at, mask = bit.rshift(n, 3) + 1, bit.lshift(1, n % 8)
    for gap = #page + 1, at do page[gap] = 0 end
    page[at] = on and bit.bor(page[at], mask) or bit.band(page[at], bit.bnot(mask))
  end
  while page[#page] == 0 do page[#page] = nil end
  if page[1] then redis.call('HSET', bitmap, name, string.char(unpack(page))) else redis.call('HDEL', bitmap, name) end
end
`

// lookup is a read of one player's mark.
type lookup struct {
	bits  string
	found *redis.SliceCmd
}

func (s *Store) lookUp(ctx context.Context, pipe redis.Pipeliner, player string) lookup {
	m := markOf(player, s.info.Partitions)
	return lookup{m.bits, pipe.HMGet(ctx, s.keys.of(player).bitmap, archiveField, m.page)}
}

func (l lookup) result() (marked, lost bool, err error) {
	values, err := l.found.Result()
	if err != nil {
		return false, false, err
	}
	page, _ := values[1].(string)
	marked = true
	for _, n := range []byte(l.bits) {
		marked = marked && hasBit(page, int(n))
	}
	return marked, values[0] == nil, nil
}

// unpairedSpan is how long "this store has no cold tier" is believed, which spares such a store a round
// trip for each new player. In return nobody is evicted until that long after the pairing.
const unpairedSpan = 500 * time.Millisecond

// pairing is what this process knows of whether the store has a cold tier. That is never undone.
type pairing struct{ since, deniedAt atomic.Pointer[time.Time] }

func (p *pairing) known() bool { return p.since.Load() != nil }
func (p *pairing) learn()      { p.since.CompareAndSwap(nil, new(time.Now())) }

// paired says whether anybody can have been sunk before this call.
func (s *Store) paired(ctx context.Context) (bool, error) {
	p := &s.keys.pairing
	if p.known() {
		return true, nil
	}
	if denied := p.deniedAt.Load(); denied != nil && time.Since(*denied) < unpairedSpan {
		return false, nil
	}
	archive, err := s.PairedWith(ctx)
	return archive != "", err
}

// PairedWith implements store.Sinkable.
func (s *Store) PairedWith(ctx context.Context) (string, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	asked := time.Now()
	archive, err := s.db.Get(ctx, s.keys.archive()).Result()
	switch {
	case errors.Is(err, redis.Nil):
		s.keys.pairing.deniedAt.Store(&asked)
		return "", nil
	case err == nil:
		s.keys.pairing.learn()
	}
	return archive, err
}

// findCold sets Cold on the reads that found nothing. A batch of hot players costs Redis nothing here.
func (s *Store) findCold(ctx context.Context, reads []*store.Read) {
	var absent []*store.Read
	var paired, asked bool
	var err error
	for _, r := range reads {
		if r.Rev != 0 || r.Err != nil {
			continue
		}
		if !asked {
			asked = true
			paired, err = s.paired(ctx)
		}
		r.Err = err
		if paired {
			absent = append(absent, r)
		}
	}
	if len(absent) == 0 {
		return
	}
	lookups := make([]lookup, len(absent))
	_ = s.pipelined(ctx, func(pipe redis.Pipeliner) { // each command holds its own error
		for i, r := range absent {
			lookups[i] = s.lookUp(ctx, pipe, r.Player)
		}
	})
	marked := absent[:0]
	for i, r := range absent {
		var isMarked bool
		isMarked, r.Cold, r.Err = lookups[i].result()
		if isMarked && !r.Cold {
			marked = append(marked, r)
		}
	}
	if len(marked) == 0 {
		return
	}
	vacant := make([]*redis.IntCmd, len(marked))
	_ = s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i, r := range marked {
			vacant[i] = pipe.Exists(ctx, s.keys.in(r.Partition).vacant(r.Player))
		}
	})
	for i, r := range marked {
		r.Cold, r.Err = vacant[i].Val() == 0, vacant[i].Err()
	}
}

// The cold tier's scripts work when Redis is full, since sinking is how room is made.
var (
	pairScript = newScript(`#!lua flags=allow-oom
return redis.call('SET', KEYS[1], ARGV[1])`)
	createBitmapScript = newScript(`#!lua flags=allow-oom
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('HSET', KEYS[1], 'archive', ARGV[1]) end
return 1`)

	// KEYS: the bitmap. ARGV: the rebuild, then as each method passes them. The reply is 0 for a conflict.
	beginBitmapScript = newScript(`#!lua flags=allow-oom
if redis.pcall('HGET', KEYS[1], 'archive') ~= ARGV[2] then redis.call('UNLINK', KEYS[1]) end
redis.call('HSET', KEYS[1], 'rebuild', ARGV[1])
return 1`)
	markScript = newScript(`#!lua flags=allow-oom` + bitsLua + `
if redis.call('HGET', KEYS[1], 'rebuild') ~= ARGV[1] then return 0 end
for i = 2, #ARGV, 2 do set_bits(KEYS[1], ARGV[i], ARGV[i + 1], true) end
return 1`)
	sealBitmapScript = newScript(`#!lua flags=allow-oom
if redis.call('HGET', KEYS[1], 'rebuild') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'archive', ARGV[2], 'sunk', ARGV[3])
return 1`)
)

// Pair implements store.Sinkable.
func (s *Store) Pair(ctx context.Context, archive string) error {
	err := s.runOne(ctx, pairScript, []any{s.keys.archive()}, archive).Err()
	if err == nil {
		s.keys.pairing.learn()
	}
	return err
}

// ExpectBitmaps implements store.Sinkable.
func (s *Store) ExpectBitmaps() { s.keys.pairing.learn() }

// CreateBitmaps implements store.Sinkable.
func (s *Store) CreateBitmaps(ctx context.Context, archive string) error {
	calls := make([]*redis.Cmd, s.info.Partitions)
	for i := range calls {
		calls[i] = createBitmapScript.call(ctx, []any{s.keys.in(i).bitmap}, archive)
	}
	return s.runAll(ctx, createBitmapScript, calls)
}

func (s *Store) rebuildStep(ctx context.Context, step *script, partition int, args ...any) error {
	done, err := s.runOne(ctx, step, []any{s.keys.in(partition).bitmap}, args...).Bool()
	if err == nil && !done {
		return store.ErrConflict
	}
	return err
}

// BeginBitmap implements store.Sinkable.
func (s *Store) BeginBitmap(ctx context.Context, partition int, archive, rebuild string) error {
	return s.rebuildStep(ctx, beginBitmapScript, partition, rebuild, archive)
}

// MarkAll implements store.Sinkable.
func (s *Store) MarkAll(ctx context.Context, partition int, rebuild string, players []string) error {
	pages := map[string]string{}
	for _, player := range players {
		m := markOf(player, s.info.Partitions)
		pages[m.page] += m.bits
	}
	args := []any{rebuild}
	for page, bits := range pages {
		args = append(args, page, bits)
	}
	return s.rebuildStep(ctx, markScript, partition, args...)
}

// SealBitmap implements store.Sinkable.
func (s *Store) SealBitmap(ctx context.Context, partition int, archive, rebuild string, sunk int64) error {
	return s.rebuildStep(ctx, sealBitmapScript, partition, rebuild, archive, sunk)
}

// MarkedIDs implements store.Sinkable.
func (s *Store) MarkedIDs(
	ctx context.Context, partition int, cursor string,
) (players []string, next string, err error) {
	place, err := strconv.ParseUint(cmp.Or(cursor, "0"), 10, 64)
	if err != nil {
		return nil, "", errBadCursor
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	pairs, place, err := s.db.HScan(ctx, s.keys.in(partition).bitmap, place, "[0-9]*", 32).Result()
	for i := 0; i+1 < len(pairs); i += 2 {
		page, _ := strconv.ParseUint(pairs[i], 10, 64) // markOf wrote it
		for n := range pageBits {
			if hasBit(pairs[i+1], n) {
				players = append(players, strconv.FormatUint(store.IDAt(page*pageBits+uint64(n), partition, s.info.Partitions), 10))
			}
		}
	}
	if place != 0 {
		next = strconv.FormatUint(place, 10)
	}
	return players, next, err
}

// Census implements store.Sinkable.
func (s *Store) Census(ctx context.Context) (census store.Census, err error) {
	counts := map[*redis.IntCmd]*int64{}
	var bitmaps []*redis.SliceCmd
	err = s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for _, p := range s.keys.partitions {
			counts[pipe.ZCard(ctx, p.activity)] = &census.Hot
			counts[pipe.HLen(ctx, p.erased)] = &census.Erasures
			bitmaps = append(bitmaps, pipe.HMGet(ctx, p.bitmap, archiveField, sunkField))
		}
	})
	if err != nil {
		return census, err
	}
	for count, total := range counts {
		*total += count.Val()
	}
	for _, bitmap := range bitmaps {
		if bitmap.Val()[0] == nil && s.keys.pairing.known() {
			census.LostBitmaps++
		}
		text, _ := bitmap.Val()[1].(string)
		sunk, _ := strconv.ParseInt(text, 10, 64) // absent until the first sink
		census.Sunk += max(sunk, 0)
	}
	return census, nil
}
