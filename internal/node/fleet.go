package node

import "context"

// FleetConfig is part of Config.
type FleetConfig struct{}

func (n *Node) wireFleet(context.Context) error {
	n.online = func(_ context.Context, players []string) ([]bool, error) {
		online := make([]bool, len(players))
		for i, player := range players {
			online[i] = n.hub.Wants(player)
		}
		return online, nil
	}
	return nil
}

func (n *Node) joinFleet(context.Context) error { return nil }
