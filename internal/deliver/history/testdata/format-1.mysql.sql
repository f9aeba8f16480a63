CREATE TABLE questd_schema (name VARCHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY, version INT NOT NULL);
INSERT INTO questd_schema VALUES ('history', 6);
CREATE TABLE questd_history (
 player VARBINARY(128) NOT NULL,
 id CHAR(28) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
 kind VARCHAR(16) NOT NULL,
 happened_at DATETIME(3) NOT NULL,
 quest INT UNSIGNED,
 epoch BIGINT,
 period DATE,
 task INT UNSIGNED,
 run BIGINT,
 reason VARCHAR(255),
 from_state VARCHAR(32),
 to_state VARCHAR(32),
 ref VARCHAR(255),
 item VARCHAR(255),
 amount BIGINT,
 box VARCHAR(255),
 template TEXT,
 PRIMARY KEY (player, id),
 KEY by_id (id),
 KEY by_quest (quest, happened_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE questd_quest_states (
 player VARBINARY(128) NOT NULL,
 quest INT UNSIGNED NOT NULL,
 epoch BIGINT NOT NULL,
 period DATE,
 state VARCHAR(32) NOT NULL,
 tasks JSON NOT NULL,
 changed_at DATETIME(3) NOT NULL,
 version BIGINT NOT NULL,
 PRIMARY KEY (player, quest),
 KEY by_quest (quest, state)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE questd_audit (
 id CHAR(28) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
 happened_at DATETIME(3) NOT NULL,
 actor VARCHAR(255) NOT NULL,
 what VARCHAR(255) NOT NULL,
 player VARBINARY(128),
 detail TEXT,
 reason TEXT,
 status SMALLINT NOT NULL,
 KEY by_player (player, id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE questd_history_erased (
 digest CHAR(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
 store VARCHAR(64) NOT NULL,
 seq BIGINT NOT NULL,
 rev BIGINT NOT NULL,
 swept BOOLEAN NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE questd_history_aside (
 id CHAR(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
 player VARBINARY(128),
 set_at DATETIME(3) NOT NULL,
 cause TEXT NOT NULL,
 record MEDIUMBLOB NOT NULL,
 KEY by_player (player)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE questd_history_layout (
 one TINYINT NOT NULL PRIMARY KEY,
 id VARCHAR(64) NOT NULL,
 shard INT NOT NULL,
 shards INT NOT NULL,
 settled BOOLEAN NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
