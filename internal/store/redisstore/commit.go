package redisstore

import (
	"context"
	"embed"
	"regexp"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/store"
)

var (
	//go:embed lua/*.lua
	luaFiles   embed.FS
	luaRequire = regexp.MustCompile(`require\('(\w+)'\)`)

	commitScript = newScript(luaSource("commit"))
)

// luaSource returns a file with what it requires written in, since Redis has no require.
func luaSource(name string) string {
	source, err := luaFiles.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err)
	}
	return luaRequire.ReplaceAllStringFunc(string(source), func(call string) string {
		return "(function()\n" + luaSource(luaRequire.FindStringSubmatch(call)[1]) + "end)()"
	})
}

// Commit implements store.Players.
func (s *Store) Commit(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	for _, w := range writes {
		w.Result, w.Err = store.Unknown, nil
		for i := range w.IDs {
			w.IDs[i].Seen = false
		}
	}
	var calls []*redis.Cmd
	var sent [][][]*store.Write // by call and partition
	call := commitCall{arguments: newArguments(), nowMs: nowMs, partitions: s.info.Partitions}
	defer call.free()
	for groups := range slices.Chunk(s.prepareGroups(ctx, writes, &call), s.partitionsPerCall()) {
		call.begin(token, s.limits)
		for _, group := range groups {
			partition := group[0].Partition
			call.names = s.keys.in(partition)
			call.addPartition(s.spent[partition].take(call.names.receipt(token)), group)
		}
		calls = append(calls, redis.NewCmd(ctx, call.end()...))
		sent = append(sent, groups)
	}
	s.run(ctx, commitScript, calls)
	for i, groups := range sent {
		receipts, err := calls[i].StringSlice()
		for j, group := range groups {
			if err != nil {
				failAll(group, err)
			} else {
				s.takeReceipt(token, receipts[j], group)
			}
		}
	}
}

// partitionsPerCall is all of them, where slots allow. Redis syncs its append-only file after each read from a
// connection that completes a write, so one large call costs one sync where a pipeline of calls costs many.
func (s *Store) partitionsPerCall() int {
	if s.clustered() {
		return 1
	}
	return s.info.Partitions
}

// prepareGroups splits writes by partition, and tells the call what their erases need. It fails those it cannot.
func (s *Store) prepareGroups(ctx context.Context, writes []*store.Write, call *commitCall) [][]*store.Write {
	groups := byPartition(writes, s.info.Partitions, func(w *store.Write) int { return w.Partition })
	call.answerKeys = map[string][]string{}
	groups = slices.DeleteFunc(groups, func(group []*store.Write) bool {
		err := s.answersToErase(ctx, group, call.answerKeys)
		if err != nil {
			failAll(group, err)
		}
		return err != nil
	})
	call.paired = s.keys.pairing.known()
	return groups
}

func (s *Store) takeReceipt(token, receipt string, group []*store.Write) {
	if err := readReceipt(receipt, group); err != nil {
		failAll(group, err)
		return
	}
	if receipt != neverRanReceipt {
		partition := group[0].Partition
		s.spent[partition].add(s.keys.in(partition).receipt(token))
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
func (s *Store) answersToErase(ctx context.Context, writes []*store.Write, found map[string][]string) error {
	for _, w := range writes {
		if !w.Erase {
			continue
		}
		// Whether the erase must reach an archive cannot be left to a bitmap that may be lost.
		if _, err := s.paired(ctx); err != nil {
			return err
		}
		keys, err := s.answerKeys(ctx, s.keys.in(w.Partition), w.Player)
		if err != nil {
			return err
		}
		found[w.Player] = keys
	}
	return nil
}
