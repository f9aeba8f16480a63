package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/facts/profiles"
	"github.com/questd/questd/internal/store"
)

// ProfilesConfig is part of Config.
type ProfilesConfig struct {
	ProfileReplica  string        `group:"MySQL" placeholder:"DSN" help:"Read profiles from this replica of --mysql, where it is up to date."`
	ProfileTTL      time.Duration `group:"MySQL" name:"profile-ttl" placeholder:"SPAN" help:"How long a profile is cached, give or take a tenth (default 1h)."`
	ProfileReadRate int           `group:"MySQL" placeholder:"N" help:"Profiles a second that this node reads from MySQL at most (default 10000)."`
}

// openProfiles returns nil without --mysql, where profiles stay in the store.
func (c *ProfilesConfig) openProfiles(
	ctx context.Context, h *host, s store.Store, dsn string,
) (*profiles.Keeper, error) {
	switch {
	case c.ProfileTTL != 0 && c.ProfileTTL < time.Second:
		return nil, errors.New("--profile-ttl must be at least 1s")
	case c.ProfileReadRate < 0:
		return nil, errors.New("--profile-read-rate cannot be negative")
	case dsn == "" && c.ProfileReplica != "":
		return nil, errors.New("--profile-replica needs --mysql")
	case dsn == "":
		return nil, nil
	}
	keeper, err := profiles.Open(ctx, profiles.Options{
		Store: s, DSN: dsn, ReplicaDSN: c.ProfileReplica, TTL: c.ProfileTTL, ReadRate: c.ProfileReadRate,
		Metrics: h.metrics, Log: h.log,
	})
	if err != nil {
		return nil, fmt.Errorf("--mysql: %w", err)
	}
	h.onClose(keeper.Close)
	return keeper, nil
}
