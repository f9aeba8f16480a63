package redisstore

import (
	"context"
	"embed"
	"regexp"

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
	var sent [][]*store.Write
	call := commitCall{arguments: newArguments(), nowMs: nowMs, partitions: s.info.Partitions}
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
		} else if partition := group[0].Partition; receipt != neverRanReceipt {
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
		keys, err := s.answerKeys(ctx, s.keys.in(w.Partition), w.Player)
		if err != nil {
			return nil, err
		}
		found[w.Player] = keys
	}
	return found, nil
}
