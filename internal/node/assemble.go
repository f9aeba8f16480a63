package node

import (
	"cmp"
	"context"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/admin/census"
	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/admin/tracebook"
	"github.com/questd/questd/internal/admin/transfer"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/deliver/rewards"
	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/front/kafkain"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store/clock"
	"github.com/questd/questd/internal/store/switches"
)

// assemble builds every part between the open store and the ports, each from those before it. It returns the
// parts that the HTTP routes drive. The doctor leaves out history, which would write to the disk.
func (n *Node) assemble(ctx context.Context, withHistory bool) (routes httpapi.Options, err error) {
	c, h := &n.config, &n.host
	h.clock, err = clock.Open(ctx, n.store, n.store.Info())
	if err != nil {
		return routes, err
	}
	h.background(func(ctx context.Context) { h.clock.Run(ctx, n.log) })
	n.registry, err = c.loadRegistry(ctx, n.store, h.clock.Now, n.log)
	if err != nil {
		return routes, err
	}
	board := switches.New(n.store, n.metrics)
	if err := board.Refresh(ctx); err != nil {
		return routes, err
	}
	h.background(n.registry.Run, func(ctx context.Context) { board.Run(ctx, n.log) })

	if err := c.FleetConfig.check(); err != nil { //nolint:staticcheck // it says which part is checked
		return routes, err
	}
	var relay notices.Options
	n.roster, relay = newRoster(h, n.store, n.describer())

	routes = httpapi.Options{
		Registry: n.registry, Clock: h.clock, Switches: board, Store: n.store, Everyone: n.store, Fleet: n.roster,
		Kafka: kafkain.Positions{Docs: n.store}, Guard: n.gate, Ready: n.ready, OnRedis: c.Redis != "",
		Metrics: n.metrics.Handler(), Version: cmp.Or(c.Version, "dev"), Log: n.log,
	}
	core := engine.Options{
		Store: n.store, Catalogs: n.registry, Switches: board, Share: shareOf(n.roster, fleet.Players),
		Lanes: c.Lanes, QueueDepth: c.QueueDepth, TimerRate: c.TimerRate, MaxPending: c.MaxPending,
		CacheBytes: c.CacheMB << 20, Now: h.clock.Now,
		Metrics: n.metrics, Log: n.log,
	}

	// The hub is built further down, before the cold tier's job first asks it.
	online := func(_ context.Context, players []string) ([]bool, error) { return n.hub.OnlineAnywhere(players) }
	n.cold, err = c.openCold(ctx, h, n.store, board, online)
	if err != nil {
		return routes, err
	}
	if n.cold != nil {
		core.Cold, routes.Cold, routes.Everyone = n.cold, n.cold, n.cold
		core.Tiers = append(core.Tiers, n.cold)
	}

	if withHistory {
		records, err := c.openHistory(ctx, h, n.store, n.roster)
		if err != nil {
			return routes, err
		}
		core.History = !c.NoHistory
		core.Tiers = append(core.Tiers, records)
		routes.History, routes.Auditor = records, records
		h.background(n.scheduledPublishes(records))
	}

	keeper, err := c.openProfiles(ctx, h, n.store, c.MySQL)
	if err != nil {
		return routes, err
	}
	if keeper != nil {
		core.Profiles, routes.Profiles = keeper, keeper
		core.Tiers = append(core.Tiers, keeper)
	}

	var mailroom *rewards.Mailroom
	n.hub, mailroom, err = c.openDelivery(ctx, h, n.store, n.roster, relay)
	if err != nil {
		return routes, err
	}
	core.Observer, core.Messages = n.hub, mailroom.Recording
	core.Tiers = append([]call.Tier{mailroom}, core.Tiers...)
	routes.Streams, routes.Messages = n.hub, mailroom

	services, err := sources.New(c.dataServices(), n.metrics, n.log)
	if err != nil {
		return routes, err
	}
	h.onClose(func() error {
		services.Close()
		return nil
	})
	core.Sources = services

	traces := &tracebook.Book{Docs: n.store, NowMs: func() int64 { return h.clock.Now().UnixMilli() }}
	core.Traces = traces
	h.background(func(ctx context.Context) { traces.Run(ctx, n.log) })

	n.engine = engine.New(core)
	routes.FireTimers = n.engine.CatchUp
	h.background(n.engine.Run, func(ctx context.Context) { n.hub.Run(ctx, n.engine) })
	tap := recorder.NewTap(n.engine, h.clock.Now, n.metrics)
	n.service, routes.Recorder = tap, tap

	if err := transfer.CheckWhole(ctx, n.store); err != nil {
		return routes, err
	}
	desk := &ops.Desk{
		Service: tap, Store: n.store, Everyone: routes.Everyone, Registry: n.registry, History: routes.History,
		Node: n.id, Metrics: n.metrics, Log: n.log,
	}
	h.background(desk.Run)
	routes.Ops = desk

	routes.Observe.Census = census.New(n.store, n.registry, core.Profiles)
	routes.Observe.History, err = c.observe(h, n.store)
	if err != nil {
		return routes, err
	}
	n.consumer, err = c.openConsumer(h, n.store, tap, func() bool { return n.catalogVersion() > 0 })
	return routes, err
}
