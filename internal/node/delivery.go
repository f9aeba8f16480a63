package node

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/deliver/rewards"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

var errUnsigned = errors.New("--reward-url is not on loopback and there is no --reward-secret, so the game could not " +
	"tell grants from forged ones; make one with `echo whsec_$(openssl rand -base64 32)`, give it as --reward-secret " +
	"or QUESTD_REWARD_SECRET, and have the receiver check the signature")

// checkSigned refuses to send grants unsigned to another machine. A URL that is none is left to openDelivery.
func (c *Config) checkSigned() error {
	target, err := url.Parse(c.RewardURL)
	signed := slices.ContainsFunc(c.RewardSecret, func(secret string) bool { return secret != "" })
	if signed || err != nil || target.Hostname() == "" { //nolint:nilerr // see above
		return nil
	}
	ip, _ := netip.ParseAddr(target.Hostname())
	if ip.IsLoopback() || strings.EqualFold(target.Hostname(), "localhost") {
		return nil
	}
	return errUnsigned
}

// openDelivery builds what takes grants, messages and progress notices to the game.
// relay has the options that tie this node's notices to the rest of the fleet.
func (c *Config) openDelivery(
	ctx context.Context, h *host, s store.Store, roster *fleet.Roster, relay notices.Options,
) (*notices.Hub, *rewards.Mailroom, error) {
	wakeRewards := func() {}
	if c.RewardURL != "" {
		var err error
		wakeRewards, err = c.push(h, rewards.Grants, s, s.Info(), c.RewardURL)
		if err != nil {
			return nil, nil, fmt.Errorf("--reward-url: %w", err)
		}
	}
	mailroom, err := c.openMailroom(ctx, h, s, roster)
	if err != nil {
		return nil, nil, fmt.Errorf("--message-url: %w", err)
	}
	hub, err := notices.New(notices.Options{
		ProgressURL: c.ProgressURL, Secrets: c.RewardSecret, Span: c.NoticeSpan, OnGrant: wakeRewards,
		Granted: relay.Granted, Relay: relay.Relay, Metrics: h.metrics, Log: h.log,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("--progress-url: %w", err)
	}
	return hub, mailroom, nil
}

func (c *Config) openMailroom(
	ctx context.Context, h *host, s store.Store, roster *fleet.Roster,
) (*rewards.Mailroom, error) {
	opts := rewards.MailroomOptions{Store: s, Share: shareOf(roster, fleet.Players), Log: h.log}
	if c.MessageURL != "" {
		var err error
		opts.Wake, err = c.push(h, rewards.Messages, s.Mail(), s.Info(), c.MessageURL)
		if err != nil {
			return nil, err
		}
	}
	mailroom, began, err := rewards.OpenMailroom(ctx, opts)
	if err != nil {
		return nil, err
	}
	if began && c.Redis != "" {
		span.Sleep(ctx, 2*rewards.MailPoll) // by the time that this node is ready, the others record too
	}
	h.background(mailroom.Run)
	return mailroom, nil
}

// push posts what a queue holds to a URL, in the background. wake tells it that there is more.
func (c *Config) push(
	h *host, kind rewards.Kind, queue store.Grants, info store.Info, target string,
) (wake func(), err error) {
	pusher, err := rewards.New(rewards.Options{
		Kind: kind, Queue: queue, Partitions: info.Partitions, URL: target, Secrets: c.RewardSecret,
		Now: h.clock.Now, Metrics: h.metrics, Log: h.log,
	})
	if err != nil {
		return nil, err
	}
	h.background(pusher.Run)
	return pusher.Wake, nil
}
