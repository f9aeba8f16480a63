package filestore

import (
	"cmp"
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
		b := batch{Store: s, session: c, nowMs: nowMs, clockMs: time.Now().UnixMilli(), seq: lastSeq(c) + 1}
		for partition, pinned := range byPartition {
			b.run(partition, pinned)
		}
		b.finish()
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

// batch applies the writes of one Commit.
type batch struct {
	*Store
	*session
	nowMs   int64
	clockMs int64 // this machine's time

	seq   int64 // of the row that it adds to the journal
	row   []byte
	lines [store.OutboxCount][]byte // of the partition at hand
}

func (c *batch) run(partition int, writes []pinnedWrite) {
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
			appendEntry(c.session, outbox, partition, lines)
		}
		c.lines[outbox] = lines[:0]
	}
}

// finish writes the journal's row, and makes room for it.
func (c *batch) finish() {
	if len(c.row) > 0 {
		c.exec(`INSERT INTO journal VALUES (?, ?)`, c.seq, c.row)
	}
	for c.journal.draftSize > c.journalBytes && c.err == nil {
		if c.trimJournal(c.session) == 0 {
			return
		}
	}
}

// try checks all that can refuse a write, and then applies it.
func (c *batch) try(w *store.Write) store.Result {
	rev := revision(c.session, w.Partition, w.Player, c.journal.drafted(w.Player))
	if w.Fence.NeedsRev() && rev != w.OldRev {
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
		if needsRoom && outboxLength(c.session, outbox, w.Partition) >= c.limits.OutboxEntries {
			return store.OutboxFull
		}
	}

	if w.Erase {
		c.erase(w)
		rev = 0
	}
	c.putChange(w, rev)
	c.putAnswers(w, newAnswers)
	c.putTimer(w)
	putGrants(c.session, w, c.nowMs)
	for outbox, lines := range w.Outbox {
		c.lines[outbox] = append(c.lines[outbox], lines...)
	}
	return store.Committed
}

// erase leaves the player's changes in the journal, where they count no more, until Scrub.
func (c *batch) erase(w *store.Write) {
	c.exec(`DELETE FROM players WHERE part = ? AND player = ?`, w.Partition, w.Player)
	for _, table := range [...]string{"records", "fields", "ids", "answers", "grants", "owed", "timers"} {
		c.exec(`DELETE FROM `+table+` WHERE player = ?`, w.Player)
	}
	c.journal.draft[w.Player] = nil
	c.tallies.Remove(tallyKey{w.Player, eventID})
	c.tallies.Remove(tallyKey{w.Player, answerNote})
}

// putChange stores a write's revision, fields and event ids.
func (c *batch) putChange(w *store.Write, oldRev int64) {
	ch := change{
		seq: c.seq, partition: w.Partition, rev: cmp.Or(w.Rev, oldRev), activeMs: w.ActiveMs,
		fields: packFields(w.Fields), ids: c.admitIDs(w),
	}
	if w.Rev == 0 && w.ActiveMs == 0 && (oldRev == 0 || len(w.IDs) == 0) {
		for id := range ch.ids.all { // there is no record to fold them with
			putEventID(c.session, w.Player, id)
		}
		return
	}
	t := append(c.journal.drafted(w.Player), ch)
	// A new player goes to the tables at once, where walks and counts look.
	if oldRev == 0 || t.size() > maxTailBytes {
		c.fold(c.session, w.Player, t, c.seq-1)
		return
	}
	if len(t) == 1 {
		// Changes count only beside a row of records, which a player of format 1 lacks.
		c.exec(`INSERT INTO records VALUES (?, 0, x'') ON CONFLICT DO NOTHING`, w.Player)
	}
	c.row = appendChange(c.row, w.Player, ch)
	c.journal.draft[w.Player] = t
	c.journal.draftSize += ch.size()
}

func (c *batch) putTimer(w *store.Write) {
	switch {
	case !w.SetWake:
	case w.WakeMs == 0:
		c.exec(`DELETE FROM timers WHERE player = ?`, w.Player)
	default:
		c.exec(`REPLACE INTO timers VALUES (?, ?, ?)`, w.Player, w.Partition, w.WakeMs)
	}
}
