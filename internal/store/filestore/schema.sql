-- Times are Unix milliseconds on the caller's clock, but for drop_ms, which is on this machine's.

CREATE TABLE info (json TEXT NOT NULL, doc_floor INTEGER NOT NULL DEFAULT 0);

CREATE TABLE players (
  part INTEGER, player TEXT, rev INTEGER NOT NULL, active_ms INTEGER NOT NULL,
  PRIMARY KEY (part, player)
) WITHOUT ROWID;

CREATE TABLE fields (player TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (player, name)) WITHOUT ROWID;

-- Event ids, and a note of each kept answer.
CREATE TABLE ids (
  player TEXT, is_answer INTEGER, digest BLOB, until_ms INTEGER NOT NULL, drop_ms INTEGER NOT NULL,
  PRIMARY KEY (player, is_answer, digest)
) WITHOUT ROWID;

CREATE TABLE answers (player TEXT, digest BLOB, drop_ms INTEGER NOT NULL, body BLOB, PRIMARY KEY (player, digest));
CREATE INDEX answers_by_drop ON answers (drop_ms);

CREATE TABLE timers (player TEXT PRIMARY KEY, part INTEGER NOT NULL, due_ms INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX timers_by_due ON timers (part, due_ms);

CREATE TABLE grants (player TEXT, id TEXT, seq INTEGER NOT NULL, json BLOB, PRIMARY KEY (player, id)) WITHOUT ROWID;

CREATE TABLE owed (
  player TEXT PRIMARY KEY, part INTEGER NOT NULL, due_ms INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0, refusal TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE INDEX owed_by_due ON owed (part, due_ms);

-- An outbox holds the entries above trimmed_seq, through last_seq.
CREATE TABLE outboxes (
  outbox INTEGER, part INTEGER, last_seq INTEGER NOT NULL, trimmed_seq INTEGER NOT NULL,
  PRIMARY KEY (outbox, part)
) WITHOUT ROWID;
CREATE TABLE entries (outbox INTEGER, part INTEGER, seq INTEGER, lines BLOB NOT NULL, PRIMARY KEY (outbox, part, seq));

CREATE TABLE sums (name TEXT PRIMARY KEY, total INTEGER NOT NULL, drop_ms INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX sums_by_drop ON sums (drop_ms);
CREATE TABLE sum_marks (name TEXT, part INTEGER, seq INTEGER NOT NULL, PRIMARY KEY (name, part)) WITHOUT ROWID;
CREATE TRIGGER marks_go_with_sum AFTER DELETE ON sums BEGIN DELETE FROM sum_marks WHERE name = old.name; END;

CREATE TABLE docs (name TEXT PRIMARY KEY, rev INTEGER NOT NULL, data BLOB);
