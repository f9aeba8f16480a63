// Package notices tells the outside what happened to players: merged progress notices for
// subscribers and for the progress URL.
package notices

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
)

// DefaultSpan is how long a player's changes are gathered into one notice.
const DefaultSpan = 100 * time.Millisecond

// Options configure a Hub.
type Options struct {
	ProgressURL string
	Secrets     []string
	Span        time.Duration
	OnGrant     func() // called on a lane; it must not block
	// Granted is OnGrant for one who must know the player. It is called first.
	Granted func(player string)
	// Relay is nil on a node that cannot share its store.
	Relay   *RelayOptions
	Metrics *capture.Metrics
	Log     *slog.Logger
}

// Hub is a call.Observer and a call.Streams.
//
// Subscribers and the progress URL have a merger each: the URL hears of every player, and its
// backlog must not delay the few who are watching.
type Hub struct {
	onGrant     func()
	granted     func(player string)
	relay       *relay
	subscribers subscribers
	toStreams   *merger
	toURL       *merger // nil without a progress URL
	poster      *poster
}

// New checks the options. Changes are gathered at once, and sent from Run on.
func New(opts Options) (*Hub, error) {
	h := &Hub{onGrant: opts.OnGrant, granted: opts.Granted}
	if opts.Relay != nil {
		h.relay = newRelay(*opts.Relay, h, opts.Metrics)
		h.subscribers.changed = h.relay.streamChanged
	}
	span := cmp.Or(opts.Span, DefaultSpan)
	h.toStreams = newMerger(span, opts.Metrics.Downstream("streams"), &h.subscribers)
	if opts.ProgressURL != "" {
		probe := opts.Metrics.Downstream("progress")
		var err error
		if h.poster, err = newPoster(opts, probe); err != nil {
			return nil, fmt.Errorf("progress notices: %w", err)
		}
		h.toURL = newMerger(span, probe, h.poster)
	}
	h.showQueues(opts.Metrics)
	opts.Metrics.Gauge("subscriptions", "Open subscriptions to players' notices.",
		func() float64 { return float64(h.subscribers.count.Load()) })
	return h, nil
}

// Run sends notices until ctx ends. Those that still wait are dropped.
func (h *Hub) Run(ctx context.Context, service call.Service) {
	merge := func(m *merger) { rescue.Keep(ctx, "notices", func(ctx context.Context) { m.run(ctx, service) }) }
	var running sync.WaitGroup
	if h.toURL != nil {
		running.Go(func() { merge(h.toURL) })
		running.Go(func() { h.poster.run(ctx) })
	}
	if h.relay != nil {
		running.Go(func() { h.relay.run(ctx) })
	}
	merge(h.toStreams)
	running.Wait()
}

// Online reports whether the player has a subscription on this node.
func (h *Hub) Online(player string) bool { return len(h.subscribers.of(player)) > 0 }

// OnlineAnywhere is Online for all nodes. It fails while it is out of touch with one.
func (h *Hub) OnlineAnywhere(players []string) ([]bool, error) {
	if h.relay != nil {
		if err := h.relay.complete(); err != nil {
			return nil, err
		}
	}
	online := make([]bool, len(players))
	for i, player := range players {
		online[i] = h.Online(player) || h.relay.wants(player)
	}
	return online, nil
}

// Subscriptions counts those that are open on this node.
func (h *Hub) Subscriptions() int64 { return h.subscribers.count.Load() }

// Wants reports whether anybody would hear of a change to the player.
func (h *Hub) Wants(player string) bool {
	return h.toURL != nil || h.Online(player) || h.relay.wants(player)
}

// Changed takes note of a commit.
func (h *Hub) Changed(change call.Change) {
	if len(change.Grants) > 0 && h.granted != nil {
		h.granted(change.Player)
	}
	if len(change.Grants) > 0 && h.onGrant != nil {
		h.onGrant()
	}
	if h.Online(change.Player) {
		h.toStreams.add(change)
	}
	if h.relay.wants(change.Player) {
		h.relay.changed(change)
	}
	if h.toURL != nil && !change.Erased { // an erased id must not be sent on
		h.toURL.add(change)
	}
}

// Subscribe hands the player's notices to deliver, one at a time and in order; deliver must not
// change them. cancel may be called twice, and from deliver. A delivery under way may outlast it.
func (h *Hub) Subscribe(player string, style call.Style, deliver func([]byte)) (cancel func(), err *fault.Error) {
	return h.subscribers.add(player, style, deliver)
}
