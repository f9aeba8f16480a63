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

func (n *Node) wireFleet(context.Context) error {
	c := &n.config
	if len(c.NodeName) > 128 || !nodeName.MatchString(c.NodeName) {
		return fmt.Errorf("--node-name %q is not up to 128 letters, digits, dots, hyphens and underscores", c.NodeName)
	}
	if strings.ContainsAny(c.Advertise, ":/ ") && net.ParseIP(c.Advertise) == nil {
		return fmt.Errorf("--advertise %q is not a host's name or IP address; the ports are those of --http and --tcp", c.Advertise)
	}
	n.online = func(_ context.Context, players []string) ([]bool, error) { return n.hub.OnlineAnywhere(players) }
	shared, ok := n.store.(*redisstore.Store)
	if !ok {
		n.httpOptions.Fleet = fleet.NewRoster(nil, n.describer(), n.metrics, n.log)
		return nil
	}
	roster := fleet.NewRoster(shared, n.describer(), n.metrics, n.log)
	deliveries := fleet.NewDeliveries(roster, shared.Info().Partitions)
	shared.PollOnly(redisstore.Polls{Timers: n.share(fleet.Players), Owed: deliveries.Partitions, Mail: n.share(fleet.Messages)})
	n.httpOptions.Fleet = roster
	n.hubOptions.Granted = deliveries.Granted
	n.hubOptions.Relay = &notices.RelayOptions{Bus: shared, Store: shared, Node: n.name, Others: roster.Others}
	return nil
}

// share returns what lists this node's partitions for a duty.
func (n *Node) share(duty fleet.Duty) func() []int {
	return func() []int { return n.roster().Share(duty) }
}

func (n *Node) roster() *fleet.Roster { return n.httpOptions.Fleet.(*fleet.Roster) }

func (n *Node) joinFleet(ctx context.Context) error {
	if err := n.roster().Beat(ctx); err != nil {
		return fmt.Errorf("join the fleet: %w", err)
	}
	n.jobs = append(n.jobs, n.roster().Run)
	n.closers = append(n.closers, func() error {
		n.roster().Leave(context.WithoutCancel(ctx))
		return nil
	})
	return nil
}

// announceLeaving returns how long the node should go on serving.
func (n *Node) announceLeaving(ctx context.Context) time.Duration {
	if n.roster().Beat(ctx) != nil || len(n.roster().Others()) == 0 {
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
			ID: n.name, Name: cmp.Or(c.NodeName, n.name), State: state, Version: cmp.Or(c.Version, "dev"),
			HTTP: n.advertised(n.HTTPAddr()), TCP: n.advertised(n.TCPAddr()), TLS: n.tcpOptions.TLS != nil, Tokens: n.httpOptions.Guard.Locked(),
			Started: started, Seen: time.Now().UTC(), Catalog: n.registry.Live().Catalog().Version,
			CatalogFile: n.catalogFile,
			Streams:     n.hub.Subscriptions(), Duties: duties, Partitions: n.store.Info().Partitions,
		}
	}
}

func (n *Node) advertised(bound string) string {
	host, port, _ := net.SplitHostPort(bound)
	if net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	return net.JoinHostPort(cmp.Or(n.config.Advertise, host), port)
}
