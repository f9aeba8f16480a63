package history

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/questd/questd/internal/historyline"
	"github.com/questd/questd/internal/store"
)

const (
	// catchUpEntries is how much of the outbox a read looks through for rows that are not written yet.
	catchUpEntries = 256
	freshenTimeout = time.Second
)

// freshen lets a page show a claim made just before it.
// The drainer writes those rows again, so a failure only leaves the page a moment behind.
func (h *History) freshen(ctx context.Context, players iter.Seq[string]) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.opts.freshenTimeout, freshenTimeout))
	defer cancel()
	for player := range players {
		if _ = h.catchUp(ctx, player); ctx.Err() != nil {
			return
		}
	}
}

// catchUp writes what the head of the outbox holds about a player.
func (h *History) catchUp(ctx context.Context, player string) error {
	entries, err := h.opts.Store.ReadOutbox(ctx, store.HistoryOutbox, []int{h.partitionOf(player)}, catchUpEntries)
	if err != nil {
		return err
	}
	s, mark := h.shardOf(player), historyline.Mark(player)
	var items []item
	for _, entry := range entries {
		for line := range bytes.Lines(entry.Lines) {
			if !bytes.Contains(line, mark) {
				continue
			}
			if it := h.itemOf(line, entry.Seq); it.player == player {
				items = append(items, it)
			}
		}
	}
	for len(items) > 0 {
		n := h.fit(items)
		if err := s.trouble(); err != nil {
			return err
		}
		if err := h.write(ctx, s, items[:n]); err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}
