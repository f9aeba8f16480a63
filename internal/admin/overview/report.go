package overview

import (
	"time"

	"github.com/questd/questd/internal/model/def"
)

// Overview is how one node is doing. Totals count from its start.
type Overview struct {
	Node            string    `json:"node"`
	Started         time.Time `json:"started"`
	Time            time.Time `json:"time"`
	IntervalSeconds float64   `json:"interval_seconds" doc:"The time between points."`
	Players         int64     `json:"players" doc:"In the store, without those who have been sunk."`

	Events      map[string]float64 `json:"events" doc:"Totals by outcome."`
	Funnel      []FunnelStep       `json:"funnel" doc:"How many events got past each filter, in order."`
	Stages      map[string]Latency `json:"stages" doc:"Over the last minute."`
	Queues      []QueueUse         `json:"queues"`
	Pools       []PoolUse          `json:"pools"`
	Downstreams []DownstreamHealth `json:"downstreams"`
	Costs       []QuestCost        `json:"costs" doc:"The quests that have cost most, the dearest first."`
	Points      []OverviewPoint    `json:"points" doc:"The last five minutes, oldest first."`
}

// FunnelStep is the events that got so far.
type FunnelStep struct {
	Name  string  `json:"name" enum:"received,accepted,watched,past_prefilter,in_audience,not_duplicate,changed"`
	Count float64 `json:"count"`
}

// Latency sums up the runs of a stage, or the calls to a downstream. Quantiles are read from buckets that double.
type Latency struct {
	Count      float64 `json:"count"`
	P50Seconds float64 `json:"p50_seconds"`
	P99Seconds float64 `json:"p99_seconds"`
}

// QueueUse is a queue as it stands.
type QueueUse struct {
	Name       string  `json:"name"`
	Depth      float64 `json:"depth"`
	AgeSeconds float64 `json:"age_seconds"`
}

// PoolUse is a pool as it stands.
type PoolUse struct {
	Name  string  `json:"name"`
	InUse float64 `json:"in_use"`
	Size  float64 `json:"size"`
}

// DownstreamHealth is how the last minute's calls to a service went.
type DownstreamHealth struct {
	Name  string `json:"name"`
	State string `json:"state" enum:"idle,ok,degraded,down" doc:"down: its last call failed, however long ago. degraded: some failed or were dropped."`
	Latency
	Failures float64 `json:"failures"`
	Dropped  float64 `json:"dropped"`
}

// NameQuests names those of the costs' quests that a catalog has.
func (o *Overview) NameQuests(catalog *def.Catalog) {
	for i := range o.Costs {
		q := catalog.Quest(o.Costs[i].Quest)
		if q != nil {
			o.Costs[i].Name = q.Name.Default
		}
	}
}

// QuestCost is an estimate of what one quest has cost.
type QuestCost struct {
	Quest          uint32  `json:"quest"`
	Name           string  `json:"name,omitempty" doc:"In the live catalog."`
	Class          string  `json:"class"`
	ComputeSeconds float64 `json:"compute_seconds"`
	Writes         float64 `json:"writes"`
	WrittenBytes   float64 `json:"written_bytes"`
}

// OverviewPoint is the interval that ends at Time.
type OverviewPoint struct {
	Time   time.Time          `json:"time"`
	Events map[string]float64 `json:"events" doc:"Per second, by outcome."`
	Rates  map[string]float64 `json:"rates" doc:"Per second: events, grants, timers_fired, retries, busy."`
	Stages map[string]Latency `json:"stages" doc:"Without those that did not run."`
	Queues map[string]float64 `json:"queues" doc:"Depths."`
}
