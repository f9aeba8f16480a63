package filestore

import (
	"bytes"
	"cmp"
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

// checkIDs marks the ids that were seen, and counts the answers that the write would add.
func (c *batch) checkIDs(w *store.Write) (newAnswers int, result store.Result) {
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
func (c *batch) isLive(player string, kind kind, digest []byte) bool {
	if kind == eventID && c.journal.drafted(player).holdsID(digest, c.nowMs) {
		return true
	}
	last := append(slices.Clip(digest), 0xff, 0xff, 0xff, 0xff)
	return c.query(`SELECT 1 FROM ids WHERE player = ? AND is_answer = ? AND digest BETWEEN ? AND ? AND until_ms > ?`,
		player, bool(kind), digest, last, c.nowMs).one(new(int64))
}

func (c *batch) exceeds(w *store.Write, kind kind, added int) bool {
	room := c.limits.IDs - added
	return added > 0 && (room < 0 || !w.Erase && c.holdsMore(tallyKey{w.Player, kind}, room))
}

func (c *batch) holdsMore(key tallyKey, than int) bool {
	t, known := c.tallies.Get(key)
	if !known || t.live > than && t.firstExpiryMs <= c.nowMs {
		t = new(tally)
		c.query(`SELECT count(*), coalesce(min(until_ms), ?) FROM ids WHERE player = ? AND is_answer = ? AND until_ms > ?`,
			int64(math.MaxInt64), key.player, bool(key.kind), c.nowMs).one(&t.live, &t.firstExpiryMs)
		for id := range c.journal.drafted(key.player).ids {
			if key.kind == eventID && id.untilMs > c.nowMs {
				t.live++
				t.firstExpiryMs = min(t.firstExpiryMs, id.untilMs)
			}
		}
		c.tallies.Add(key, t)
	}
	return t.live > than
}

// admitIDs counts a write's event ids as its player's, and packs them.
func (c *batch) admitIDs(w *store.Write) packedIDs {
	packed, firstExpiryMs := make(packedIDs, 0, len(w.IDs)*idBytes), int64(math.MaxInt64)
	for _, id := range w.IDs {
		packed = packed.with(idRow{id.Digest[:], id.UntilMs, c.dropMs(id.UntilMs)})
		firstExpiryMs = min(firstExpiryMs, id.UntilMs)
	}
	c.addToTally(tallyKey{w.Player, eventID}, len(w.IDs), firstExpiryMs)
	return packed
}

// putEventID keeps the later of two spans, since a tail may hold an expired use of an id beside a live one.
func putEventID(c *session, player string, id idRow) {
	c.exec(`INSERT INTO ids VALUES (?, 0, ?, ?, ?) ON CONFLICT DO UPDATE
		SET until_ms = excluded.until_ms, drop_ms = excluded.drop_ms WHERE excluded.until_ms >= until_ms`,
		player, id.digest, id.untilMs, id.dropMs)
}

func (c *batch) putAnswers(w *store.Write, added int) {
	if len(w.Answers) == 0 {
		return
	}
	firstExpiryMs := int64(math.MaxInt64)
	for _, a := range w.Answers {
		dropMs := c.dropMs(a.UntilMs)
		c.exec(`REPLACE INTO ids VALUES (?, 1, ?, ?, ?)`, w.Player, a.Key[:], a.UntilMs, dropMs)
		c.exec(`REPLACE INTO answers VALUES (?, ?, ?, ?)`, w.Player, a.Key[:], dropMs, a.Body)
		firstExpiryMs = min(firstExpiryMs, a.UntilMs)
	}
	c.addToTally(tallyKey{w.Player, answerNote}, added, firstExpiryMs)
}

func (c *batch) addToTally(key tallyKey, rows int, firstExpiryMs int64) {
	if t, known := c.tallies.Peek(key); known {
		t.live += rows
		t.firstExpiryMs = min(t.firstExpiryMs, firstExpiryMs)
	}
}

// dropMs is when a row may be swept, on this machine's clock.
func (c *batch) dropMs(untilMs int64) int64 { return c.clockMs + store.KeepMs(c.nowMs, untilMs) }

// IDs implements store.Store.
func (s *Store) IDs(ctx context.Context, player string, nowMs int64) (ids []store.ID, err error) {
	t := s.journal.committed(player)
	untilMs := map[store.IDDigest]int64{}
	note := func(id idRow) {
		var digest store.IDDigest
		copy(digest[:], id.digest)
		if id.untilMs > nowMs {
			untilMs[digest] = max(untilMs[digest], id.untilMs)
		}
	}
	err = s.read(ctx, func(c *session) {
		var id idRow
		rows := c.query(`SELECT digest, until_ms FROM ids WHERE player = ? AND is_answer = 0 AND until_ms > ?`,
			player, nowMs)
		for rows.next(&id.digest, &id.untilMs) {
			note(id)
		}
		for id := range unfolded(c, player, t).ids {
			note(id)
		}
	})
	for digest, ms := range untilMs {
		ids = append(ids, store.ID{Digest: digest, UntilMs: ms})
	}
	slices.SortFunc(ids, func(a, b store.ID) int {
		return cmp.Or(cmp.Compare(a.UntilMs, b.UntilMs), bytes.Compare(a.Digest[:], b.Digest[:]))
	})
	return ids, err
}
