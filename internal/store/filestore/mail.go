package filestore

import (
	"context"

	"github.com/questd/questd/internal/store"
)

type mail struct{ queue }

// Mail implements store.Store.
func (s *Store) Mail() store.Mail { return mail{queue{s, "messages", "mailed"}} }

// File implements store.Mail.
func (m mail) File(ctx context.Context, nowMs int64, bundles []store.Bundle) error {
	const outbox = store.MessageOutbox
	return m.s.write(ctx, func(c *session) {
		for _, b := range bundles {
			if c.exec(`DELETE FROM entries WHERE outbox = ? AND part = ? AND seq = ?`, outbox, b.Partition, b.Seq) == 0 {
				continue
			}
			c.exec(`UPDATE outboxes SET trimmed_seq = trimmed_seq + 1 WHERE outbox = ? AND part = ?`, outbox, b.Partition)
			for _, letter := range b.Letters {
				c.exec(`REPLACE INTO messages VALUES (?, ?, ?, ?)`, letter.Player, letter.ID, letter.Seq, letter.JSON)
				c.exec(`INSERT INTO mailed (player, part, due_ms) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
					letter.Player, b.Partition, nowMs)
			}
		}
	})
}
