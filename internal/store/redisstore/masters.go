package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

const released = "released"

// assessed is the last look at one master.
type assessed struct {
	Verdict
	record string // its value in keys.replicated
}

// placeOf names a master among the verdicts. Outside a cluster there is one, whichever server that is.
func (s *Store) placeOf(master *redis.Client) string {
	if !s.clustered() {
		return ""
	}
	return master.Options().Addr
}

// fieldOf names a master in keys.replicated, by what outlasts its restart.
func (s *Store) fieldOf(ctx context.Context, master *redis.Client) string {
	if !s.clustered() {
		return "master"
	}
	id, _ := master.Do(ctx, "cluster", "myid").Text() // it may be denied
	return cmp.Or(id, master.Options().Addr)
}

// nextRecord returns what keys.replicated should say of a master now.
func nextRecord(master Server, record string) string {
	attached, answering := master.Replicas()
	id := master.Info["master_replid"]
	// Only a promotion keeps the former id. A restart from the append-only file does not.
	promoted := id != record && strings.Trim(master.Info["master_replid2"], "0") != ""
	switch {
	case master.Info["role"] != "master":
		return record
	case answering > 0, attached > 0 && record != released:
		return id
	case promoted && record != released:
		return ""
	}
	return record
}

// recordScript sets a field, or deletes it, unless another node or an operator has changed it.
//
//	KEYS  keys.replicated
//	ARGV  the field, the value that was read, the new one
var recordScript = newScript(`#!lua flags=allow-oom
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
if ARGV[3] == '' then return redis.call('HDEL', KEYS[1], ARGV[1]) end
return redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])`)

// readRecord falls back on the last look, as in a cluster the record may be on a master that is down.
func (s *Store) readRecord(ctx context.Context, master *redis.Client, field string) string {
	ctx, cancel := context.WithTimeout(ctx, callTimeout/4)
	defer cancel()
	record, err := s.direct.db.HGet(ctx, s.keys.replicated(), field).Result()
	if err == nil || errors.Is(err, redis.Nil) {
		return record
	}
	if last, known := s.verdicts.Load(s.placeOf(master)); known {
		return last.(assessed).record
	}
	return ""
}

// verdictOn assesses a master that has described itself.
func (s *Store) verdictOn(ctx context.Context, master *redis.Client, server Server, record string) Verdict {
	hadReplicas := record != "" && record != released
	return s.durability.assess(server, hadReplicas, func() bool { return s.syncsAtOnce(ctx, master) })
}

// assessMaster looks at a master afresh. One that does not answer keeps its verdict.
func (s *Store) assessMaster(ctx context.Context, master *redis.Client) (Verdict, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	server := describe(ctx, master, master.Options().Addr, false)
	if server.Err != nil && !Denied(server.Err) {
		return Verdict{}, server.Err
	}
	field := s.fieldOf(ctx, master)
	stored := s.readRecord(ctx, master, field)
	now := assessed{record: nextRecord(server, stored)}
	now.Verdict = s.verdictOn(ctx, master, server, now.record)
	last, known := s.verdicts.Swap(s.placeOf(master), now)
	if known && last.(assessed).Verdict != now.Verdict {
		if err := now.Err(); err != nil {
			s.log.Error("writes answer unavailable", "redis", server.Addr, "error", err)
		} else {
			s.log.Info("Redis keeps writes", "redis", server.Addr, "replicas_awaited", now.Wait.Replicas)
		}
	}
	if now.record != stored {
		s.direct.runOne(ctx, recordScript, []any{s.keys.replicated()}, field, stored, now.record) // or at the next look
	}
	return now.Verdict, nil
}

