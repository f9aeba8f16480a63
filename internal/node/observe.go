package node

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/questd/questd/internal/admin/census"
	"github.com/questd/questd/internal/admin/overview"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/store/redisstore"
)

const defaultSlowCall = 500 * time.Millisecond

// ObserveConfig is part of Config.
type ObserveConfig struct {
	SlowCall time.Duration `group:"Log" placeholder:"SPAN" help:"Log stages and downstream calls that take longer (default 500ms)."`
	NoProbes bool          `group:"Tuning" help:"Turn off histograms, cost samples and polls, to measure what they cost."`
}

func (n *Node) wireObserve(context.Context) error {
	c := &n.config.ObserveConfig
	if c.SlowCall < 0 {
		return errors.New("--slow-call cannot be negative")
	}
	history := overview.NewHistory(n.name, n.metrics.Gatherer())
	n.httpOptions.Observe = httpapi.Observe{History: history, Census: census.New(n.store, n.registry, n.engineOptions.Profiles)}
	if c.NoProbes {
		n.metrics.Mute()
		return nil
	}
	n.metrics.LogSlow(cmp.Or(c.SlowCall, defaultSlowCall), n.log)
	if redis, ok := n.store.(*redisstore.Store); ok {
		n.metrics.Pool("redis", redis.PoolUse)
	}
	n.jobs = append(n.jobs, history.Run, overview.NewBacklog(n.store, n.metrics).Run)
	return nil
}
