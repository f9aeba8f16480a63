package notices

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

const (
	relayFormat = 1
	// everyNode is the topic that all nodes hear. Each also has one named by its id.
	everyNode = "all"
	relayTick = 500 * time.Millisecond
	// A peer that is not on the roster may only be new to it, so it is kept until it has been silent this long.
	peerPatience = 2 * time.Second
)

// Bus carries messages between nodes: one sender's in order, and any of them may be lost.
type Bus interface {
	Publish(ctx context.Context, topic string, message []byte) error
	Listen(ctx context.Context, hear func(message []byte), topics ...string)
}

// Store is what the relay needs of the store.
type Store interface {
	Info() store.Info
	Load(ctx context.Context, reads []*store.Read)
}

// RelayOptions connect a Hub to those of other nodes.
type RelayOptions struct {
	Bus   Bus
	Store Store
	Node  string
	// Others lists the other live nodes.
	Others func() []string
}

// bulletin is one message between nodes. Players who have a stream are named by a hash: a false
// match costs only a message that nobody reads.
type bulletin struct {
	Format int    `json:"format"`
	From   string `json:"from"`
	// Seq counts a node's bulletins to everyNode, so that a gap shows. It is 0 on the other topics.
	Seq uint64 `json:"seq,omitempty"`
	// The bulletins from a First to a Last open every stream that the node has.
	First  bool     `json:"first,omitempty"`
	Last   bool     `json:"last,omitempty"`
	Opened []uint64 `json:"opened,omitempty"`
	Closed []uint64 `json:"closed,omitempty"`

	// LostMs asks for such a list: since then the sender may have kept changes from the receiver.
	LostMs  int64         `json:"lost_ms,omitempty"`
	Changes []call.Change `json:"changes,omitempty"`
}

// peer is what this node knows of another's streams.
type peer struct {
	streams        map[uint64]struct{}
	seq            uint64
	filling, whole bool
	heardAt        time.Time
	wholeAt        time.Time // when the streams were last known to be complete
}

// relay sends a change to the nodes on which its player has a stream. Every node holds the set of
// those players, so a commit for anybody else costs a look-up in memory and no message.
type relay struct {
	RelayOptions
	hub     *Hub
	probe   *capture.Downstream
	out     outgoing
	catchUp catchUp

	watched  atomic.Int64 // len(watchers)
	mu       sync.RWMutex
	peers    map[string]*peer
	watchers map[uint64]int32 // how many peers have each
}

func newRelay(opts RelayOptions, hub *Hub, metrics *capture.Metrics) *relay {
	r := &relay{
		RelayOptions: opts, hub: hub, probe: metrics.Downstream("relay"),
		out:   outgoing{wake: make(chan struct{}, 1), streams: map[uint64]bool{}, changes: map[string][]call.Change{}},
		peers: map[string]*peer{}, watchers: map[uint64]int32{},
		catchUp: catchUp{players: map[string]blindSpot{}},
	}
	metrics.Gauge("fleet_watched_players", "Players who have a stream on another node.",
		func() float64 { return float64(r.watched.Load()) })
	return r
}

func (r *relay) run(ctx context.Context) {
	var running sync.WaitGroup
	listen := func(ctx context.Context) { r.Bus.Listen(ctx, r.hear, everyNode, r.Node) }
	for _, job := range []func(context.Context){listen, r.runCatchUp, r.runSender} {
		running.Go(func() { rescue.Keep(ctx, "relaying notices", job) })
	}
	running.Wait()
}

// wants may be called on a nil relay.
func (r *relay) wants(player string) bool {
	if r == nil || r.watched.Load() == 0 {
		return false
	}
	hash := xxhash.Sum64String(player)
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.watchers[hash] > 0
}

func (r *relay) changed(change call.Change) {
	hash := xxhash.Sum64String(change.Player)
	r.mu.RLock()
	defer r.mu.RUnlock()
	for node, p := range r.peers {
		if _, watching := p.streams[hash]; watching && !r.out.addChange(node, change) {
			r.probe.Dropped(1)
		}
	}
}

// streamChanged hears of a player's first stream on this node, and of the end of the last.
func (r *relay) streamChanged(player string, open bool) {
	r.out.addStream(xxhash.Sum64String(player), open)
	// Even a node that has just gone may have changed the player.
	if open && (len(r.Others()) > 0 || r.out.heard.Load()) {
		r.catchUp.add(player, time.Now())
	}
}

var errStreamsUnknown = errors.New("another node has not yet said who has a stream there")

func (r *relay) complete() error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, node := range r.Others() {
		if p := r.peers[node]; p == nil || !p.whole {
			return errStreamsUnknown
		}
	}
	return nil
}

func (r *relay) hear(message []byte) {
	var b bulletin
	if json.Unmarshal(message, &b) != nil || b.Format != relayFormat || b.From == r.Node {
		return
	}
	for _, change := range b.Changes {
		if r.hub.Online(change.Player) {
			r.hub.toStreams.add(change)
		}
	}
	if b.LostMs != 0 {
		r.out.askList()
		r.catchUp.addAll(time.UnixMilli(b.LostMs))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.peer(b.From)
	p.heardAt = time.Now()
	if b.Seq != 0 {
		r.follow(p, &b)
	}
}

// peer finds or adds a peer. The caller holds mu.
func (r *relay) peer(node string) *peer {
	p := r.peers[node]
	if p == nil {
		p = &peer{streams: map[uint64]struct{}{}, heardAt: time.Now(), wholeAt: time.Now()}
		r.peers[node] = p
		r.out.heard.Store(true)
		r.out.poke()
	}
	return p
}

func (r *relay) follow(p *peer, b *bulletin) {
	if b.Seq != p.seq+1 {
		if p.whole {
			r.catchUp.addAll(p.wholeAt)
		}
		p.filling, p.whole = false, false
	}
	p.seq = b.Seq
	if b.First && !p.whole {
		p.filling = true
		r.forget(p)
	}
	for _, hash := range b.Opened {
		if _, known := p.streams[hash]; !known && len(p.streams) < MaxSubscriptions {
			p.streams[hash] = struct{}{}
			r.watchers[hash]++
		}
	}
	for _, hash := range b.Closed {
		r.unwatch(p, hash)
	}
	r.watched.Store(int64(len(r.watchers)))
	p.whole = p.whole || p.filling && b.Last
	if p.whole {
		p.wholeAt = p.heardAt
	}
}

func (r *relay) unwatch(p *peer, hash uint64) {
	if _, known := p.streams[hash]; !known {
		return
	}
	delete(p.streams, hash)
	r.watchers[hash]--
	if r.watchers[hash] == 0 {
		delete(r.watchers, hash)
	}
}

func (r *relay) forget(p *peer) {
	for hash := range p.streams {
		r.unwatch(p, hash)
	}
	r.watched.Store(int64(len(r.watchers)))
}

// review squares the peers with the roster. It returns those whose streams must be asked for, and since when.
func (r *relay) review() (ask map[string]time.Time, alone bool) {
	others := r.Others()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, node := range others {
		r.peer(node)
	}
	ask = map[string]time.Time{}
	maps.DeleteFunc(r.peers, func(node string, p *peer) bool {
		if time.Since(p.heardAt) > peerPatience && !slices.Contains(others, node) {
			r.forget(p)
			r.catchUp.addAll(p.wholeAt) // it may have died between a commit and its message
			return true
		}
		if !p.whole {
			ask[node] = p.wholeAt
		}
		return false
	})
	r.out.heard.Store(len(r.peers) > 0)
	return ask, len(r.peers) == 0
}