// admit refuses, at the start, a master that can forget. One that is down is assessed before its first write.
func (s *Store) admit(ctx context.Context) error {
	return s.direct.eachMaster(ctx, func(master *redis.Client) error {
		verdict, err := s.assessMaster(ctx, master)
		switch {
		case err != nil && !s.clustered():
			return err
		case verdict.AwaitsReplica:
			s.log.Error("writes answer unavailable", "redis", master.Options().Addr, "error", verdict.Err())
		case verdict.Refusal != "" && s.clustered():
			return fmt.Errorf("master %s: %s; %s", master.Options().Addr, verdict.Refusal, verdict.Fix)
		case verdict.Refusal != "":
			return fmt.Errorf("%s; %s", verdict.Refusal, verdict.Fix)
		}
		return nil
	})
}

// waitOn returns what a master's writes must wait for, or why it may take none.
func (s *Store) waitOn(ctx context.Context, master *redis.Client) (Wait, error) {
	if last, known := s.verdicts.Load(s.placeOf(master)); known {
		return last.(assessed).Wait, last.(assessed).Err()
	}
	verdict, err := s.assessMaster(ctx, master)
	return verdict.Wait, cmp.Or(err, verdict.Err())
}

// refusal says why the key's master takes no writes, or returns nil.
func (s *Store) refusal(ctx context.Context, key string) error {
	master, err := s.masterOf(ctx, key)
	if err == nil {
		_, err = s.waitOn(ctx, master)
	}
	return err
}

// readsAreSafe reports whether whatever Redis shows is on its disk already, and cannot be lost to a failover.
func (s *Store) readsAreSafe() bool {
	safe := true
	s.verdicts.Range(func(_, last any) bool {
		safe = last.(assessed).Verdict == Verdict{}
		return safe
	})
	return safe
}

// syncsAtOnce tells appendfsync always from the others without CONFIG. Under everysec one short wait may meet
// a sync by chance, but three in a row cannot.
func (s *Store) syncsAtOnce(ctx context.Context, master *redis.Client) bool {
	const rounds, patienceMs = 3, 300
	key := s.keyOn(ctx, master)
	var calls, waits []*redis.Cmd
	for range rounds {
		wait := redis.NewCmd(ctx, "waitaof", 1, 0, patienceMs)
		calls, waits = append(calls, writeBeside(ctx, key), wait), append(waits, wait)
	}
	send(ctx, master, calls)
	for i, wait := range waits {
		counts, _ := wait.Int64Slice()
		if calls[2*i].Err() != nil || len(counts) != 2 || counts[0] != 1 {
			return false
		}
	}
	return true
}

// keyOn names a key whose slot the master holds.
func (s *Store) keyOn(ctx context.Context, master *redis.Client) (key string) {
	const enoughForEverySlot = 110_000
	for tag := range enoughForEverySlot {
		key = s.keys.prefix + ":{" + strconv.Itoa(tag) + "}:"
		holder, err := s.direct.masterOf(ctx, key)
		if err != nil || s.placeOf(holder) == s.placeOf(master) {
			break
		}
	}
	return key
}

// Release lets the masters that wait for a lost replica go on with their disks, and returns how many there were.
// They wait again once they have had another.
func Release(ctx context.Context, opts Options) (count int, err error) {
	s, _, err := dial(ctx, opts, nil)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	var counting sync.Mutex
	err = s.eachMaster(ctx, func(master *redis.Client) error {
		server, field := describe(ctx, master, master.Options().Addr, false), s.fieldOf(ctx, master)
		stored := s.readRecord(ctx, master, field)
		record := nextRecord(server, stored)
		if _, answering := server.Replicas(); answering > 0 || record == "" || record == released {
			return server.Err
		}
		if verdict := s.verdictOn(ctx, master, server, released); verdict.Refusal != "" {
			return fmt.Errorf("%s; %s", verdict.Refusal, verdict.Fix)
		}
		counting.Lock()
		defer counting.Unlock()
		count++
		return s.runOne(ctx, recordScript, []any{s.keys.replicated()}, field, stored, released).Err()
	})
	return count, err
}

// Denied reports whether Redis keeps a command from this user, by ACL or by renaming it.
func Denied(err error) bool {
	return redis.HasErrorPrefix(err, "NOPERM") || redis.HasErrorPrefix(err, "unknown command")
}
