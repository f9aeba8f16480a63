package redisstore

import (
	"context"
	_ "embed"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

var (
	//go:embed lua/commit.lua
	commitSource string
	//go:embed lua/ids.lua
	idsSource string

	// Redis has no require.
	commitScript = newScript(strings.Replace(commitSource, "require('ids')", "(function()\n"+idsSource+"end)()", 1))
)

// Commit implements store.Players.
func (s *Store) Commit(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	for _, w := range writes {
		w.Result, w.Err = store.Unknown, nil
		for i := range w.IDs {
			w.IDs[i].Seen = false
		}
	}
	var calls []*redis.Cmd
	var sent [][]*store.Write
	call := commitCall{words: newWords(), nowMs: nowMs, partitions: s.info.Partitions}
	defer call.free()
	for _, group := range byPartition(writes, s.info.Partitions, func(w *store.Write) int { return w.Partition }) {
		partition := group[0].Partition
		answerKeys, err := s.answersToErase(ctx, group)
		if err != nil {
			failAll(group, err)
			continue
		}
		call.names, call.paired = s.keys.in(partition), s.keys.pairing.known()
		args := call.build(token, s.limits, s.spent[partition].take(call.names.receipt(token)), group, answerKeys)
		calls, sent = append(calls, redis.NewCmd(ctx, args...)), append(sent, group)
	}
	s.run(ctx, commitScript, calls)
	for i, group := range sent {
		receipt, err := calls[i].Text()
		if err == nil {
			err = readReceipt(receipt, group)
		}
		if err != nil {
			failAll(group, err)
		} else if partition := group[0].Partition; receipt != voidReceipt {
			s.spent[partition].add(s.keys.in(partition).receipt(token))
		}
	}
}

// failAll leaves even an error reply Unknown: an earlier try of go-redis's may have run.
func failAll(writes []*store.Write, err error) {
	for _, w := range writes {
		w.Result, w.Err = store.Unknown, err
	}
}

// answersToErase finds the keys of the kept answers of those who are to be erased, since a script must be
// told its keys. The player's lock keeps others from adding one before the commit.
func (s *Store) answersToErase(ctx context.Context, writes []*store.Write) (map[string][]string, error) {
	var found map[string][]string
	for _, w := range writes {
		if !w.Erase {
			continue
		}
		if found == nil {
			// Whether the erase must reach an archive cannot be left to a bitmap that may be lost.
			if _, err := s.paired(ctx); err != nil {
				return nil, err
			}
			found = map[string][]string{}
		}
		names := s.keys.in(w.Partition)
		err := s.scanIDs(ctx, w.Player, w.Partition, func(digest store.Digest, kind byte, _ int64) {
			if kind == answerKind {
				found[w.Player] = append(found[w.Player], names.answer(w.Player, digest))
			}
		})
		if err != nil && !redis.HasErrorPrefix(err, "WRONGTYPE") { // damage is no reason to keep a player
			return nil, err
		}
	}
	return found, nil
}
