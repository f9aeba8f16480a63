package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/big"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
)

const page = 1000

// ledger is what a careful game keeps of its grants or messages: each id counts once.
type ledger struct {
	seen map[string]string // id → content
	sums map[string]tally  // by player
}

func newLedger() ledger { return ledger{seen: map[string]string{}, sums: map[string]tally{}} }

func (l *ledger) enter(id string, content []byte, player, name string, amount int64) error {
	if first, again := l.seen[id]; again {
		if first != string(content) {
			return fmt.Errorf("the id %s came with two contents: %s and %s", id, first, content)
		}
		return nil
	}
	l.seen[id] = string(content)
	if l.sums[player] == nil {
		l.sums[player] = tally{}
	}
	l.sums[player].add(name, big.NewInt(amount))
	return nil
}

// collect takes grants and messages from the store, which changes no quest, and returns how many.
func (w *world) collect(ctx context.Context) (taken int, err error) {
	for cursor := ""; ; {
		var owed []store.Owed
		if owed, cursor, err = w.store.ListOwed(ctx, cursor, page); err != nil {
			return 0, err
		}
		for _, o := range owed {
			n, err := w.collectGrants(ctx, o.Player)
			if err != nil {
				return 0, err
			}
			taken += n
		}
		if cursor == "" {
			n, err := w.collectMessages(ctx)
			return taken + n, err
		}
	}
}

func (w *world) collectGrants(ctx context.Context, player string) (int, error) {
	pending, err := w.store.Pending(ctx, player)
	if err != nil {
		return 0, err
	}
	ids := make([]string, len(pending))
	for i, stored := range pending {
		var grant client.Grant
		if err := json.Unmarshal(stored.JSON, &grant); err != nil {
			return 0, err
		}
		if err := w.grants.enter(grant.ID, stored.JSON, grant.Player, grant.Item, grant.Amount); err != nil {
			return 0, err
		}
		ids[i] = stored.ID
	}
	// Through the engine, which then releases the rewards that wait behind these.
	_, err = call.Do(ctx, w.engine, &call.Request{Op: call.AckGrants, Player: player, IDs: ids})
	return len(ids), err
}

func (w *world) collectMessages(ctx context.Context) (int, error) {
	partitions := make([]int, w.store.Info().Partitions)
	for i := range partitions {
		partitions[i] = i
	}
	entries, err := w.store.ReadOutbox(ctx, store.MessageOutbox, partitions, page)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		for line := range bytes.Lines(entry.Lines) {
			var message client.Message
			if err := json.Unmarshal(line, &message); err != nil {
				return 0, err
			}
			if err := w.messages.enter(message.ID, line, message.Player, message.Template, 1); err != nil {
				return 0, err
			}
		}
		through := map[int]int64{entry.Partition: entry.Seq}
		if err := w.store.TrimOutbox(ctx, store.MessageOutbox, through); err != nil {
			return 0, err
		}
	}
	return len(entries), nil
}
