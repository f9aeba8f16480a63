package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/facts/profiles"
	"github.com/questd/questd/internal/store"
)

// MySQL checks the history's shards, of which the first also holds the profiles, and their replica if there is one.
func (r *Report) MySQL(ctx context.Context, info store.Info, shards []string, replica string) {
	inspectHistory := history.Inspector(len(shards))
	inspectShard := func(ctx context.Context, db *mysqldb.DB, index int) error {
		owner, err := db.Owner(ctx)
		return cmp.Or(err, info.MayOwn(owner), inspectHistory(ctx, db, index))
	}
	for i, dsn := range shards {
		if i == 0 {
			r.mysql(ctx, "--mysql", dsn, func(ctx context.Context, db *mysqldb.DB) error {
				return errors.Join(profiles.Inspect(ctx, db), inspectShard(ctx, db, i))
			})
		} else {
			r.mysql(ctx, "--history-shard", dsn, func(ctx context.Context, db *mysqldb.DB) error {
				return inspectShard(ctx, db, i)
			})
		}
	}
	if replica != "" {
		r.mysql(ctx, "--profile-replica", replica, nil)
	}
}

// mysql checks one server. With no tables to inspect it is a replica, which need only answer.
func (r *Report) mysql(ctx context.Context, flag, dsn string, inspectTables func(context.Context, *mysqldb.DB) error) {
	db, err := mysqldb.Open(mysqldb.Options{DSN: dsn, MaxConns: 1})
	if r.About(flag).Failed(err) {
		return
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	about := r.About("mysql " + db.Name)
	settings, err := pairs(ctx, db,
		`SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'read_only', 'log_bin', 'sync_binlog',
		'innodb_flush_log_at_trx_commit', 'innodb_doublewrite', 'innodb_flush_method')`)
	if about.Failed(err) {
		return
	}
	about.OK("MySQL %s, for %s", settings["version"], flag)
	if inspectTables == nil {
		return
	}
	about.Failed(inspectTables(ctx, db))
	if settings["read_only"] == "ON" {
		about.Add(Fail, "read_only is ON", "give "+flag+" the primary")
	}
	if flush := settings["innodb_flush_log_at_trx_commit"]; flush == "0" || flush == "2" {
		about.Add(Risk, "innodb_flush_log_at_trx_commit is "+flush+": a power cut loses commits that questd no "+
			"longer holds", "set it to 1")
	}
	if method := settings["innodb_flush_method"]; method == "nosync" || method == "littlesync" {
		about.Add(Risk, "innodb_flush_method is "+method+": commits are not synced to disk", "use the default")
	}
	if doublewrite := settings["innodb_doublewrite"]; doublewrite == "OFF" || doublewrite == "DETECT_ONLY" {
		about.Add(Risk, "innodb_doublewrite is "+doublewrite+": a power cut can tear pages, "+
			"unless the disk writes them atomically", "set it to ON")
	}
	if settings["log_bin"] == "ON" && settings["sync_binlog"] != "1" {
		about.Add(Warn, "sync_binlog is "+settings["sync_binlog"]+": after a power cut, replicas lack the last commits",
			"set it to 1")
	}
	engines, err := pairs(ctx, db, `SELECT table_name, engine FROM information_schema.tables
		WHERE table_schema = DATABASE() AND LEFT(table_name, 7) = 'questd_' AND engine IS NOT NULL`)
	if about.Failed(err) {
		return
	}
	for table, engine := range engines {
		if !strings.EqualFold(engine, "InnoDB") {
			about.Add(Risk, "the table "+table+" uses "+engine+", which has no safe commits",
				"ALTER TABLE "+table+" ENGINE=InnoDB")
		}
	}
}

func pairs(ctx context.Context, db *mysqldb.DB, query string) (map[string]string, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := map[string]string{}
	for err == nil && rows.Next() {
		var name, value string
		err = rows.Scan(&name, &value)
		all[name] = value
	}
	return all, errors.Join(err, rows.Err())
}
