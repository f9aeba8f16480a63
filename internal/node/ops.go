package node

import "context"

func (n *Node) wireOps(context.Context) error { return nil }
