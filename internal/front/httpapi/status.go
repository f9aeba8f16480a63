package httpapi

import (
	"net/http"

	"github.com/questd/questd/internal/model/fault"
)

// NodeStatus is what an operator must know before anything else.
type NodeStatus struct {
	OnRedis bool          `json:"on_redis"`
	Down    bool          `json:"store_down" doc:"The store does not answer, so nothing is counted or paid."`
	Problem string        `json:"problem,omitempty" doc:"Why this node should get no traffic, as /readyz says it."`
	Failing []FailingCall `json:"failing" nullable:"false" doc:"On all nodes; empty while the store is down."`
}

// FailingCall is a downstream whose last call from a node failed.
type FailingCall struct {
	Downstream string `json:"downstream"`
	Node       string `json:"node"`
}

func (a *api) statusRoutes() {
	handle(a, route{
		role: ReadOnly, id: "status", pattern: "GET /v1/admin/status",
		summary: "What is down or failing now", answer: jsonOf[NodeStatus](),
	}, func(x *exchange, _ *struct{}) error {
		return x.reply(http.StatusOK, x.status())
	})
}

func (x *exchange) status() NodeStatus {
	status := NodeStatus{OnRedis: x.api.OnRedis, Failing: []FailingCall{}}
	if err := x.pingStore(); err != nil {
		status.Down, status.Problem = true, fault.From(err).Detail
		return status
	}
	if err := x.api.Ready(); err != nil {
		status.Problem = fault.From(err).Detail
	}
	ctx, cancel := x.quick()
	defer cancel()
	nodes, err := x.api.Fleet.Nodes(ctx)
	if err != nil && status.Problem == "" {
		status.Problem = "the other nodes cannot be listed: " + err.Error()
	}
	for _, node := range nodes {
		for _, name := range node.Failing {
			status.Failing = append(status.Failing, FailingCall{name, node.Name})
		}
	}
	return status
}
