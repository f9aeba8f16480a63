package filestore

import (
	"bytes"
	"context"
	"sync"
)

// SQLite pays for each page that a transaction touches, and every player is on pages of their own. So a commit
// appends all its players' changes to the journal as one row, and they are folded into a player's record later,
// many at a time. Memory holds a copy of the changes that are not folded yet.

const (
	// defaultJournalBytes bounds the journal, in the file and in memory, and so the time to read it at a start.
	defaultJournalBytes = 64 << 20
	// maxTailBytes bounds what a read of one player goes through.
	maxTailBytes = 24 << 10
)

// tail is a player's changes that are not folded yet, oldest first.
type tail []change

func (t tail) size() (total int) {
	for _, ch := range t {
		total += ch.size()
	}
	return total
}

// after returns the changes in the journal's rows above seq.
func (t tail) after(seq int64) tail {
	for len(t) > 0 && t[0].seq <= seq {
		t = t[1:]
	}
	return t
}

func (t tail) ids(yield func(idRow) bool) {
	for _, ch := range t {
		for id := range ch.ids.all {
			if !yield(id) {
				return
			}
		}
	}
}

func (t tail) holdsID(digest []byte, nowMs int64) bool {
	for id := range t.ids {
		if id.untilMs > nowMs && bytes.Equal(id.digest, digest) {
			return true
		}
	}
	return false
}

// journal is the copy in memory. The writer works on a draft, which readers see only once it is on disk.
type journal struct {
	mu    sync.RWMutex
	tails map[string]tail
	size  int // of the changes in the table, folded or not

	draft     map[string]tail // an empty tail was folded or erased
	draftSize int
}

func newJournal() *journal { return &journal{tails: map[string]tail{}, draft: map[string]tail{}} }

// committed is for readers. They call it before they read the file, so that a fold in between hides nothing.
func (j *journal) committed(player string) tail {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.tails[player]
}

// drafted is for the writer.
func (j *journal) drafted(player string) tail {
	if t, changed := j.draft[player]; changed {
		return t
	}
	return j.tails[player]
}

func (j *journal) publishDraft() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for player, t := range j.draft {
		if len(t) == 0 {
			delete(j.tails, player)
		} else {
			j.tails[player] = t
		}
	}
	j.size = j.draftSize
	clear(j.draft)
}

func (j *journal) dropDraft() {
	j.draftSize = j.size
	clear(j.draft)
}

// lastSeq is the number of the newest row that the journal has ever had.
func lastSeq(c *session) (seq int64) {
	c.query(`SELECT seq FROM sqlite_sequence WHERE name = 'journal'`).one(&seq)
	return seq
}

// replayJournal fills the copy in memory at a start.
func (s *Store) replayJournal(c *session) {
	if s.info.Format == 1 {
		return
	}
	var seq int64
	var row []byte
	for rows := c.query(`SELECT seq, changes FROM journal ORDER BY seq`); rows.next(&seq, &row); {
		for player, ch := range changesIn(c, seq, row) {
			s.journal.draft[player] = append(s.journal.draft[player], ch.detached())
			s.journal.draftSize += ch.size()
		}
	}
	for player, t := range s.journal.draft {
		s.journal.draft[player] = unfolded(c, player, t)
	}
	s.journal.publishDraft()
}

// trimJournal deletes the oldest row, after folding the players who still need it. It returns the row's number,
// or 0 if the journal is empty.
func (s *Store) trimJournal(c *session) (seq int64) {
	var row []byte
	if !c.query(`SELECT seq, changes FROM journal ORDER BY seq LIMIT 1`).one(&seq, &row) {
		return 0
	}
	for player, ch := range changesIn(c, seq, row) {
		s.journal.draftSize -= ch.size()
		t := s.journal.drafted(player)
		if len(t) > 0 && t[0].seq == seq {
			s.fold(c, player, t, t[len(t)-1].seq)
		}
	}
	c.exec(`DELETE FROM journal WHERE seq = ?`, seq)
	return seq
}

// drainJournal trims all that the journal holds now, a little at a time, so that commits get their turns.
func (s *Store) drainJournal(ctx context.Context) error {
	const stepBytes = 256 << 10
	var last int64
	if err := s.read(ctx, func(c *session) { last = lastSeq(c) }); err != nil {
		return err
	}
	for more := true; more; {
		err := s.write(ctx, func(c *session) {
			more = true
			for goal := s.journal.draftSize - stepBytes; more && s.journal.draftSize > goal; {
				seq := s.trimJournal(c)
				more = seq != 0 && seq < last
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
