-- Run after schema.sql, and on a file of format 1.

DROP INDEX IF EXISTS ids_by_drop;

-- A row holds the changes that one commit made to players' revisions, fields and event ids; see journal.go.
CREATE TABLE IF NOT EXISTS journal (seq INTEGER PRIMARY KEY AUTOINCREMENT, changes BLOB NOT NULL);
-- A player's most recently changed fields, packed, which hide those of the same names in the table of fields.
-- The journal's changes count for a player who has a row here, and only above folded_seq.
CREATE TABLE IF NOT EXISTS records (player TEXT PRIMARY KEY, folded_seq INTEGER NOT NULL, fields BLOB);

-- The tables grants and owed once more, for messages.
CREATE TABLE IF NOT EXISTS messages (
  player TEXT, id TEXT, seq INTEGER NOT NULL, json BLOB, PRIMARY KEY (player, id)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mailed (
  player TEXT PRIMARY KEY, part INTEGER NOT NULL, due_ms INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0, refusal TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mailed_by_due ON mailed (part, due_ms);
