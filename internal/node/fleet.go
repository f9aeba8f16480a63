package node

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
)

// leaveNotice lets routers and other nodes see that a node is leaving before its ports close.
const leaveNotice = 600 * time.Millisecond

// FleetConfig is part of Config.
type FleetConfig struct {
	NodeName          string `group:"Fleet" placeholder:"NAME" help:"This node's name, for routers and operators (default: a random id)."`
	Advertise         string `group:"Fleet" placeholder:"HOST" help:"Host at which routers reach this node (default: the bound address, or the machine's name)."`
	RedisWaitReplicas uint8  `group:"Fleet" placeholder:"N" help:"Answer a write only once this many Redis replicas have it (default: one, where there are any)."`
	RedisWaitAOF      bool   `group:"Fleet" name:"redis-wait-aof" help:"Answer a write only once Redis, and those replicas, have synced it to disk (WAITAOF)."`
}

var nodeName = regexp.MustCompile(`^[\w.-]*$`)

func (c *FleetConfig) check() error {
	if len(c.NodeName) > 128 || !nodeName.MatchString(c.NodeName) {
		return fmt.Errorf("--node-name %q is not up to 128 letters, digits, dots, hyphens and underscores", c.NodeName)
	}
	if strings.ContainsAny(c.Advertise, ":/ ") && net.ParseIP(c.Advertise) == nil {
		return fmt.Errorf("--advertise %q is not a host's name or IP address; the ports are those of --http and --tcp",
			c.Advertise)
	}
	return nil
}

// newRoster makes the list of live nodes, and limits a shared store's polls to this node's partitions.
// It also returns the options by which notices reach the other nodes.
func newRoster(h *host, s store.Store, describe func() fleet.Member) (*fleet.Roster, notices.Options) {
	shared, ok := s.(*redisstore.Store)
	if !ok {
		return fleet.NewRoster(nil, describe, h.metrics, h.log), notices.Options{}
	}
	roster := fleet.NewRoster(shared, describe, h.metrics, h.log)
	deliveries := fleet.NewDeliveries(roster, shared.Info().Partitions)
	shared.PollOnly(redisstore.Polls{
		Timers: shareOf(roster, fleet.Players), Owed: deliveries.Partitions, Mail: shareOf(roster, fleet.Messages),
	})
	return roster, notices.Options{
		Granted: deliveries.Granted,
		Relay:   &notices.RelayOptions{Bus: shared, Store: shared, Node: h.id, Others: roster.Others},
	}
}

// shareOf returns a function that lists this node's partitions for a duty.
func shareOf(roster *fleet.Roster, duty fleet.Duty) func() []int {
	return func() []int { return roster.Share(duty) }
}

func joinFleet(ctx context.Context, h *host, roster *fleet.Roster) error {
	if err := roster.Beat(ctx); err != nil {
		return fmt.Errorf("join the fleet: %w", err)
	}
	h.background(roster.Run)
	h.onClose(func() error {
		roster.Leave(context.WithoutCancel(ctx))
		return nil
	})
	return nil
}

// announceLeaving returns how long the node should go on serving.
func announceLeaving(ctx context.Context, roster *fleet.Roster) time.Duration {
	if roster.Beat(ctx) != nil || len(roster.Others()) == 0 {
		return 0
	}
	return leaveNotice
}

// describer returns a function that may be called once the node serves.
func (n *Node) describer() func() fleet.Member {
	c, started := &n.config, time.Now().UTC()
	duties := []fleet.Duty{fleet.Players}
	if c.RewardURL != "" {
		duties = append(duties, fleet.Rewards)
	}
	if c.MessageURL != "" {
		duties = append(duties, fleet.Messages)
	}
	return func() fleet.Member {
		state := fleet.Ready
		if n.draining.Load() {
			state = fleet.Leaving
		} else if n.ready() != nil {
			state = fleet.Stuck
		}
		return fleet.Member{
			ID: n.id, Name: cmp.Or(c.NodeName, n.id), State: state, Version: cmp.Or(c.Version, "dev"),
			HTTP: c.advertised(n.HTTPAddr()), TCP: c.advertised(n.TCPAddr()),
			TLS: n.gate.TLS() != nil, Tokens: n.gate.Locked(),
			Started: started, Seen: time.Now().UTC(), Catalog: n.catalogVersion(), CatalogFile: n.catalogFile,
			Streams: n.hub.Subscriptions(), Duties: duties, Partitions: n.store.Info().Partitions,
			Failing: n.metrics.Failing(),
		}
	}
}

func (c *FleetConfig) advertised(bound string) string {
	host, port, _ := net.SplitHostPort(bound)
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	return net.JoinHostPort(cmp.Or(c.Advertise, host), port)
}
