package filestore

import (
	"context"
	"errors"
	"time"

	"github.com/questd/questd/internal/store"
)

// Commit implements store.Players. It leaves no receipt, since no reply is lost within a process.
func (s *Store) Commit(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	if len(writes) == 0 {
		return
	}
	byPartition := map[int][]pinnedWrite{}
	for _, w := range writes {
		byPartition[w.Partition] = append(byPartition[w.Partition], pinnedWrite{w, s.pin(w, token)})
	}
	err := s.write(ctx, func(c *session) {
		clockMs := time.Now().UnixMilli()
		for partition, pinned := range byPartition {
			commit := partCommit{Store: s, session: c, partition: partition, nowMs: nowMs, clockMs: clockMs}
			commit.run(pinned)
		}
	})
	for _, w := range writes {
		w.Err = err
		if errors.Is(err, errDiskFull) {
			w.Result = store.OutOfMemory
		} else if err != nil {
			w.Result = store.Unknown
		}
		s.locks.free(w.Player, token)
	}
}

// Resolve implements store.Players. Commit answers Unknown only when it has written nothing.
func (s *Store) Resolve(context.Context, string, int) ([]store.Result, error) { return nil, nil }

type pinnedWrite struct {
	*store.Write
	lockOK bool
}

// pin reports whether the player's lock is as the write's fence needs it, and keeps it so until the commit ends.
func (s *Store) pin(w *store.Write, token string) bool {
	switch {
	case w.Fence.NeedsLock():
		return s.locks.pinOwn(w.Player, token)
	case w.Fence == store.Unchanged:
		return s.locks.pinFree(w.Player, token)
	}
	return true
}

// partCommit applies the writes of one commit to one partition.
type partCommit struct {
	*Store
	*session
	partition int
	nowMs     int64
	clockMs   int64 // this machine's time
	lines     [store.OutboxCount][]byte
}

func (c *partCommit) run(writes []pinnedWrite) {
	for _, w := range writes {
		for j := range w.IDs {
			w.IDs[j].Seen = false
		}
		w.Result = store.Fenced
		if w.lockOK {
			w.Result = c.try(w.Write)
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
		needsRoom := len(lines) > 0 && len(c.lines[outbox]) == 0
		if needsRoom && outboxLength(c.session, outbox, c.partition) >= c.limits.OutboxEntries {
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
	c.tallies.Remove(tallyKey{player, eventID})
	c.tallies.Remove(tallyKey{player, answerNote})
}

func (c *partCommit) putRecord(w *store.Write) {
	if w.Rev != 0 || w.ActiveMs != 0 {
		c.exec(`INSERT INTO players VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
			rev = iif(excluded.rev = 0, rev, excluded.rev),
			active_ms = iif(excluded.active_ms = 0, active_ms, excluded.active_ms)`,
			c.partition, w.Player, w.Rev, w.ActiveMs)
	}
	for _, f := range w.Fields {
		if len(f.Value) == 0 {
			c.exec(`DELETE FROM fields WHERE player = ? AND name = ?`, w.Player, f.Name)
		} else {
			c.exec(`INSERT INTO fields VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value`,
				w.Player, f.Name, f.Value)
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
