package node

import (
	"context"
	"fmt"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/model/call"
)

// wireEngine builds the engine, with what it reads from and what hears of its commits.
func (n *Node) wireEngine(ctx context.Context) error {
	c := &n.config
	wakeRewards, err := n.wireRewards()
	if err != nil {
		return fmt.Errorf("--reward-url: %w", err)
	}
	mailroom, err := n.wireMessages(ctx)
	if err != nil {
		return fmt.Errorf("--message-url: %w", err)
	}
	h := n.hubOptions
	h.ProgressURL, h.Secrets, h.Span = c.ProgressURL, c.RewardSecret, c.NoticeSpan
	h.OnGrant, h.Metrics, h.Log = wakeRewards, n.metrics, n.log
	if n.hub, err = notices.New(h); err != nil {
		return fmt.Errorf("--progress-url: %w", err)
	}
	if n.sources, err = sources.New(c.dataServices(), n.metrics, n.log); err != nil {
		return err
	}
	e := n.engineOptions
	e.Store, e.Catalogs, e.Sources, e.Observer, e.Switches = n.store, n.registry, n.sources, n.hub, n.switches
	e.Lanes, e.QueueDepth, e.TimerRate, e.MaxPending = c.Lanes, c.QueueDepth, c.TimerRate, c.MaxPending
	e.Messages, e.Metrics, e.Log = mailroom.Recording, n.metrics, n.log
	e.Tiers = append([]call.Tier{mailroom}, e.Tiers...)
	e.Share = n.share(fleet.Players)
	n.engine = engine.New(e)
	n.service = n.engine
	n.jobs = append(n.jobs, n.engine.Run, func(ctx context.Context) { n.hub.Run(ctx, n.engine) })
	return nil
}
