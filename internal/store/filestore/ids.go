package filestore

import (
	"context"
	"math"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/questd/questd/internal/store"
)

const talliesKept = 1 << 16

// kind tells the rows of the table of ids apart: event ids, and the notes of kept answers.
type kind bool

const (
	eventID    kind = false
	answerNote kind = true
)

// tally is a player's number of live rows of one kind: exact before firstExpiryMs, too high after it.
type tally struct {
	live          int
	firstExpiryMs int64
}

type tallyKey struct {
	player string
	kind   kind
}

// tallies spare a busy player a count of all ids at each write.
type tallies = lru.Cache[tallyKey, *tally]

func newTallies() *tallies {
	recent, _ := lru.New[tallyKey, *tally](talliesKept) // fails only for a size below 1
	return recent
}

func (c *partCommit) addToTally(key tallyKey, rows int) {
	if found, known := c.tallies.Peek(key); known {
		found.live += rows
	}
}

// checkIDs marks the ids that were seen, and counts the answers that the write would add.
func (c *partCommit) checkIDs(w *store.Write) (newAnswers int, result store.Result) {
	result = store.Committed
	for i := range w.IDs {
		if !w.Erase && c.isLive(w.Player, eventID, w.IDs[i].Digest[:]) {
			w.IDs[i].Seen, result = true, store.Seen
		}
	}
	for _, a := range w.Answers {
		if w.Erase || !c.isLive(w.Player, answerNote, a.Key[:]) {
			newAnswers++
		}
	}
	if result == store.Committed && (c.exceeds(w, eventID, len(w.IDs)) || c.exceeds(w, answerNote, newAnswers)) {
		result = store.TooManyIDs
	}
	return newAnswers, result
}

// isLive goes by the start of a stored digest, because format 1 stored longer ones of event ids.
func (c *partCommit) isLive(player string, kind kind, digest []byte) bool {
	last := append(slices.Clip(digest), 0xff, 0xff, 0xff, 0xff)
	return c.query(`SELECT 1 FROM ids WHERE player = ? AND is_answer = ? AND digest BETWEEN ? AND ? AND until_ms > ?`,
		player, bool(kind), digest, last, c.nowMs).one(new(int64))
}

func (c *partCommit) exceeds(w *store.Write, kind kind, added int) bool {
	room := c.limits.IDs - added
	return added > 0 && (room < 0 || !w.Erase && c.holdsMore(tallyKey{w.Player, kind}, room))
}

func (c *partCommit) holdsMore(key tallyKey, than int) bool {
	t, known := c.tallies.Get(key)
	if !known || t.live > than && t.firstExpiryMs <= c.nowMs {
		t = new(tally)
		c.query(`SELECT count(*), coalesce(min(until_ms), ?) FROM ids WHERE player = ? AND is_answer = ? AND until_ms > ?`,
			int64(math.MaxInt64), key.player, bool(key.kind), c.nowMs).one(&t.live, &t.firstExpiryMs)
		c.tallies.Add(key, t)
	}
	return t.live > than
}

func (c *partCommit) putIDs(w *store.Write, newAnswers int) {
	for _, id := range w.IDs {
		c.putRow(tallyKey{w.Player, eventID}, id.Digest[:], id.UntilMs)
	}
	for _, a := range w.Answers {
		dropMs := c.putRow(tallyKey{w.Player, answerNote}, a.Key[:], a.UntilMs)
		c.exec(`REPLACE INTO answers VALUES (?, ?, ?, ?)`, w.Player, a.Key[:], dropMs, a.Body)
	}
	c.addToTally(tallyKey{w.Player, eventID}, len(w.IDs))
	c.addToTally(tallyKey{w.Player, answerNote}, newAnswers)
}

func (c *partCommit) putRow(key tallyKey, digest []byte, untilMs int64) (dropMs int64) {
	dropMs = c.clockMs + store.KeepMs(c.nowMs, untilMs)
	c.exec(`REPLACE INTO ids VALUES (?, ?, ?, ?, ?)`, key.player, bool(key.kind), digest, untilMs, dropMs)
	if t, known := c.tallies.Peek(key); known {
		t.firstExpiryMs = min(t.firstExpiryMs, untilMs)
	}
	return dropMs
}

// IDs implements store.Store.
func (s *Store) IDs(ctx context.Context, player string, nowMs int64) (ids []store.ID, err error) {
	err = s.read(ctx, func(c *session) {
		var id store.ID
		var digest []byte
		rows := c.query(`SELECT digest, until_ms FROM ids WHERE player = ? AND is_answer = 0 AND until_ms > ?
			ORDER BY until_ms, digest`, player, nowMs)
		for rows.next(&digest, &id.UntilMs) {
			copy(id.Digest[:], digest)
			ids = append(ids, id)
		}
	})
	return ids, err
}
