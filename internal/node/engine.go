package node

import (
	"context"
	"fmt"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/fleet"
	"github.com/questd/questd/internal/notices"
	"github.com/questd/questd/internal/rewards"
	"github.com/questd/questd/internal/sources"
)

// wireEngine builds the engine, with what it reads from and what hears of its commits.
func (n *Node) wireEngine(context.Context) error {
	c := &n.config
	wakeRewards, err := n.wireRewards()
	if err != nil {
		return fmt.Errorf("--reward-url: %w", err)
	}
	if err := n.wireMessages(); err != nil {
		return fmt.Errorf("--message-url: %w", err)
	}
	h := n.hubOptions
	h.ProgressURL, h.Secret, h.Span = c.ProgressURL, c.RewardSecret, c.NoticeSpan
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
	e.Messages, e.Metrics, e.Log = c.MessageURL != "", n.metrics, n.log
	e.Share = n.share(fleet.Players)
	n.engine = engine.New(e)
	n.service = n.engine
	n.jobs = append(n.jobs, n.engine.Run, func(ctx context.Context) { n.hub.Run(ctx, n.engine) })
	return nil
}

func (n *Node) wireRewards() (wake func(), err error) {
	if n.config.RewardURL == "" {
		return func() {}, nil
	}
	pusher, err := rewards.New(rewards.Options{
		Grants: n.store, URL: n.config.RewardURL, Secret: n.config.RewardSecret, Metrics: n.metrics, Log: n.log,
	})
	if err != nil {
		return nil, err
	}
	n.jobs = append(n.jobs, pusher.Run)
	return pusher.Wake, nil
}

func (n *Node) wireMessages() error {
	if n.config.MessageURL == "" {
		return nil
	}
	messenger, err := notices.NewMessenger(notices.MessengerOptions{
		Store: n.store, URL: n.config.MessageURL, Secret: n.config.RewardSecret, Node: n.name,
		Share: n.share(fleet.Messages), Metrics: n.metrics, Log: n.log,
	})
	if err != nil {
		return err
	}
	n.jobs = append(n.jobs, messenger.Run)
	return nil
}
