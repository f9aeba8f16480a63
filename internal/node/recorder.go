package node

import "context"

// RecorderConfig is part of Config.
type RecorderConfig struct{}

func (n *Node) wireRecorder(context.Context) error { return nil }
