package node

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/deliver/rewards"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

var errUnsigned = errors.New("--reward-url is not on loopback and there is no --reward-secret, so the game could not " +
	"tell grants from forged ones; make one with `echo whsec_$(openssl rand -base64 32)`, give it as --reward-secret " +
	"or QUESTD_REWARD_SECRET, and have the receiver check the signature")

// checkSigned refuses to send grants unsigned to another machine. A URL that is none is left to wireRewards.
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

func (n *Node) wireRewards() (wake func(), err error) {
	if n.config.RewardURL == "" {
		return func() {}, nil
	}
	return n.push(rewards.Grants, n.store, n.config.RewardURL)
}

func (n *Node) wireMessages(ctx context.Context) (*rewards.Mailroom, error) {
	opts := rewards.MailroomOptions{Store: n.store, Share: n.share(fleet.Players), Log: n.log}
	if n.config.MessageURL != "" {
		var err error
		opts.Wake, err = n.push(rewards.Messages, n.store.Mail(), n.config.MessageURL)
		if err != nil {
			return nil, err
		}
	}
	mailroom, began, err := rewards.OpenMailroom(ctx, opts)
	if err != nil {
		return nil, err
	}
	if began && n.config.Redis != "" {
		span.Sleep(ctx, 2*rewards.MailPoll) // by the time that this node is ready, the others record too
	}
	n.httpOptions.Messages = mailroom
	n.jobs = append(n.jobs, mailroom.Run)
	return mailroom, nil
}

func (n *Node) push(kind rewards.Kind, queue store.Grants, target string) (wake func(), err error) {
	pusher, err := rewards.New(rewards.Options{
		Kind: kind, Queue: queue, URL: target, Secrets: n.config.RewardSecret, Metrics: n.metrics, Log: n.log,
	})
	if err != nil {
		return nil, err
	}
	n.jobs = append(n.jobs, pusher.Run)
	return pusher.Wake, nil
}
