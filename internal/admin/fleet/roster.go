package fleet

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/store"
)

const (
	beatEvery = 500 * time.Millisecond
	// Lapse is how long after its last heartbeat a node is taken for dead.
	Lapse = 3 * time.Second
)

// Roster is one node's membership, and its view of the others.
type Roster struct {
	register Register
	describe func() Member
	log      *slog.Logger
	probe    *capture.Downstream
	view     atomic.Pointer[view]

	beating sync.Mutex // so that an older description never replaces a newer one
	left    bool
}

type view struct {
	members []Member
	others  []string
	shares  map[Duty][]int
}

// NewRoster makes a roster that has not joined yet. With no register the node is alone.
func NewRoster(register Register, describe func() Member, metrics *capture.Metrics, log *slog.Logger) *Roster {
	if register == nil {
		register = alone{describe}
	}
	r := &Roster{register: register, describe: describe, log: log, probe: metrics.Downstream("heartbeat")}
	r.view.Store(&view{})
	metrics.Gauge("fleet_nodes", "Live nodes, as this one last saw them.",
		func() float64 { return float64(len(r.view.Load().members)) })
	metrics.Gauge("fleet_partitions", "Partitions whose timers and team outbox this node serves.",
		func() float64 { return float64(len(r.Share(Players))) })
	return r
}

type alone struct{ describe func() Member }

func (a alone) Heartbeat(context.Context, string, []byte, time.Duration) ([][]byte, error) {
	record, err := json.Marshal(storedMember{format, a.describe()})
	return [][]byte{record}, err
}

// Beat tells the store how the node stands now, and learns of the others.
func (r *Roster) Beat(ctx context.Context) error {
	r.beating.Lock()
	defer r.beating.Unlock()
	if r.left {
		return nil
	}
	self, began := r.describe(), time.Now()
	record, err := json.Marshal(storedMember{format, self})
	if err != nil {
		return err
	}
	records, err := r.register.Heartbeat(ctx, self.ID, record, Lapse)
	r.probe.Observe(time.Since(began), err)
	if err != nil {
		return err
	}
	if members := decode(records); !Same(members, r.view.Load().members) {
		r.adopt(self, members)
	}
	return nil
}

func (r *Roster) adopt(self Member, members []Member) {
	v := &view{members: members, shares: map[Duty][]int{}}
	for _, m := range members {
		if m.ID != self.ID {
			v.others = append(v.others, m.ID)
		}
	}
	place := slices.IndexFunc(members, func(m Member) bool { return m.ID == self.ID })
	for _, duty := range self.Duties {
		owners := Assign(members, duty, self.Partitions)
		if owners == nil || place < 0 { // rather everybody than nobody
			v.shares[duty] = store.AllPartitions(self.Partitions)
		} else {
			v.shares[duty] = shareOf(owners, place)
		}
	}
	if old := r.view.Swap(v); len(old.others)+len(v.others) > 0 {
		r.log.Info("the fleet has changed", "nodes", len(members), "partitions", len(v.shares[Players]))
	}
}

// Run beats until ctx ends. While the store does not answer, the last view stands.
func (r *Roster) Run(ctx context.Context) {
	complaint := rate.Sometimes{Interval: time.Minute}
	tick := time.NewTicker(beatEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if err := r.Beat(ctx); err != nil && ctx.Err() == nil {
			complaint.Do(func() { r.log.Warn("a heartbeat failed", "error", err) })
		}
	}
}

// Leave removes the node's record. If that fails, it lapses.
func (r *Roster) Leave(ctx context.Context) {
	r.beating.Lock()
	defer r.beating.Unlock()
	r.left = true
	_, _ = r.register.Heartbeat(ctx, r.describe().ID, nil, 0)
}

// Share lists the partitions in which the node has a duty. The caller must not change it.
func (r *Roster) Share(duty Duty) []int { return r.view.Load().shares[duty] }

// Others lists the ids of the other live nodes. The caller must not change it.
func (r *Roster) Others() []string { return r.view.Load().others }

// Node is a member as an operator sees it.
type Node struct {
	Member
	Self  bool `json:"self" doc:"This node gave the answer."`
	Owned int  `json:"partitions" doc:"How many partitions' players, timers and team outbox are its own."`
}

// Nodes reads the live nodes from the store, oldest first.
func (r *Roster) Nodes(ctx context.Context) ([]Node, error) {
	members, err := Read(ctx, r.register)
	self := r.describe()
	owners, nodes := Assign(members, Players, self.Partitions), make([]Node, len(members))
	for i, m := range members {
		nodes[i] = Node{Member: m, Self: m.ID == self.ID, Owned: len(shareOf(owners, i))}
	}
	return nodes, err
}
