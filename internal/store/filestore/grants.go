package filestore

import (
	"context"
	"time"

	"github.com/questd/questd/internal/store"
)

func tooManyGrants(c *session, w *store.Write) bool {
	if len(w.Grants) == 0 || w.MaxPending == 0 {
		return false
	}
	pending := 0
	if !w.Erase {
		c.query(`SELECT count(*) FROM grants WHERE player = ?`, w.Player).one(&pending)
	}
	if pending+len(w.Grants) <= w.MaxPending {
		return false
	}
	added := map[string]bool{}
	for _, g := range w.Grants {
		if w.Erase || !c.query(`SELECT 1 FROM grants WHERE player = ? AND id = ?`, w.Player, g.ID).one(new(int64)) {
			added[g.ID] = true
		}
	}
	return pending+len(added) > w.MaxPending
}

func putGrants(c *session, w *store.Write, nowMs int64) {
	for _, g := range w.Grants {
		c.exec(`REPLACE INTO grants VALUES (?, ?, ?, ?)`, w.Player, g.ID, g.Seq, g.JSON)
	}
	if len(w.Grants) > 0 {
		c.exec(`INSERT INTO owed (player, part, due_ms) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
			w.Player, w.Partition, nowMs)
	}
}

// queue is what waits for the game, by player: grants, or messages.
type queue struct {
	s           *Store
	items, owed string // its tables
}

func (s *Store) grantQueue() queue { return queue{s, "grants", "owed"} }

// Pending implements store.Grants.
func (q queue) Pending(ctx context.Context, player string) (grants []store.Grant, err error) {
	err = q.s.read(ctx, func(c *session) { grants = q.pending(c, player) })
	return grants, err
}

func (q queue) pending(c *session, player string) (grants []store.Grant) {
	var g store.Grant
	rows := c.query(`SELECT id, seq, json FROM `+q.items+` WHERE player = ? ORDER BY seq, id`, player)
	for rows.next(&g.ID, &g.Seq, &g.JSON) {
		grants = append(grants, g)
	}
	return grants
}

// CountPending implements store.Grants.
func (q queue) CountPending(ctx context.Context, player string) (count int, err error) {
	err = q.s.read(ctx, func(c *session) {
		c.query(`SELECT count(*) FROM `+q.items+` WHERE player = ?`, player).one(&count)
	})
	return count, err
}

// Ack implements store.Grants.
func (q queue) Ack(ctx context.Context, player string, ids []string) (int, error) {
	var removed int64
	err := q.s.write(ctx, func(c *session) { removed, _ = q.ack(c, player, ids) })
	if err != nil {
		return 0, err
	}
	return int(removed), nil
}

func (q queue) ack(c *session, player string, ids []string) (removed int64, paidUp bool) {
	for _, id := range ids {
		removed += c.exec(`DELETE FROM `+q.items+` WHERE player = ? AND id = ?`, player, id)
	}
	cleared := c.exec(`DELETE FROM `+q.owed+` WHERE player = ?1
		AND NOT EXISTS (SELECT 1 FROM `+q.items+` WHERE player = ?1)`, player)
	return removed, cleared > 0
}

// TakeOwed implements store.Grants.
func (q queue) TakeOwed(ctx context.Context, nowMs int64, hold time.Duration, perPartition int) ([]store.Owed, error) {
	var owed []store.Owed
	err := q.s.write(ctx, func(c *session) {
		owed = nil
		for _, player := range q.s.take(c, q.owed, nowMs, hold, perPartition) {
			o := store.Owed{Player: player}
			row := c.query(`SELECT due_ms, tries, refusal FROM `+q.owed+` WHERE player = ?`, player)
			row.one(&o.DueMs, &o.Tries, &o.Refusal)
			owed = append(owed, o)
		}
	})
	if err != nil {
		return nil, err
	}
	return owed, nil
}

// Reschedule implements store.Grants.
func (q queue) Reschedule(ctx context.Context, owed store.Owed) error {
	return q.s.write(ctx, func(c *session) { q.reschedule(c, owed) })
}

func (q queue) reschedule(c *session, owed store.Owed) {
	c.exec(`UPDATE `+q.owed+` SET due_ms = ?, tries = ?, refusal = ? WHERE player = ?`,
		owed.DueMs, owed.Tries, owed.Refusal, owed.Player)
}

// ReadDeliveries implements store.Grants.
func (q queue) ReadDeliveries(ctx context.Context, deliveries []*store.Delivery) {
	err := q.s.read(ctx, func(c *session) {
		for _, d := range deliveries {
			d.Pending = q.pending(c, d.Player)
		}
	})
	for _, d := range deliveries {
		d.Err = err
	}
}

// EndDeliveries implements store.Grants.
func (q queue) EndDeliveries(ctx context.Context, deliveries []*store.Delivery) {
	err := q.s.write(ctx, func(c *session) {
		for _, d := range deliveries {
			_, paidUp := q.ack(c, d.Player, d.Accepted)
			if !paidUp {
				q.reschedule(c, d.Owed)
			}
		}
	})
	for _, d := range deliveries {
		d.Err = err
	}
}

// FindOwed implements store.Grants.
func (q queue) FindOwed(ctx context.Context, player string) (store.Owed, error) {
	o := store.Owed{Player: player}
	err := q.s.read(ctx, func(c *session) {
		c.query(`SELECT due_ms, tries, refusal FROM `+q.owed+` WHERE player = ?`, player).one(&o.DueMs, &o.Tries, &o.Refusal)
	})
	return o, err
}

// ListOwed implements store.Grants. The cursor is the last player listed.
func (q queue) ListOwed(ctx context.Context, cursor string, limit int) (owed []store.Owed, next string, err error) {
	limit = max(limit, 1)
	err = q.s.read(ctx, func(c *session) {
		var o store.Owed
		rows := c.query(`SELECT player, due_ms, tries, refusal FROM `+q.owed+` WHERE player > ? ORDER BY player LIMIT ?`,
			cursor, limit)
		for rows.next(&o.Player, &o.DueMs, &o.Tries, &o.Refusal) {
			owed = append(owed, o)
		}
	})
	if len(owed) == limit {
		next = owed[limit-1].Player
	}
	return owed, next, err
}
