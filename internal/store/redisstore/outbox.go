package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// ReadOutbox implements store.Outboxes. An entry's id is 0-Seq, and an empty stream remembers its last.
func (s *Store) ReadOutbox(
	ctx context.Context, outbox store.Outbox, partitions []int, perPartition int,
) ([]store.Entry, error) {
	if perPartition < 1 {
		return nil, nil
	}
	partitions = slices.Compact(slices.Sorted(slices.Values(partitions)))
	reads := make([]*redis.XMessageSliceCmd, len(partitions))
	for i, partition := range partitions {
		reads[i] = rangeOf(ctx, s.keys.in(partition).outboxes[outbox], "-", perPartition)
	}
	s.readSafely(ctx, reads)
	var entries []store.Entry
	var err error
	for i, read := range reads {
		some, failure := entriesOf(read, outbox, partitions[i])
		entries, err = append(entries, some...), cmp.Or(err, failure)
	}
	return entries, err
}

// ReadOutboxAfter implements store.Outboxes.
func (s *Store) ReadOutboxAfter(
	ctx context.Context, outbox store.Outbox, partition int, afterSeq int64, limit int,
) ([]store.Entry, error) {
	if limit < 1 {
		return nil, nil
	}
	reads := []*redis.XMessageSliceCmd{rangeOf(ctx, s.keys.in(partition).outboxes[outbox], idAfter(afterSeq), limit)}
	s.readSafely(ctx, reads)
	return entriesOf(reads[0], outbox, partition)
}

func rangeOf(ctx context.Context, key, from string, limit int) *redis.XMessageSliceCmd {
	return redis.NewXMessageSliceCmd(ctx, "xrange", key, from, "+", "count", limit)
}

// readSafely gives only entries that no failover can lose. Their numbers would be used again, and consumers
// would skip the new entries. Most reads find nothing, so only those that do are repeated with a wait.
func (s *Store) readSafely(ctx context.Context, reads []*redis.XMessageSliceCmd) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	safe := s.readsAreSafe()
	send(ctx, s.db, reads)
	var again []*redis.XMessageSliceCmd
	for i, read := range reads {
		if !safe && len(read.Val()) > 0 {
			reads[i] = redis.NewXMessageSliceCmd(ctx, read.Args()...)
			again = append(again, reads[i])
		}
	}
	if len(again) == 0 {
		return
	}
	// The first read may have spent all its time on a master that is down.
	ctx, cancel = bounded(context.WithoutCancel(ctx))
	defer cancel()
	sendSafely(ctx, s, again)
	for _, read := range again {
		if read.Err() != nil {
			read.SetVal(nil)
		}
	}
}

func idAfter(seq int64) string { return "0-" + strconv.FormatUint(uint64(max(seq, 0))+1, 10) }

// entriesOf returns the entries before a damaged one together with the error.
func entriesOf(read *redis.XMessageSliceCmd, outbox store.Outbox, partition int) (entries []store.Entry, err error) {
	messages, err := read.Result()
	if err != nil {
		return nil, err
	}
	for _, message := range messages {
		seq, err := strconv.ParseInt(strings.TrimPrefix(message.ID, "0-"), 10, 64)
		lines, isText := message.Values[linesField].(string)
		if err != nil || !isText {
			return entries, fmt.Errorf("entry %s of the %s outbox of partition %d is damaged", message.ID, outbox, partition)
		}
		entries = append(entries, store.Entry{Partition: partition, Seq: seq, Lines: []byte(lines)})
	}
	return entries, nil
}

// TrimOutbox implements store.Outboxes.
func (s *Store) TrimOutbox(ctx context.Context, outbox store.Outbox, throughSeq map[int]int64) error {
	return s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for partition, seq := range throughSeq {
			pipe.XTrimMinID(ctx, s.keys.in(partition).outboxes[outbox], idAfter(seq))
		}
	})
}

// postScript works when Redis is full, since an erase needs it.
//
//	KEYS   the outbox
//	ARGV   the most entries, the name of the field, the lines
//	reply  the entry's id, or '' if the outbox is full
var postScript = newScript(`#!lua flags=allow-oom
if redis.call('XLEN', KEYS[1]) >= tonumber(ARGV[1]) then return '' end
return redis.call('XADD', KEYS[1], '0-*', ARGV[2], ARGV[3])`)

// PostOutbox adds an entry that belongs to no commit, and returns its Seq. It has twice a commit's room,
// so that an operator can still act while the outbox is full. A resend adds the lines again.
func (s *Store) PostOutbox(ctx context.Context, outbox store.Outbox, partition int, lines []byte) (int64, error) {
	keys := []any{s.keys.in(partition).outboxes[outbox]}
	id, err := s.runOne(ctx, postScript, keys, 2*s.limits.OutboxEntries, linesField, lines).Text()
	if err != nil {
		return 0, err
	}
	if id == "" {
		return 0, fault.New(fault.Busy, "the %s outbox is full because its consumer is behind", outbox)
	}
	return strconv.ParseInt(strings.TrimPrefix(id, "0-"), 10, 64)
}
