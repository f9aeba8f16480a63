package node

import "context"

// HistoryConfig is part of Config.
type HistoryConfig struct {
	MySQL string `group:"MySQL" name:"mysql" placeholder:"DSN" help:"Keep history and profiles in this MySQL."`
}

func (n *Node) wireHistory(context.Context) error { return nil }
