package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// callTimeout bounds one round trip with go-redis's resends, so that a dead or frozen Redis is soon known.
const callTimeout = 2 * time.Second

// errBadURL quotes neither the URL nor the parser, since either may show the password.
var errBadURL = errors.New("the Redis URL is not like redis://[[user]:password@]host[:port][/db], rediss://… or unix://…; " +
	"in a password, write / ? # % as %2F %3F %23 %25")

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, callTimeout)
}

func connect(url string) (db redis.UniversalClient, addr string, err error) {
	opts, err := redis.ParseURL(url)
	// What stands before a bare # in a password would be taken for the address, and shown.
	if err != nil || strings.Contains(url, "#") {
		return nil, "", errBadURL
	}
	opts.Protocol = 2 // under RESP3 each reply is first checked for pushed messages
	opts.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	opts.DisableIdentity = true
	opts.ContextTimeoutEnabled = true
	opts.DialTimeout = cmp.Or(opts.DialTimeout, callTimeout)
	opts.DialerRetries = 1 // commands are retried already
	opts.PoolSize = cmp.Or(opts.PoolSize, max(32, 10*runtime.GOMAXPROCS(0)))
	opts.PipelinePoolSize = -1 // nearly all is pipelined, so one pool serves
	return redis.NewClient(opts), opts.Addr, nil
}

// libraryLog keeps go-redis off standard error. The failures that it tells of reach callers as errors.
type libraryLog struct{}

func (libraryLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

func init() { redis.SetLogger(libraryLog{}) }
