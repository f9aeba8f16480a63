package history

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/store"
)

const (
	// recentEntries is how much of the outbox a page looks through for rows that are not written yet.
	recentEntries  = 256
	freshenTimeout = time.Second
)

// writeRecent lets a page show a claim made just before it.
// The drainer writes those rows again, so a failure only leaves the page a moment behind.
func (h *History) writeRecent(ctx context.Context, players ...string) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.opts.freshenTimeout, freshenTimeout))
	defer cancel()
	for _, player := range players {
		head, err := h.opts.Store.ReadOutboxAfter(ctx, store.HistoryOutbox, h.partitionOf(player), 0, recentEntries)
		if err == nil {
			_ = h.writeWaiting(ctx, player, head)
		}
	}
}

// catchUp writes all that the outbox holds about a player, however far behind the drainer is.
func (h *History) catchUp(ctx context.Context, player string) error {
	return store.EachPage(ctx, h.opts.Store, store.HistoryOutbox, h.partitionOf(player), func(page []store.Entry) error {
		return h.writeWaiting(ctx, player, page)
	})
}

// writeWaiting writes what some entries of the outbox hold about a player.
func (h *History) writeWaiting(ctx context.Context, player string, entries []store.Entry) error {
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
	return h.writeNow(ctx, s, items)
}

// writeNow writes items of one shard, outside the allowed rate.
func (h *History) writeNow(ctx context.Context, s *shard, items []item) error {
	for len(items) > 0 {
		n := h.fit(items)
		if err := s.outage(); err != nil {
			return err
		}
		if err := h.write(ctx, s, items[:n]); err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}
