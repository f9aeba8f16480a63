package node

import "context"

// ProfilesConfig is part of Config.
type ProfilesConfig struct{}

func (n *Node) wireProfiles(context.Context) error { return nil }
