// Package lanes queues inputs by player and serves them in batches. A player's inputs keep their order,
// a player who must wait holds up nobody else, and every queue is bounded.
package lanes

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// Class is a kind of input. Each has its own room in a lane and its own share of every batch.
type Class uint8

// The classes.
const (
	Push Class = iota
	Request
	Query
	Notice
	Timer
	classCount
)

// Offer's refusals.
var (
	ErrFull   = errors.New("the queue is full")
	ErrClosed = errors.New("the server is shutting down")
)

// Options size a Pool.
type Options struct {
	Lanes int
	// Depth is how many pushes wait in one lane. Each other class has a quarter of that, and
	// one player may take half of a class's room. Pushes behind a turn that was put off have room of their own.
	Depth int
	// Stuck is how long one batch may take before the watchdog logs the lane's stack.
	Stuck time.Duration
	Log   *slog.Logger
}

// A Turn is one player's oldest inputs. No later input of that player is served until it is over.
// S is the server's own state, zero at the start of the turn.
type Turn[T, S any] struct {
	Player string
	// Items are in the order they were offered. What the server leaves here comes back in a later batch.
	Items []T
	State S
	// Delay, if set by the server, is how long the remaining items wait in the retry heap.
	Delay time.Duration
	// Wait, if set by the server, runs off the lane; the remaining items come back when it returns.
	Wait func()

	box *mailbox[T, S]
}

// Pool is a set of lanes, each with one goroutine.
type Pool[T, S any] struct {
	lanes   []*lane[T, S]
	options Options
	running sync.WaitGroup
	stopped chan struct{}
}

// New starts the lanes. newServer is called once a lane, so each server may keep scratch memory.
func New[T, S any](options Options, newServer func() func(batch []*Turn[T, S])) *Pool[T, S] {
	p := &Pool[T, S]{options: options, stopped: make(chan struct{})}
	pace := &pacer{born: time.Now()}
	for range options.Lanes {
		l := newLane[T, S](options.Depth, pace)
		p.lanes = append(p.lanes, l)
		serve := newServer()
		p.running.Go(func() { l.run(serve) })
	}
	go func() {
		p.running.Wait()
		close(p.stopped)
	}()
	go p.watch()
	return p
}

// Offer queues an item behind the player's earlier ones, without blocking. All of a partition's
// players share a lane. The pool keeps player, so it must not alias a buffer.
func (p *Pool[T, S]) Offer(partition int, player string, class Class, item T) error {
	return p.lanes[partition%len(p.lanes)].offer(player, class, item, false)
}

// OfferUnattended is Offer for a push that nobody waits for, so that the server cannot refuse it later.
// However many of those are put off, they leave room for the pushes that Offer brings.
func (p *Pool[T, S]) OfferUnattended(partition int, player string, item T) error {
	return p.lanes[partition%len(p.lanes)].offer(player, Push, item, true)
}

// Depth counts the items that are queued or being served.
func (p *Pool[T, S]) Depth() (n int) {
	for _, l := range p.lanes {
		l.mu.Lock()
		for _, held := range l.held {
			n += held
		}
		l.mu.Unlock()
	}
	return n
}

// Fullest returns the use and the room of the class that is nearest to ErrFull in any lane.
func (p *Pool[T, S]) Fullest() (held, room int) {
	for _, l := range p.lanes {
		l.mu.Lock()
		for class := range classCount {
			if l.held[class]*room >= held*l.room[class] {
				held, room = min(l.held[class], l.room[class]), l.room[class]
			}
		}
		l.mu.Unlock()
	}
	return held, room
}

// Heads visits the oldest waiting item of each player. parked says that its turn has begun, and was put off.
// visit runs under the lane's lock, and must not keep the item.
func (p *Pool[T, S]) Heads(visit func(item T, parked bool)) {
	for _, l := range p.lanes {
		l.mu.Lock()
		for _, box := range l.boxes {
			if box.inTurn && !box.serving && len(box.turn.Items) > 0 {
				visit(box.turn.Items[0], true)
			} else if len(box.queue) > 0 {
				visit(box.queue[0].item, false)
			}
		}
		l.mu.Unlock()
	}
}

// Close refuses further items and waits until those queued have been served, or ctx ends.
func (p *Pool[T, S]) Close(ctx context.Context) error {
	for _, l := range p.lanes {
		l.mu.Lock()
		l.closed = true
		l.mu.Unlock()
		l.signal()
	}
	select {
	case <-p.stopped:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
