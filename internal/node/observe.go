package node

import "context"

// ObserveConfig is part of Config.
type ObserveConfig struct{}

func (n *Node) wireObserve(context.Context) error { return nil }
