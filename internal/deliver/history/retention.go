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
		// Whoever drains the first partition prunes MySQL for all, so the job moves when a node dies.
		if held := *h.held.Load(); h.spool != nil && !slices.Contains(held, 0) {
			continue
		}
		for _, s := range h.shards {
			for table, keep := range map[string]time.Duration{"questd_history": h.opts.Keep, "questd_audit": h.opts.KeepAudit} {
				more, err := h.prune(ctx, s, table, keep)
				h.complain(ctx, "cannot delete old history", s.named(err))
				if more {
					pause = 0
				}
			}
		}
	}
}

// prune goes by when a row was committed, not by when it happened, so a backfill of old events is kept as long as any.
func (h *History) prune(ctx context.Context, s *shard, table string, keep time.Duration) (more bool, err error) {
	if keep == Forever || s.outage() != nil || !s.prepared.Load() {
		return false, nil
	}
	cutoff := historyline.IDBefore(time.Now().Add(-keep).UnixMilli())
	for end := time.Now().Add(housekeepBeats * h.opts.beat); time.Now().Before(end); {
		began := time.Now()
		step, cancel := context.WithTimeout(ctx, writeTimeout)
		deleted, err := s.deleteSome(step, table, `id < ?`, cutoff)
		cancel()
		if err != nil || deleted == 0 {
			return false, err
		}
		h.probes.pruned.Add(float64(deleted))
		span.Sleep(ctx, time.Since(began)) // leaves the writers half of the time
	}
	return true, nil
}
