package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

// Cold is what these routes drive. Each walk stops after its first page that ends past `until`.
type Cold interface {
	Status(ctx context.Context) (call.ColdStatus, error)
	// Sink takes the job's idle span if idle is nil.
	Sink(ctx context.Context, idle *time.Duration, cursor string, until time.Time) (call.SinkReport, error)
	ThawAll(ctx context.Context, cursor string, until time.Time) (call.ColdReport, error)
	Verify(ctx context.Context, cursor string, until time.Time) (call.ColdReport, error)
	Rebuild(ctx context.Context, adopt bool, cursor string, until time.Time) (call.ColdReport, error)
	Locate(ctx context.Context, player string) (call.PlayerTier, error)
}

// maxColdWalk leaves room in jobTimeout for a walk's last page.
const maxColdWalk = 90 * time.Second

var errNoCold = fault.New(fault.WrongState, "this node has no cold tier; start it with --redis and --mongo")

// ColdWalk is the input of a route that walks the partitions. It is exported because huma skips unexported fields.
type ColdWalk struct {
	Cursor string `query:"cursor" doc:"The next of an earlier answer."`
	For    string `query:"for" doc:"Answer after about this long, with a cursor if there is more. The default and the limit is 90s."`
}

type sinkInput struct {
	ColdWalk
	Idle string `query:"idle" doc:"Such as 7d or 90m; 0 takes everyone. The default is --cold-idle."`
}

type rebuildInput struct {
	ColdWalk
	Adopt bool `query:"adopt" doc:"Take over a MongoDB database that is not the one this store was paired with."`
}

func (a *api) coldRoutes() {
	handle(a, route{
		role: ReadOnly, id: "cold-status", pattern: "GET /v1/admin/cold",
		summary: "The state of the cold tier", answer: jsonOf[call.ColdStatus](),
	}, a.coldStatus)
	handle(a, route{
		role: ReadOnly, id: "player-tier", pattern: "GET /v1/admin/players/{player}/tier",
		summary: "Where a player is, without a thaw", answer: jsonOf[call.PlayerTier](),
	}, a.playerTier)
	handle(a, route{
		role: Operator, id: "cold-sink", pattern: "POST /v1/admin/cold/sink",
		summary: "One pass of the sink, now, whatever the job's hours and rate", answer: jsonOf[call.SinkReport](),
	}, a.coldSink)
	handle(a, route{
		role: Operator, id: "cold-thaw", pattern: "POST /v1/admin/cold/thaw",
		summary: "Bring every sunk player back", answer: jsonOf[call.ColdReport](),
	}, func(x *exchange, in *ColdWalk) error {
		return walkCold(x, in, func(ctx context.Context, until time.Time) (call.ColdReport, error) {
			return a.Cold.ThawAll(ctx, in.Cursor, until)
		})
	})
	handle(a, route{
		role: Operator, id: "cold-verify", pattern: "POST /v1/admin/cold/verify",
		summary: "Check the documents and the bitmap against each other", answer: jsonOf[call.ColdReport](),
	}, func(x *exchange, in *ColdWalk) error {
		return walkCold(x, in, func(ctx context.Context, until time.Time) (call.ColdReport, error) {
			return a.Cold.Verify(ctx, in.Cursor, until)
		})
	})
	handle(a, route{
		role: Operator, id: "cold-rebuild", pattern: "POST /v1/admin/cold/rebuild",
		summary: "Rebuild the bitmap from MongoDB", answer: jsonOf[call.ColdReport](),
	}, func(x *exchange, in *rebuildInput) error {
		return walkCold(x, &in.ColdWalk, func(ctx context.Context, until time.Time) (call.ColdReport, error) {
			return a.Cold.Rebuild(ctx, in.Adopt, in.Cursor, until)
		})
	})
}

func walkCold[Report any](x *exchange, in *ColdWalk, walk func(context.Context, time.Time) (Report, error)) error {
	length := maxColdWalk
	if in.For != "" {
		asked, err := span.Parse(in.For)
		if err != nil {
			return fault.New(fault.InvalidRequest, "for: %v", err)
		}
		length = min(length, asked)
	}
	if x.api.Cold == nil {
		return errNoCold
	}
	return x.job(func(ctx context.Context) error {
		if err := x.api.Switches.Refresh(ctx); err != nil { // cold_sink may just have been set on another node
			return err
		}
		report, err := walk(ctx, time.Now().Add(length))
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, report)
	})
}

func (a *api) coldSink(x *exchange, in *sinkInput) error {
	var idle *time.Duration
	if in.Idle != "" {
		asked, err := span.Parse(in.Idle)
		if err != nil {
			return fault.New(fault.InvalidRequest, "idle: %v", err)
		}
		idle = &asked
	}
	return walkCold(x, &in.ColdWalk, func(ctx context.Context, until time.Time) (call.SinkReport, error) {
		return a.Cold.Sink(ctx, idle, in.Cursor, until)
	})
}

func (a *api) coldStatus(x *exchange, _ *struct{}) (err error) {
	ctx, cancel := x.quick()
	defer cancel()
	var status call.ColdStatus
	if a.Cold != nil {
		status, err = a.Cold.Status(ctx)
	} else {
		var backlog store.Backlog
		backlog, err = a.Store.Backlog(ctx, 0)
		status.Hot = backlog.Players
	}
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, status)
}

func (a *api) playerTier(x *exchange, in *PlayerPath) error {
	ctx, cancel := x.quick()
	defer cancel()
	read := &store.Read{Player: in.Player, Partition: store.PartitionOf(in.Player, a.Store.Info().Partitions)}
	a.Store.Load(ctx, []*store.Read{read})
	switch {
	case read.Err != nil:
		return read.Err
	case read.Rev != 0:
		return x.reply(http.StatusOK, call.PlayerTier{Tier: "hot", Revision: read.Rev})
	case !read.Cold:
		return x.reply(http.StatusOK, call.PlayerTier{Tier: "none"})
	case a.Cold == nil:
		return fault.New(fault.Unavailable, "the player may be in the cold tier, and this node has no --mongo")
	}
	tier, err := a.Cold.Locate(ctx, in.Player)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, tier)
}
