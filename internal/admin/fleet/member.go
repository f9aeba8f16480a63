// Package fleet knows which nodes serve a store, and which partitions each of them should take.
// Its answers only save work: any node may serve any player, so two nodes may disagree for a moment.
package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// format is the version of a stored Member. Fields may be added without raising it.
const format = 1

// State says whether a node should be given work.
type State string

// The states. Only a node that is Ready is given partitions.
const (
	Ready   State = "ready"
	Stuck   State = "stuck"
	Leaving State = "leaving"
)

// Duty is work that is shared out by partition, among the nodes that are set up for it.
type Duty string

// The duties. Players covers a partition's inputs, timers and team outbox.
const (
	Players  Duty = "players"
	Rewards  Duty = "rewards"
	Messages Duty = "messages"
)

// Member is what a node says of itself with each heartbeat.
type Member struct {
	ID          string    `json:"id" doc:"New at each start."`
	Name        string    `json:"name" doc:"From --node-name, or else the id."`
	State       State     `json:"state" enum:"ready,stuck,leaving"`
	HTTP        string    `json:"http"`
	TCP         string    `json:"tcp"`
	TLS         bool      `json:"tls"`
	Tokens      bool      `json:"tokens" doc:"Whether it needs tokens."`
	Version     string    `json:"version"`
	Started     time.Time `json:"started"`
	Seen        time.Time `json:"seen" doc:"The last heartbeat, on the node's own clock."`
	Catalog     int64     `json:"catalog" doc:"The version that it runs."`
	CatalogFile string    `json:"catalog_file,omitempty" doc:"The digest of the --catalog that it started with."`
	Streams     int64     `json:"streams" doc:"Open streams and subscriptions."`
	Duties      []Duty    `json:"duties" enum:"players,rewards,messages"`
	Partitions  int       `json:"store_partitions"`
	Failing     []string  `json:"failing,omitempty" doc:"The downstreams whose last call from this node failed."`
}

// Register is the part of a store that holds heartbeats.
type Register interface {
	// Heartbeat keeps a record for ttl on the store's clock, and returns all that are live.
	// A nil record removes the node's, and an empty id only reads.
	Heartbeat(ctx context.Context, id string, record []byte, ttl time.Duration) ([][]byte, error)
}

type storedMember struct {
	Format int `json:"format"`
	Member
}

// Read lists the live nodes, oldest first.
func Read(ctx context.Context, register Register) ([]Member, error) {
	records, err := register.Heartbeat(ctx, "", nil, 0)
	if err != nil {
		return nil, fmt.Errorf("list the nodes: %w", err)
	}
	return decode(records), nil
}

// decode leaves out a record that it cannot read, which makes that node no less correct.
func decode(records [][]byte) []Member {
	var members []Member
	for _, record := range records {
		var stored storedMember
		if json.Unmarshal(record, &stored) == nil && stored.Format == format && stored.Partitions > 0 {
			members = append(members, stored.Member)
		}
	}
	slices.SortFunc(members, byAge)
	// A node that was killed and started again need not wait for its old record to lapse.
	var live []Member
	for i, m := range members {
		sameNode := func(newer Member) bool { return newer.TCP == m.TCP && newer.Name == m.Name }
		if !slices.ContainsFunc(members[i+1:], sameNode) {
			live = append(live, m)
		}
	}
	return live
}
