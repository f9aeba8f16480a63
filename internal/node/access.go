package node

import "context"

// AccessConfig is part of Config.
type AccessConfig struct{}

func (n *Node) wireAccess(context.Context) error { return nil }
