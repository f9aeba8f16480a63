package history

import (
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/span"
)

// housekeepBeats is the pause between two rounds of housekeeping, and the longest that one prunes.
const housekeepBeats = 30

// housekeep counts what is set aside, and deletes what is past its retention.
func (h *History) housekeep(ctx context.Context) {
	unconverted := slices.Clone(h.shards)
	for pause := h.opts.beat; span.Sleep(ctx, pause); {
		h.countAside(ctx)
		unconverted = slices.DeleteFunc(unconverted, func(s *shard) bool { return h.pseudonymizeFormat1(ctx, s) })
		pause = housekeepBeats * h.opts.beat
		if !h.tendsDatabases() {
			continue
		}
		for _, s := range h.shards {
			if s.outage() != nil || !s.prepared.Load() {
				continue
			}
			for _, prune := range []func(context.Context, *shard) (bool, error){h.pruneHistory, h.pruneAudit} {
				more, err := prune(ctx, s)
				h.complain(ctx, "cannot delete old history", s.named(err))
				if more {
					pause = 0
				}
			}
		}
	}
}

// tendsDatabases reports whether this node does the chores of its databases. Whoever drains the first partition
// does MySQL's for all, so the job moves when a node dies.
func (h *History) tendsDatabases() bool { return h.spool == nil || slices.Contains(*h.held.Load(), 0) }

// pruneHistory goes by when a row was committed, not by when it happened, so a backfill of old events is kept as
// long as any.
func (h *History) pruneHistory(ctx context.Context, s *shard) (more bool, err error) {
	if h.opts.Keep == Forever {
		return false, nil
	}
	beforeMs := time.Now().Add(-h.opts.Keep).UnixMilli()
	if err := s.notePruning(ctx, beforeMs); err != nil {
		return false, err
	}
	if more, err := h.pruneRows(ctx, s, "questd_history", beforeMs); more || err != nil {
		return more, err
	}
	return h.prune(ctx, func(ctx context.Context) (int64, error) {
		return s.deleteOldBatches(ctx, historyline.IDBefore(beforeMs))
	})
}

func (h *History) pruneAudit(ctx context.Context, s *shard) (more bool, err error) {
	if h.opts.KeepAudit == Forever {
		return false, nil
	}
	return h.pruneRows(ctx, s, "questd_audit", time.Now().Add(-h.opts.KeepAudit).UnixMilli())
}

func (h *History) pruneRows(ctx context.Context, s *shard, table string, beforeMs int64) (more bool, err error) {
	return h.prune(ctx, func(ctx context.Context) (int64, error) {
		deleted, err := s.deleteSome(ctx, table, `id < ?`, historyline.IDBefore(beforeMs))
		if err == nil {
			h.probes.pruned.Add(float64(deleted))
		}
		return deleted, err
	})
}

// prune deletes step by step, until nothing is left or its time is up.
func (h *History) prune(ctx context.Context, deleteSome func(context.Context) (int64, error)) (more bool, err error) {
	for end := time.Now().Add(housekeepBeats * h.opts.beat); time.Now().Before(end); {
		began := time.Now()
		step, cancel := context.WithTimeout(ctx, writeTimeout)
		deleted, err := deleteSome(step)
		cancel()
		if err != nil || deleted == 0 {
			return false, err
		}
		span.Sleep(ctx, time.Since(began)) // leaves the writers half of the time
	}
	return true, nil
}
