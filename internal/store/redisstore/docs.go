package redisstore

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/store"
)

// GetDocs implements store.Docs.
func (s *Store) GetDocs(ctx context.Context, names ...string) ([]store.Doc, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var fields []string
	for _, name := range names {
		fields = append(fields, docRevField+name, docDataField+name)
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	values, err := s.db.HMGet(ctx, s.keys.docs(), fields...).Result()
	if err != nil {
		return nil, err
	}
	docs := make([]store.Doc, len(names))
	for i, name := range names {
		docs[i].Name = name
		if rev, exists := values[2*i].(string); exists {
			data, _ := values[2*i+1].(string)
			docs[i].Data = []byte(data)
			if docs[i].Rev, err = parseRevision(rev); err != nil {
				return nil, err
			}
		}
	}
	return docs, nil
}

// putDocScript works when Redis is full: documents are few, and hold the switches by which operators make room.
// A new document starts above every deleted one, so that no name has the same revision twice.
//
//	KEYS   a key for the reply, the documents
//	ARGV   the fields of the revision, the data and the floor; the expected revision or -1; the data, unless it deletes
//	reply  {the new revision}, or {} for a conflict
var putDocScript = newOnceScript(`
local docs, rev_field, data_field, floor_field, expected, data = KEYS[2], unpack(ARGV)
local rev = redis.call('HGET', docs, rev_field) or '0'
if expected ~= '-1' and expected ~= rev then return {} end
local floor = redis.call('HGET', docs, floor_field) or '0'
if not data then
  if tonumber(rev) > tonumber(floor) then redis.call('HSET', docs, floor_field, rev) end
  redis.call('HDEL', docs, rev_field, data_field)
  return {0}
end
redis.call('HSET', docs, data_field, data, rev_field, rev == '0' and floor or rev)
return {redis.call('HINCRBY', docs, rev_field, 1)}`)

// PutDoc implements store.Docs.
func (s *Store) PutDoc(ctx context.Context, doc store.Doc) (int64, error) {
	args := []any{docRevField + doc.Name, docDataField + doc.Name, docFloorField, doc.Rev}
	if doc.Data != nil {
		args = append(args, doc.Data)
	}
	rev, err := s.runOne(ctx, putDocScript, []any{s.keys.docReply(rand.Text()), s.keys.docs()}, args...).Int64Slice()
	switch {
	case err != nil:
		return 0, err
	case len(rev) == 0:
		return 0, store.ErrConflict
	}
	return rev[0], nil
}

// ListDocs implements store.Docs.
func (s *Store) ListDocs(ctx context.Context, prefix string) ([]string, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	fields, err := s.db.HKeys(ctx, s.keys.docs()).Result()
	var names []string
	for _, field := range fields {
		if name, isRev := strings.CutPrefix(field, docRevField); isRev && strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// leaseScript works when Redis is full, since the holders of leases drain the outboxes.
//
//	KEYS   the leases
//	ARGV   the owner, the span in ms or 0 to give them up
//	reply  for each: 1 if the owner holds it now, else 0
var leaseScript = newScript(`#!lua flags=allow-oom
local reply = {}
for i, lease in ipairs(KEYS) do
  reply[i] = 0
  if (redis.call('GET', lease) or ARGV[1]) == ARGV[1] then
    if ARGV[2] == '0' then
      redis.call('DEL', lease)
    else
      redis.call('SET', lease, ARGV[1], 'PX', ARGV[2])
      reply[i] = 1
    end
  end
end
return reply`)

// Lease implements store.Docs.
func (s *Store) Lease(ctx context.Context, owner string, ttl time.Duration, names ...string) ([]bool, error) {
	keys := make([]any, len(names))
	for i, name := range names {
		keys[i] = s.keys.lease(name)
	}
	var spanMs int64
	if ttl > 0 {
		spanMs = max(ttl.Milliseconds(), 1)
	}
	return s.runOne(ctx, leaseScript, keys, owner, spanMs).BoolSlice()
}
