package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/internal/connect/ownership"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/mongostore"
	"github.com/questd/questd/internal/store/switches"
)

// ColdConfig is part of Config.
type ColdConfig struct {
	Mongo     string         `group:"Cold tier" placeholder:"URL" help:"Move idle players from Redis to this MongoDB, as far as the cold_sink switch allows."`
	ColdIdle  span.Span      `group:"Cold tier" placeholder:"SPAN" help:"Sink players who have been idle this long (default 7d)."`
	ColdEvery span.Span      `group:"Cold tier" placeholder:"SPAN" help:"Pause between the job's passes (default 1h)."`
	ColdHours coldsink.Hours `group:"Cold tier" placeholder:"WINDOW" help:"Run the job only then, such as 02:00-06:00 (UTC) or '02:00-06:00 Asia/Shanghai'."`
	ColdRate  int            `group:"Cold tier" placeholder:"N" help:"Players a second that the job looks at (default 1000)."`
}

// attachTimeout keeps a frozen MongoDB from holding up the start.
const attachTimeout = 10 * time.Second

// openCold returns nil without --mongo. online says which players have a stream open, and so must not sink.
func (c *ColdConfig) openCold(
	ctx context.Context, h *host, s store.Store, board *switches.Board,
	online func(context.Context, []string) ([]bool, error),
) (*coldsink.Tier, error) {
	if c.ColdRate < 0 {
		return nil, errors.New("--cold-rate cannot be negative")
	}
	if c.Mongo == "" {
		return nil, nil
	}
	hot, ok := s.(store.Sinkable)
	if !ok {
		return nil, errors.New("--mongo needs --redis: the embedded store keeps idle players on disk already")
	}
	archive, err := mongostore.Open(c.Mongo, hot.Info().Partitions, h.metrics)
	if err != nil {
		return nil, fmt.Errorf("--mongo: %w", err)
	}
	h.onClose(archive.Close)
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	tier := coldsink.New(ctx, coldsink.Options{
		Store: hot, Archive: archive, Switch: board.ColdSink, Online: online,
		Idle: time.Duration(c.ColdIdle), Every: time.Duration(c.ColdEvery), Hours: c.ColdHours, Rate: c.ColdRate,
		Now: h.clock.Now, Node: h.id, Metrics: h.metrics, Log: h.log,
	})
	// Other refusals leave the node running but not ready, since questd cold rebuild --adopt needs it.
	if ownership.Refused(tier.Refusal()) {
		return nil, fmt.Errorf("--mongo: %w", tier.Refusal())
	}
	h.background(tier.Run)
	return tier, nil
}
