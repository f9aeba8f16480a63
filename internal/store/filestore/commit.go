package filestore

import (
	"context"
	"errors"
	"time"

	"github.com/questd/questd/internal/store"
)

// part is the writes of one commit to one partition.
type part struct {
	partition int
	writes    []*store.Write
	lockOK    []bool // per write: its lock is as its fence needs it
	receipt   *receipt
}

// Commit implements store.Players.
func (s *Store) Commit(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	var fresh, repeated []*part
	byPartition := map[int]*part{}
	for _, w := range writes {
		p := byPartition[w.Partition]
		if p == nil {
			r, first := s.receipts.claim(token, w.Partition)
			p = &part{partition: w.Partition, receipt: r}
			byPartition[w.Partition] = p
			if first {
				fresh = append(fresh, p)
			} else {
				repeated = append(repeated, p)
			}
		}
		p.writes = append(p.writes, w)
	}
	if len(fresh) > 0 {
		s.commitParts(ctx, token, nowMs, fresh)
	}
	for _, p := range repeated {
		p.receipt.replay(p.writes)
	}
	for _, w := range writes {
		s.locks.free(w.Player, token)
	}
}

func (s *Store) commitParts(ctx context.Context, token string, nowMs int64, parts []*part) {
	for _, p := range parts {
		for _, w := range p.writes {
			p.lockOK = append(p.lockOK, w.Fence == store.Unfenced ||
				w.Fence.NeedsLock() && s.locks.pinOwn(w.Player, token) ||
				w.Fence == store.Unchanged && s.locks.pinFree(w.Player, token))
		}
	}
	err := s.write(ctx, func(c *session) {
		for _, p := range parts {
			commit := partCommit{Store: s, session: c, partition: p.partition, nowMs: nowMs, clockMs: time.Now().UnixMilli()}
			commit.run(p)
		}
	})
	failure := store.Unknown
	if errors.Is(err, errDiskFull) {
		failure = store.OutOfMemory
	}
	for _, p := range parts {
		for _, w := range p.writes {
			if w.Err = err; err != nil {
				w.Result = failure
			}
		}
		if err == nil {
			p.receipt.record(p.writes)
		}
		close(p.receipt.done)
	}
}

// partCommit is a part on its way into a transaction.
type partCommit struct {
	*Store
	*session
	partition int
	nowMs     int64
	clockMs   int64 // this machine's time
	lines     [store.OutboxCount][]byte
}

func (c *partCommit) run(p *part) {
	for i, w := range p.writes {
		for j := range w.IDs {
			w.IDs[j].Seen = false
		}
		if w.Result = store.Fenced; p.lockOK[i] {
			w.Result = c.try(w)
		}
	}
	for outbox, lines := range c.lines {
		if len(lines) > 0 {
			appendEntry(c.session, outbox, c.partition, lines)
		}
	}
}

// try checks all that can refuse a write, and then applies it.
func (c *partCommit) try(w *store.Write) store.Result {
	if w.Fence.NeedsRev() && revision(c.session, c.partition, w.Player) != w.OldRev {
		return store.Fenced
	}
	newAnswers, result := c.checkIDs(w)
	if result != store.Committed {
		return result
	}
	if tooManyGrants(c.session, w) {
		return store.TooManyGrants
	}
	for outbox, lines := range w.Outbox {
		// Lines that are gathered already have found room.
		if len(lines) > 0 && len(c.lines[outbox]) == 0 && outboxLength(c.session, outbox, c.partition) >= c.limits.OutboxEntries {
			return store.OutboxFull
		}
	}

	if w.Erase {
		c.erase(w.Player)
	}
	c.putRecord(w)
	c.putIDs(w, newAnswers)
	putGrants(c.session, w, c.nowMs)
	for outbox, lines := range w.Outbox {
		c.lines[outbox] = append(c.lines[outbox], lines...)
	}
	return store.Committed
}

func (c *partCommit) erase(player string) {
	c.exec(`DELETE FROM players WHERE part = ? AND player = ?`, c.partition, player)
	for _, table := range [...]string{"fields", "ids", "answers", "grants", "owed", "timers"} {
		c.exec(`DELETE FROM `+table+` WHERE player = ?`, player)
	}
	c.tallies.forget(player)
}

func (c *partCommit) putRecord(w *store.Write) {
	if w.Rev != 0 || w.ActiveMs != 0 {
		c.exec(`INSERT INTO players VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
			rev = iif(excluded.rev = 0, rev, excluded.rev), active_ms = iif(excluded.active_ms = 0, active_ms, excluded.active_ms)`,
			c.partition, w.Player, w.Rev, w.ActiveMs)
	}
	for _, f := range w.Fields {
		if len(f.Value) == 0 {
			c.exec(`DELETE FROM fields WHERE player = ? AND name = ?`, w.Player, f.Name)
		} else {
			c.exec(`INSERT INTO fields VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value`, w.Player, f.Name, f.Value)
		}
	}
	switch {
	case !w.SetWake:
	case w.WakeMs == 0:
		c.exec(`DELETE FROM timers WHERE player = ?`, w.Player)
	default:
		c.exec(`REPLACE INTO timers VALUES (?, ?, ?)`, w.Player, c.partition, w.WakeMs)
	}
}
