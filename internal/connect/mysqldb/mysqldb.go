// Package mysqldb opens MySQL databases with safe settings, and keeps their tables up to date.
package mysqldb

import (
	"cmp"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/ownership"
)

const (
	defaultConns = 16
	dialTimeout  = 3 * time.Second
	// ioTimeout is a backstop for a call whose context has no deadline.
	ioTimeout = time.Minute
	// connLife lets the pool follow a failover of the host's name.
	connLife = 5 * time.Minute
	// The server ends a silent session after waitTimeout seconds, which frees the locks of a node whose machine died.
	// The pool closes its idle connections well before that.
	waitTimeout = "60"
	connIdle    = 30 * time.Second
	// sqlMode makes a value that does not fit an error, whatever the server's default is.
	sqlMode = "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'"
)

// Options are Open's. Only DSN is required.
type Options struct {
	// DSN is the driver's user:password@tcp(host:port)/database?name=value, or the same as a mysql:// URL.
	// The parameters tls-ca, tls-cert and tls-key name PEM files, and turn TLS on.
	DSN      string
	MaxConns int // default 16
	// Store, if set, is who the database must belong to. Schema.Ensure sees to that.
	Store ownership.Claimant
	Log   *slog.Logger
}

// DB is a pool of connections. Its sessions are strict, use utf8mb4 and UTC, and scan DATETIME into time.Time.
type DB struct {
	*sql.DB
	// Name is host:port/database. It holds no secret.
	Name string

	store   ownership.Claimant
	claimed atomic.Bool // it has been the store's at some time
}

// Open checks the DSN and connects to nothing, so it succeeds while the server is down.
// No error of it, or of the DB, holds the password.
func Open(opts Options) (*DB, error) {
	config, err := parse(opts.DSN)
	if err != nil {
		return nil, err
	}
	name := config.Addr + "/" + config.DBName
	config.Timeout = cmp.Or(config.Timeout, dialTimeout)
	config.ReadTimeout, config.WriteTimeout = cmp.Or(config.ReadTimeout, ioTimeout), cmp.Or(config.WriteTimeout, ioTimeout)
	config.ParseTime, config.Loc = true, time.UTC
	// After a failover the old primary may live on as a replica, and its connections would refuse every write.
	config.RejectReadOnly = true
	// Interpolation saves two round trips a statement, and is safe in utf8mb4.
	config.InterpolateParams = true
	config.MultiStatements, config.AllowAllFiles = false, false
	config.ClientFoundRows, config.ColumnsWithAlias = false, false
	config.Logger = driverLog{cmp.Or(opts.Log, slog.New(slog.DiscardHandler)).With("mysql", name)}
	err = config.Apply(mysql.Charset("utf8mb4", ""), mysql.TimeTruncate(0),
		mysql.AddParam("sql_mode", sqlMode), mysql.AddParam("time_zone", "'+00:00'"), mysql.AddParam("autocommit", "1"),
		mysql.AddParam("wait_timeout", waitTimeout))
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conns := cmp.Or(opts.MaxConns, defaultConns)
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)
	pool.SetConnMaxLifetime(connLife)
	pool.SetConnMaxIdleTime(connIdle)
	return &DB{DB: pool, Name: name, store: opts.Store}, nil
}

// Watch adds the pool mysql:<part> to the metrics. Of several, it shows the one that is most in use.
func Watch(metrics *capture.Metrics, part string, pools ...*DB) {
	metrics.Pool("mysql:"+part, func() (inUse, size int) {
		for _, pool := range pools {
			if stats := pool.Stats(); stats.InUse >= inUse {
				inUse, size = stats.InUse, stats.MaxOpenConnections
			}
		}
		return inUse, size
	})
}

// driverLog keeps the driver off stderr. Its callers get the same faults as errors.
type driverLog struct{ log *slog.Logger }

func (d driverLog) Print(v ...any) {
	d.log.Debug("MySQL driver", "said", strings.TrimSpace(fmt.Sprint(v...)))
}
