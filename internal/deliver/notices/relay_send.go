package notices

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/questd/questd/internal/model/call"
)

const (
	maxOutgoingBytes  = 16 << 20
	bulletinBytes     = 256 << 10 // of changes, about
	streamsInBulletin = 10_000
	// relayGap lets changes gather, so that a busy node sends few messages.
	relayGap = 5 * time.Millisecond
)

// outgoing is what waits for the relay's one sender.
type outgoing struct {
	wake  chan struct{}
	heard atomic.Bool // there are peers

	mu      sync.Mutex
	streams map[uint64]bool // opened or closed
	changes map[string][]call.Change
	bytes   int
	waiting backlog // of changes
	sending backlog // those that the sender has in hand
	list    bool    // a peer has asked for all streams
	lost    bool    // something was dropped
}

func (o *outgoing) poke() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outgoing) addStream(hash uint64, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.streams) < MaxSubscriptions {
		o.streams[hash] = open
	} else {
		o.lost = true
	}
	o.poke()
}

func (o *outgoing) addChange(node string, change call.Change) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytes >= maxOutgoingBytes {
		o.lost = true
		return false
	}
	o.changes[node], o.bytes = append(o.changes[node], change), o.bytes+sizeOf(change)
	o.waiting.add(1, time.Now())
	o.poke()
	return true
}

func (o *outgoing) askList() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.list = true
}

func sizeOf(change call.Change) int {
	size := 128 + len(change.Player) + 4*len(change.Quests)
	for _, item := range change.Grants {
		size += len(item)
	}
	for _, item := range change.Messages {
		size += len(item)
	}
	return size
}

// sender turns every loss into a gap in Seq, from which the peers recover.
type sender struct {
	*relay
	seq uint64
}

func (r *relay) runSender(ctx context.Context) {
	s := &sender{relay: r}
	tick := time.NewTicker(relayTick)
	defer tick.Stop()
	for {
		select {
		case <-r.out.wake:
			time.Sleep(relayGap)
			s.flush(ctx)
		case <-tick.C:
			s.tick(ctx)
		case <-ctx.Done():
			s.flush(context.WithoutCancel(ctx)) // the commits of the drain
			return
		}
	}
}

// tick is silent on a node that is alone.
func (s *sender) tick(ctx context.Context) {
	ask, alone := s.review()
	if alone {
		return
	}
	for node, since := range ask {
		if !s.send(ctx, node, bulletin{LostMs: since.UnixMilli()}) {
			return
		}
	}
	s.out.mu.Lock()
	list := s.out.list
	s.out.list = false
	s.out.mu.Unlock()
	if !list {
		s.broadcast(ctx, bulletin{}) // shows the peers whether they have missed the one before
		return
	}
	var hashes []uint64
	for player := range s.hub.subscribers.players() {
		hashes = append(hashes, xxhash.Sum64String(player))
	}
	for first, last := true, false; !last; first = false {
		n := min(len(hashes), streamsInBulletin)
		last = n == len(hashes)
		if !s.broadcast(ctx, bulletin{First: first, Last: last, Opened: hashes[:n]}) {
			return
		}
		hashes = hashes[n:]
	}
}

func (s *sender) flush(ctx context.Context) {
	o := &s.out
	o.mu.Lock()
	streams, changes, lost := o.streams, o.changes, o.lost
	o.streams, o.changes, o.bytes, o.lost = map[uint64]bool{}, map[string][]call.Change{}, 0, false
	o.sending, o.waiting = o.waiting, backlog{}
	o.mu.Unlock()
	if !s.sendStreams(ctx, streams) || !s.sendChanges(ctx, changes) || lost {
		s.seq++
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sending = backlog{}
}

func (s *sender) sendStreams(ctx context.Context, streams map[uint64]bool) bool {
	if !s.out.heard.Load() {
		return len(streams) == 0 // a peer that comes asks for them all
	}
	var b bulletin
	left := len(streams)
	for hash, open := range streams {
		if open {
			b.Opened = append(b.Opened, hash)
		} else {
			b.Closed = append(b.Closed, hash)
		}
		left--
		if left%streamsInBulletin == 0 {
			if !s.broadcast(ctx, b) {
				return false
			}
			b = bulletin{}
		}
	}
	return true
}

func (s *sender) sendChanges(ctx context.Context, byNode map[string][]call.Change) bool {
	for node, changes := range byNode {
		for len(changes) > 0 {
			size := 0
			n := 1 + slices.IndexFunc(changes, func(c call.Change) bool { size += sizeOf(c); return size >= bulletinBytes })
			if n == 0 {
				n = len(changes)
			}
			if !s.send(ctx, node, bulletin{Changes: changes[:n]}) {
				s.probe.Dropped(len(changes))
				return false
			}
			changes = changes[n:]
		}
	}
	return true
}

func (s *sender) broadcast(ctx context.Context, b bulletin) bool {
	s.seq++
	b.Seq = s.seq
	return s.send(ctx, everyNode, b)
}

func (s *sender) send(ctx context.Context, topic string, b bulletin) bool {
	b.Format, b.From = relayFormat, s.Node
	began := time.Now()
	message, err := json.Marshal(b)
	if err == nil {
		err = s.Bus.Publish(ctx, topic, message)
	}
	s.probe.Observe(time.Since(began), err)
	return err == nil
}
