package filestore

import (
	"context"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/questd/questd/internal/store"
)

const talliesKept = 1 << 16

// tally is a player's number of live ids and answers: exact before firstExpiryMs, too high after it.
type tally struct {
	live          int
	firstExpiryMs int64
}

// tallies spare a busy player a count of all ids at each write.
type tallies struct{ recent *lru.Cache[string, *tally] }

func newTallies() *tallies {
	recent, _ := lru.New[string, *tally](talliesKept) // fails only for a size below 1
	return &tallies{recent}
}

func (t *tallies) forget(player string) { t.recent.Remove(player) }
func (t *tallies) forgetAll()           { t.recent.Purge() }

// checkIDs marks the ids that were seen, and counts the ids and answers that the write would add.
func (c *partCommit) checkIDs(w *store.Write) (added int, result store.Result) {
	result = store.Committed
	for i := range w.IDs {
		if !w.Erase && c.isLive(w.Player, false, w.IDs[i].Digest) {
			w.IDs[i].Seen, result = true, store.Seen
		}
	}
	added = len(w.IDs)
	for _, a := range w.Answers {
		if w.Erase || !c.isLive(w.Player, true, a.Key) {
			added++
		}
	}
	room := c.limits.IDs - added
	if result == store.Committed && added > 0 && (room < 0 || !w.Erase && c.holdsMore(w.Player, room)) {
		result = store.TooManyIDs
	}
	return added, result
}

func (c *partCommit) isLive(player string, isAnswer bool, digest store.Digest) bool {
	return c.query(`SELECT 1 FROM ids WHERE player = ? AND is_answer = ? AND digest = ? AND until_ms > ?`,
		player, isAnswer, digest[:], c.nowMs).one(new(int64))
}

func (c *partCommit) holdsMore(player string, than int) bool {
	t, known := c.tallies.recent.Get(player)
	if !known || t.live > than && t.firstExpiryMs <= c.nowMs {
		t = new(tally)
		c.query(`SELECT count(*), coalesce(min(until_ms), ?) FROM ids WHERE player = ? AND until_ms > ?`,
			int64(math.MaxInt64), player, c.nowMs).one(&t.live, &t.firstExpiryMs)
		c.tallies.recent.Add(player, t)
	}
	return t.live > than
}

func (c *partCommit) putIDs(w *store.Write, added int) {
	firstExpiryMs := int64(math.MaxInt64)
	note := func(isAnswer bool, digest store.Digest, untilMs int64) (dropMs int64) {
		firstExpiryMs, dropMs = min(firstExpiryMs, untilMs), c.clockMs+store.KeepMs(c.nowMs, untilMs)
		c.exec(`REPLACE INTO ids VALUES (?, ?, ?, ?, ?)`, w.Player, isAnswer, digest[:], untilMs, dropMs)
		return dropMs
	}
	for _, id := range w.IDs {
		note(false, id.Digest, id.UntilMs)
	}
	for _, a := range w.Answers {
		dropMs := note(true, a.Key, a.UntilMs)
		c.exec(`REPLACE INTO answers VALUES (?, ?, ?, ?)`, w.Player, a.Key[:], dropMs, a.Body)
	}
	if t, known := c.tallies.recent.Peek(w.Player); known {
		t.live, t.firstExpiryMs = t.live+added, min(t.firstExpiryMs, firstExpiryMs)
	}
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
