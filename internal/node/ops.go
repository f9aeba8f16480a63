package node

import (
	"context"

	"github.com/questd/questd/internal/ops"
)

func (n *Node) wireOps(context.Context) error {
	desk := &ops.Desk{
		Service: n.service, Store: n.store, Everyone: n.everyone, Registry: n.registry, Node: n.name, Metrics: n.metrics, Log: n.log,
	}
	n.httpOptions.Ops, n.jobs = desk, append(n.jobs, desk.Run)
	return nil
}
