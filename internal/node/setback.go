package node

import (
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store/redisstore"
)

// restartPatience is the time for callers to take their refusals before a restart.
const restartPatience = time.Second

// ErrAccepted comes from Failed once an operator has accepted a store that went back. Catalogs, positions and
// caches in memory may be ahead of that store, so the node is to be shut down and started again.
var ErrAccepted = errors.New("an operator has accepted the store as it is")

func (n *Node) guardStore(ctx context.Context) error {
	shared, ok := n.store.(*redisstore.Store)
	if !ok {
		return nil
	}
	n.service = guarded{n.service, shared}
	n.background(func(ctx context.Context) {
		if shared.Watch(ctx) {
			select {
			case n.failed <- ErrAccepted:
			case <-ctx.Done():
			}
		}
	})
	return shared.Guard(ctx)
}

// halted says why the store may not be used, or returns nil.
func (n *Node) halted() error {
	if shared, ok := n.store.(*redisstore.Store); ok {
		return shared.Halted()
	}
	return nil
}

// Restart replaces the node by a new one on the same ports. What it still has queued cannot reach
// its halted store, and is dropped.
func (n *Node) Restart(ctx context.Context) (*Node, error) {
	n.log.Info("starting afresh", "cause", ErrAccepted)
	config := n.config
	config.HTTP, config.TCP = withPortOf(config.HTTP, n.HTTPAddr()), withPortOf(config.TCP, n.TCPAddr())
	stopping, cancel := context.WithTimeout(ctx, restartPatience)
	defer cancel()
	if err := n.Shutdown(stopping); err != nil {
		n.log.Error("events that were answered as received may be lost; send them again", "error", err)
	}
	return Start(ctx, config, n.log)
}

func withPortOf(configured, bound string) string {
	host, _, _ := net.SplitHostPort(cmp.Or(configured, anyLoopbackPort))
	_, port, _ := net.SplitHostPort(bound)
	return net.JoinHostPort(host, port)
}

// guarded refuses at the door while the store is halted, also what the engine would answer without the store.
type guarded struct {
	call.Service
	store *redisstore.Store
}

func (g guarded) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	if err := g.store.Halted(); err != nil {
		return call.Refused, fault.From(err)
	}
	return g.Service.Push(ev, to, slot)
}

func (g guarded) Submit(req *call.Request, done func(call.Answer)) {
	if err := g.store.Halted(); err != nil {
		done(call.Answer{Err: fault.From(err)})
		return
	}
	g.Service.Submit(req, done)
}
