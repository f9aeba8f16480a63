package node

import (
	"cmp"
	"errors"
	"time"

	"github.com/questd/questd/internal/admin/overview"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
)

const defaultSlowCall = 500 * time.Millisecond

// ObserveConfig is part of Config.
type ObserveConfig struct {
	SlowCall time.Duration `group:"Log" placeholder:"SPAN" help:"Log stages and downstream calls that take longer (default 500ms)."`
	NoProbes bool          `group:"Tuning" help:"Turn off histograms, cost samples and polls, to measure what they cost."`
}

// observe starts the measuring, and returns the recent readings that the console draws.
func (c *ObserveConfig) observe(h *host, s store.Store) (*overview.History, error) {
	if c.SlowCall < 0 {
		return nil, errors.New("--slow-call cannot be negative")
	}
	history := overview.NewHistory(h.id, h.metrics.Gatherer())
	if c.NoProbes {
		h.metrics.Mute()
		return history, nil
	}
	h.metrics.LogSlow(cmp.Or(c.SlowCall, defaultSlowCall), h.log)
	if redis, ok := s.(*redisstore.Store); ok {
		h.metrics.Pool("redis", redis.PoolUse)
	}
	h.background(history.Run, overview.NewBacklog(s, h.clock.Now, h.metrics).Run)
	return history, nil
}
