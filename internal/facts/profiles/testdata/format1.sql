CREATE TABLE questd_schema (name VARCHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY, version INT NOT NULL) ENGINE=InnoDB;
INSERT INTO questd_schema VALUES ('profiles', 1);
CREATE TABLE questd_profiles (player VARBINARY(128) NOT NULL PRIMARY KEY, version BIGINT UNSIGNED NOT NULL DEFAULT 1, profile MEDIUMTEXT CHARACTER SET utf8mb4 NOT NULL) ENGINE=InnoDB;
INSERT INTO questd_profiles VALUES ('row', 1798761600000, '{"guild":"龙","level":9007199254740993}');
INSERT INTO questd_profiles VALUES ('stale', 1798761600000, '{"platform":"new"}');
INSERT INTO questd_profiles (player, profile) VALUES ('loaded', '{"platform":"pc"}');
