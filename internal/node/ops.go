package node

import (
	"context"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/admin/transfer"
)

func (n *Node) wireOps(ctx context.Context) error {
	if err := transfer.CheckWhole(ctx, n.store); err != nil {
		return err
	}
	desk := &ops.Desk{
		Service: n.service, Store: n.store, Everyone: n.everyone, Registry: n.registry, History: n.httpOptions.History,
		Node: n.name, Metrics: n.metrics, Log: n.log,
	}
	n.httpOptions.Ops, n.jobs = desk, append(n.jobs, desk.Run)
	return nil
}
