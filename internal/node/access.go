package node

import (
	"context"

	"github.com/questd/questd/internal/front/access"
)

// AccessConfig is part of Config.
type AccessConfig struct {
	access.Flags
}

func (n *Node) wireAccess(context.Context) error {
	c := &n.config
	gate, err := access.Open(c.AccessConfig.Flags, n.log, n.metrics, c.HTTP, c.TCP)
	if err != nil {
		return err
	}
	n.listener = gate.Listener(n.listener)
	n.httpOptions.Guard, n.tcpOptions.Guard, n.tcpOptions.TLS = gate, gate, gate.TLS()
	n.jobs = append(n.jobs, gate.Run)
	return nil
}
