package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/facts/profiles"
)

// ProfilesConfig is part of Config.
type ProfilesConfig struct {
	ProfileReplica  string        `group:"MySQL" placeholder:"DSN" help:"Read profiles from this replica of --mysql, where it is up to date."`
	ProfileTTL      time.Duration `group:"MySQL" name:"profile-ttl" placeholder:"SPAN" help:"How long a profile is cached, give or take a tenth (default 1h)."`
	ProfileReadRate int           `group:"MySQL" placeholder:"N" help:"Profiles a second that this node reads from MySQL at most (default 10000)."`
}

func (n *Node) wireProfiles(ctx context.Context) error {
	c := &n.config
	switch {
	case c.ProfileTTL != 0 && c.ProfileTTL < time.Second:
		return errors.New("--profile-ttl must be at least 1s")
	case c.ProfileReadRate < 0:
		return errors.New("--profile-read-rate cannot be negative")
	case c.MySQL == "" && c.ProfileReplica != "":
		return errors.New("--profile-replica needs --mysql")
	case c.MySQL == "":
		return nil
	}
	keeper, err := profiles.Open(ctx, profiles.Options{
		Store: n.store, DSN: c.MySQL, ReplicaDSN: c.ProfileReplica, TTL: c.ProfileTTL, ReadRate: c.ProfileReadRate,
		Metrics: n.metrics, Log: n.log,
	})
	if err != nil {
		return fmt.Errorf("--mysql: %w", err)
	}
	n.engineOptions.Profiles, n.httpOptions.Profiles = keeper, keeper
	n.engineOptions.Tiers = append(n.engineOptions.Tiers, keeper)
	n.closers = append(n.closers, keeper.Close)
	return nil
}
