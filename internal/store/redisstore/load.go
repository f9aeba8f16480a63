package redisstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

// loading is the commands that serve one read.
type loading struct {
	some    *redis.SliceCmd
	all     *redis.StringSliceCmd
	answers *redis.SliceCmd
}

// Load implements store.Players. It uses plain commands, which cost Redis less than a script's calls.
func (s *Store) Load(ctx context.Context, reads []*store.Read) {
	w := newArguments()
	defer w.free()
	w.loads = slices.Grow(w.loads, len(reads))
	w.reads = slices.Grow(w.reads, len(reads))
	loads, some := w.loads[:len(reads)], w.reads[:len(reads)]
	clear(loads)
	var checks []witnessCheck
	// Each command holds its own error, and Process only queues it.
	_ = s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i, r := range reads {
			keys, l := s.keys.in(r.Partition), &loads[i]
			if r.All {
				l.all = redis.NewStringSliceCmd(ctx, "hgetall", keys.player(r.Player))
				_ = pipe.Process(ctx, l.all)
			} else {
				w.add("hmget", w.join(keys.playerStem, r.Player), revisionField)
				for j := range r.Names {
					w.add(&r.Names[j])
				}
				some[i], l.some = *redis.NewSliceCmd(ctx, w.command()...), &some[i]
				_ = pipe.Process(ctx, l.some)
			}
			if len(r.Keys) > 0 {
				// After the fields: whoever sees a commit's state must see its answer too.
				names := make([]string, len(r.Keys))
				for j, key := range r.Keys {
					names[j] = keys.answer(r.Player, key)
				}
				l.answers = pipe.MGet(ctx, names...)
			}
		}
		checks = s.checkWitnesses(ctx, pipe, reads)
	})
	fallen := slices.ContainsFunc(checks, witnessCheck.fallen)
	for i, r := range reads {
		r.Rev, r.Fields, r.Answers, r.Cold = 0, r.Fields[:0], r.Answers[:0], false
		if r.All {
			r.Err = loads[i].readAll(r)
		} else {
			r.Err = loads[i].readSome(r)
		}
		if r.Err == nil && len(r.Keys) > 0 {
			r.Err = loads[i].readAnswers(r)
		}
		if fallen {
			r.Err = s.foundMissing()
		}
	}
	s.findCold(ctx, reads)
}

// checkWitnesses queues a check of each witness beside the players, since FLUSHALL breaks no connection.
func (s *Store) checkWitnesses(ctx context.Context, pipe redis.Pipeliner, reads []*store.Read) (checks []witnessCheck) {
	checked := map[*witness]bool{}
	for _, r := range reads {
		witness := s.witnesses.beside(s.keys.in(r.Partition).base)
		if !checked[witness] {
			checked[witness] = true
			checks = append(checks, witness.check(ctx, pipe))
		}
		if len(checks) == len(s.witnesses.all) {
			break
		}
	}
	return checks
}

func (l *loading) readSome(r *store.Read) error {
	values, err := l.some.Result()
	if err != nil {
		return err
	}
	for i, name := range r.Names {
		if value, exists := values[1+i].(string); exists {
			r.Fields = append(r.Fields, store.Field{Name: name, Value: []byte(value)})
		}
	}
	if rev, exists := values[0].(string); exists {
		r.Rev, err = parseRevision(rev)
	}
	return err
}

func (l *loading) readAll(r *store.Read) error {
	pairs, err := l.all.Result()
	size := 0
	for _, text := range pairs {
		size += len(text)
	}
	values := make([]byte, 0, size) // one allocation for a player's hundreds of fields
	r.Fields = slices.Grow(r.Fields, len(pairs)/2)
	for i := 0; err == nil && i+1 < len(pairs); i += 2 {
		name, value := pairs[i], pairs[i+1]
		if name == revisionField {
			r.Rev, err = parseRevision(value)
			continue
		}
		start := len(values)
		values = append(values, value...)
		r.Fields = append(r.Fields, store.Field{Name: name, Value: slices.Clip(values[start:])})
	}
	return err
}

func (l *loading) readAnswers(r *store.Read) error {
	values, err := l.answers.Result()
	for _, value := range values {
		var body []byte
		if text, exists := value.(string); exists {
			body = []byte(text)
		}
		r.Answers = append(r.Answers, body)
	}
	return err
}

func parseRevision(text string) (int64, error) {
	rev, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the stored revision is damaged: %w", err)
	}
	return rev, nil
}
