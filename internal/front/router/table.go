package router

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	pollEvery   = 200 * time.Millisecond
	redialEvery = 250 * time.Millisecond
)

// target is where something should go: to the named node, or else to the partition's.
type target struct {
	name      string
	partition int
}

// node is a member, and the router's connection to it.
type node struct {
	fleet.Member // as first seen; the table has its state
	life         context.Context
	forget       context.CancelFunc
	dialled      chan struct{} // closed once the first attempt has ended, either way
	link         atomic.Pointer[link]
	trouble      atomic.Pointer[error] // why the last link failed

	streamLinks []*link // streams.mu guards it
}

// open returns the node's link if it takes input.
func (n *node) open() *link {
	if l := n.link.Load(); l != nil && !l.closing.Load() {
		return l
	}
	return nil
}

// table is the fleet as last read. It never changes.
type table struct {
	members    []fleet.Member
	nodes      []*node // one for each member
	owners     []int   // by partition; nil if no node is ready
	partitions int
}

// place hashes a key as the store does a player, so that a node is sent the players whose timers it runs.
func (t *table) place(key string) target {
	return target{partition: store.PartitionOf(key, max(t.partitions, 1))}
}

func (t *table) owner(player string) (*node, *link, *fault.Error) { return t.pick(t.place(player)) }

// pick prefers the owner. For one that cannot be reached, every router chooses the same stand-in.
func (t *table) pick(to target, except ...*node) (*node, *link, *fault.Error) {
	if to.name == "" && to.partition < len(t.owners) {
		owner := t.nodes[t.owners[to.partition]]
		if l := owner.open(); l != nil && !slices.Contains(except, owner) {
			return owner, l, nil
		}
	}
	var best *node
	var bestLink *link
	var bestRank uint64
	for i, n := range t.nodes {
		l := n.open()
		if l == nil || to.name != "" && to.name != n.Name || slices.Contains(except, n) {
			continue
		}
		rank := fleet.Affinity(n.Name, to.partition) >> 1
		if t.members[i].State == fleet.Ready {
			rank |= 1 << 63
		}
		if rank >= bestRank {
			best, bestLink, bestRank = n, l, rank
		}
	}
	switch {
	case best != nil:
		return best, bestLink, nil
	case to.name != "":
		return nil, nil,
			fault.New(fault.Unavailable, "no node named %.128q can be reached; GET /v1/admin/nodes lists them", to.name)
	}
	return nil, nil, t.whyNoNode()
}

func (t *table) usable() (count int) {
	for i, n := range t.nodes {
		if t.members[i].State == fleet.Ready && n.open() != nil {
			count++
		}
	}
	return count
}

func (t *table) whyNoNode() *fault.Error {
	for _, n := range slices.Backward(t.nodes) {
		if trouble := n.trouble.Load(); trouble != nil {
			return fault.New(fault.Unavailable, "no node can be reached; %s: %v", n.Name, *trouble)
		}
	}
	if len(t.nodes) > 0 {
		return fault.New(fault.Unavailable, "no node is ready")
	}
	return fault.New(fault.Unavailable, "no node has registered; the router needs the nodes' --redis and --redis-prefix")
}

func (r *Router) follow() {
	for span.Sleep(r.life, pollEvery) {
		if err := r.refresh(r.life); err != nil {
			r.warnSeldom("the router keeps the nodes that it knows", "error", err)
		}
	}
}

// refresh keeps a node whose record has lapsed for as long as it answers: after an outage of the
// store all records have, and they come back one by one.
func (r *Router) refresh(ctx context.Context) error {
	began := time.Now()
	members, err := fleet.Read(ctx, r.register)
	r.probe.Observe(time.Since(began), err)
	if err != nil {
		return err
	}
	old := r.table.Load()
	t := &table{members: members, nodes: make([]*node, len(members)), partitions: old.partitions}
	for i, n := range old.nodes {
		switch place := slices.IndexFunc(members, func(m fleet.Member) bool { return m.ID == n.ID }); {
		case place >= 0:
			t.nodes[place] = n
		case n.link.Load() != nil:
			lapsed := old.members[i]
			lapsed.State = fleet.Stuck
			t.members, t.nodes = append(t.members, lapsed), append(t.nodes, n)
		default:
			n.forget()
		}
	}
	if fleet.Same(t.members, old.members) {
		return nil
	}
	for i, m := range members {
		t.partitions = m.Partitions
		if t.nodes[i] == nil {
			t.nodes[i] = r.keepLinked(m)
		}
	}
	t.owners = fleet.Assign(t.members, fleet.Players, t.partitions)
	r.table.Store(t)
	r.log.Info("the fleet has changed", "nodes", len(members))
	return nil
}

// keepLinked keeps a link to a member until it is forgotten.
func (r *Router) keepLinked(m fleet.Member) *node {
	n := &node{Member: m, dialled: make(chan struct{})}
	n.life, n.forget = context.WithCancel(r.life)
	dialled := sync.OnceFunc(func() { close(n.dialled) })
	r.running.Go(func() {
		for again := true; again; again = span.Sleep(n.life, redialEvery) {
			l := r.newLink(n)
			err := r.checkSecurity(m)
			if err == nil {
				err = l.run(func() { n.trouble.Store(nil); n.link.Store(l); dialled() })
			}
			n.trouble.Store(&err)
			n.link.Store(nil)
			dialled()
			if !l.wasSentAway() && n.life.Err() == nil {
				r.warnSeldom("a node cannot be reached", "node", m.Name, "tcp", m.TCP, "error", err)
			}
		}
	})
	return n
}

func (r *Router) checkSecurity(m fleet.Member) error {
	switch c := &r.config; {
	case c.Tokens != "" && !m.Tokens: // it would admit whatever the router passes on
		return errors.New("it has no --tokens, and the router has")
	case c.Tokens == "" && m.Tokens:
		return errors.New("it has --tokens, so the router needs them too, and --node-token-file")
	case c.NodeCA != "" && !m.TLS:
		return errors.New("it has no --tls-cert, and the router has --node-ca")
	}
	return nil
}

func (r *Router) awaitFirstDials() {
	for _, n := range r.table.Load().nodes {
		<-n.dialled
	}
}
