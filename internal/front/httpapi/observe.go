package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/questd/questd/internal/admin/census"
	"github.com/questd/questd/internal/admin/overview"
)

// Observe is what these routes drive.
type Observe struct {
	History *overview.History
	Census  *census.Census
}

type overviewInput struct {
	Since time.Time `query:"since" doc:"Leave out the points up to this time."`
}

func (a *api) observeRoutes() {
	handle(a, route{
		role: ReadOnly, id: "overview", pattern: "GET /v1/admin/overview",
		summary: "This node's rates, latency, queues and downstreams", answer: jsonOf[overview.Overview](),
	}, func(x *exchange, in *overviewInput) error {
		answer := a.Observe.History.Overview(in.Since)
		answer.NameQuests(a.Registry.Live().Catalog())
		return x.reply(http.StatusOK, answer)
	})
	handle(a, route{
		role: ReadOnly, id: "quest-stats", pattern: "GET /v1/admin/stats/quests",
		summary: "How many players are in each state of each quest and task", answer: jsonOf[census.QuestStats](),
	}, func(x *exchange, _ *struct{}) error {
		return x.job(func(ctx context.Context) error {
			stats, err := a.Observe.Census.Quests(ctx)
			if err != nil {
				return err
			}
			return x.reply(http.StatusOK, stats)
		})
	})
	a.statusRoutes()
	a.pprofRoutes()
}
