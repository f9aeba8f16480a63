package node

import "context"

// ColdConfig is part of Config.
type ColdConfig struct {
	Mongo string `group:"Cold tier" placeholder:"URL" help:"Move idle players to this MongoDB."`
}

func (n *Node) wireCold(context.Context) error { return nil }
