CREATE TABLE questd_history (
  player TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, happened_at TEXT NOT NULL,
  quest INTEGER, epoch INTEGER, period TEXT, task INTEGER, run INTEGER, reason TEXT, from_state TEXT, to_state TEXT,
  ref TEXT, item TEXT, amount INTEGER, box TEXT, template TEXT,
  PRIMARY KEY (player, id)
) WITHOUT ROWID;
CREATE INDEX questd_history_by_id ON questd_history (id);
CREATE TABLE questd_quest_states (
  player TEXT NOT NULL, quest INTEGER NOT NULL, epoch INTEGER NOT NULL, period TEXT, state TEXT NOT NULL,
  tasks TEXT NOT NULL, changed_at TEXT NOT NULL, version INTEGER NOT NULL,
  PRIMARY KEY (player, quest)
) WITHOUT ROWID;
CREATE TABLE questd_audit (
  id TEXT NOT NULL PRIMARY KEY, happened_at TEXT NOT NULL, actor TEXT NOT NULL, what TEXT NOT NULL,
  player TEXT, detail TEXT, reason TEXT, status INTEGER NOT NULL
);
CREATE INDEX questd_audit_by_player ON questd_audit (player, id);
CREATE TABLE questd_history_erased (
  digest TEXT NOT NULL PRIMARY KEY, store TEXT NOT NULL, seq INTEGER NOT NULL, rev INTEGER NOT NULL, swept INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE questd_history_aside (
  id TEXT NOT NULL PRIMARY KEY, player TEXT, set_at TEXT NOT NULL, cause TEXT NOT NULL, record BLOB NOT NULL
);
CREATE TABLE questd_history_layout (
  one INTEGER PRIMARY KEY, id TEXT NOT NULL, shard INTEGER NOT NULL, shards INTEGER NOT NULL, settled INTEGER NOT NULL
);
PRAGMA user_version = 1;
