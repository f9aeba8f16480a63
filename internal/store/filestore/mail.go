package filestore

import (
	"context"

	"github.com/questd/questd/internal/store"
)

// mailSchema is what format 2 adds: the tables grants and owed once more, for messages.
const mailSchema = `
CREATE TABLE IF NOT EXISTS messages (
  player TEXT, id TEXT, seq INTEGER NOT NULL, json BLOB, PRIMARY KEY (player, id)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mailed (
  player TEXT PRIMARY KEY, part INTEGER NOT NULL, due_ms INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0, refusal TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mailed_by_due ON mailed (part, due_ms);`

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
