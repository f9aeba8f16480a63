package history

// mysqlSteps are the migrations. A released step never changes: add one.
// Players are bytes, since every text collation takes some different ids for the same.
var mysqlSteps = []string{
	`CREATE TABLE questd_history (
		player      VARBINARY(128) NOT NULL,
		id          CHAR(28) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
		kind        VARCHAR(16) NOT NULL,
		happened_at DATETIME(3) NOT NULL,
		quest       INT UNSIGNED,
		epoch       BIGINT,
		period      DATE,
		task        INT UNSIGNED,
		run         BIGINT,
		reason      VARCHAR(255),
		from_state  VARCHAR(32),
		to_state    VARCHAR(32),
		ref         VARCHAR(255),
		item        VARCHAR(255),
		amount      BIGINT,
		box         VARCHAR(255),
		template    TEXT,
		PRIMARY KEY (player, id),
		KEY by_id (id),
		KEY by_quest (quest, happened_at)
	)` + mysqlTable,
	`CREATE TABLE questd_quest_states (
		player     VARBINARY(128) NOT NULL,
		quest      INT UNSIGNED NOT NULL,
		epoch      BIGINT NOT NULL,
		period     DATE,
		state      VARCHAR(32) NOT NULL,
		tasks      JSON NOT NULL,
		changed_at DATETIME(3) NOT NULL,
		version    BIGINT NOT NULL,
		PRIMARY KEY (player, quest),
		KEY by_quest (quest, state)
	)` + mysqlTable,
	`CREATE TABLE questd_audit (
		id          CHAR(28) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
		happened_at DATETIME(3) NOT NULL,
		actor       VARCHAR(255) NOT NULL,
		what        VARCHAR(255) NOT NULL,
		player      VARBINARY(128),
		detail      TEXT,
		reason      TEXT,
		status      SMALLINT NOT NULL,
		KEY by_player (player, id)
	)` + mysqlTable,
	`CREATE TABLE questd_history_erased (
		digest CHAR(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
		store  VARCHAR(64) NOT NULL,
		seq    BIGINT NOT NULL,
		rev    BIGINT NOT NULL,
		swept  BOOLEAN NOT NULL
	)` + mysqlTable,
	`CREATE TABLE questd_history_aside (
		id     CHAR(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
		player VARBINARY(128),
		set_at DATETIME(3) NOT NULL,
		cause  TEXT NOT NULL,
		record MEDIUMBLOB NOT NULL,
		KEY by_player (player)
	)` + mysqlTable,
	`CREATE TABLE questd_history_layout (
		one     TINYINT NOT NULL PRIMARY KEY,
		id      VARCHAR(64) NOT NULL,
		shard   INT NOT NULL,
		shards  INT NOT NULL,
		settled BOOLEAN NOT NULL
	)` + mysqlTable,
	// A last column with no index is added without copying the table.
	`ALTER TABLE questd_history ADD COLUMN batch BIGINT`,
	`CREATE TABLE questd_feed (
		place  BIGINT NOT NULL PRIMARY KEY,
		mark   BIGINT NOT NULL,
		newest CHAR(28) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
		ids    MEDIUMBLOB NOT NULL
	)` + mysqlTable,
	`CREATE TABLE questd_feed_head (
		one       TINYINT NOT NULL PRIMARY KEY,
		id        VARCHAR(64) NOT NULL,
		place     BIGINT NOT NULL,
		oldest_to VARCHAR(28) NOT NULL,
		pruned_ms BIGINT NOT NULL
	)` + mysqlTable,
	`INSERT IGNORE INTO questd_feed_head SELECT 1, UUID(), 0, COALESCE(MAX(id), ''), 0 FROM questd_history`,
	`CREATE TABLE questd_funnel (
		quest      INT UNSIGNED NOT NULL,
		experiment VARBINARY(255) NOT NULL,
		day        DATE NOT NULL,
		epoch      BIGINT NOT NULL,
		arm_from   TINYINT NOT NULL,
		arm_until  TINYINT NOT NULL,
		task       INT UNSIGNED NOT NULL,
		started    BIGINT NOT NULL,
		imported   BIGINT NOT NULL,
		completed  BIGINT NOT NULL,
		fixed      BIGINT NOT NULL,
		repeated   BIGINT NOT NULL,
		done       BIGINT NOT NULL,
		times      BLOB NOT NULL,
		paid       MEDIUMTEXT NOT NULL,
		PRIMARY KEY (quest, experiment, day, epoch, arm_from, arm_until, task)
	)` + mysqlTable,
	`CREATE TABLE questd_funnel_queue (
		id    BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
		steps MEDIUMBLOB NOT NULL
	)` + mysqlTable,
	`CREATE TABLE questd_funnel_seen (
		id      VARCHAR(64) NOT NULL PRIMARY KEY,
		entries MEDIUMBLOB NOT NULL
	)` + mysqlTable,
}

const mysqlTable = ` ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin`

// fileSteps are the embedded file's migrations, to the same tables. Its user_version counts those that have run.
var fileSteps = []string{`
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
		digest TEXT NOT NULL PRIMARY KEY, store TEXT NOT NULL, seq INTEGER NOT NULL, rev INTEGER NOT NULL,
		swept INTEGER NOT NULL
	) WITHOUT ROWID;
	CREATE TABLE questd_history_aside (
		id TEXT NOT NULL PRIMARY KEY, player TEXT, set_at TEXT NOT NULL, cause TEXT NOT NULL, record BLOB NOT NULL
	);
	CREATE TABLE questd_history_layout (
		one INTEGER PRIMARY KEY, id TEXT NOT NULL, shard INTEGER NOT NULL, shards INTEGER NOT NULL, settled INTEGER NOT NULL
	);`, `
	ALTER TABLE questd_history ADD COLUMN batch INTEGER;
	CREATE TABLE questd_feed (place INTEGER PRIMARY KEY, mark INTEGER NOT NULL, newest TEXT NOT NULL, ids BLOB NOT NULL);
	CREATE TABLE questd_feed_head (
		one INTEGER PRIMARY KEY, id TEXT NOT NULL, place INTEGER NOT NULL, oldest_to TEXT NOT NULL, pruned_ms INTEGER NOT NULL
	);
	INSERT INTO questd_feed_head SELECT 1, hex(randomblob(16)), 0, COALESCE(MAX(id), ''), 0 FROM questd_history;
	CREATE TABLE questd_funnel (
		quest INTEGER NOT NULL, experiment TEXT NOT NULL, day TEXT NOT NULL, epoch INTEGER NOT NULL,
		arm_from INTEGER NOT NULL, arm_until INTEGER NOT NULL, task INTEGER NOT NULL,
		started INTEGER NOT NULL, imported INTEGER NOT NULL, completed INTEGER NOT NULL, fixed INTEGER NOT NULL,
		repeated INTEGER NOT NULL, done INTEGER NOT NULL, times BLOB NOT NULL, paid TEXT NOT NULL,
		PRIMARY KEY (quest, experiment, day, epoch, arm_from, arm_until, task)
	) WITHOUT ROWID;
	CREATE TABLE questd_funnel_queue (id INTEGER PRIMARY KEY, steps BLOB NOT NULL);
	CREATE TABLE questd_funnel_seen (id TEXT NOT NULL PRIMARY KEY, entries BLOB NOT NULL);`,
}
