package router

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/connect/tcpconn"
	"github.com/questd/questd/internal/model/fault"
)

const (
	dialTimeout = 2 * time.Second
	pingEvery   = 500 * time.Millisecond
	// maxSilence ends a link. It is longer than a player's lock lasts, so the next node finds the players unlocked.
	maxSilence = 3 * time.Second

	// A frame is answered when its slowest event is, so several small ones keep the players moving.
	maxFrameEvents = 256
	maxFrameBytes  = 256 << 10
	// maxWaitingBytes bounds the requests that a link holds for lack of credits. The lines bound the events.
	maxWaitingBytes = 32 << 20
	// maxAsks is the protocol's limit on a connection's requests.
	maxAsks = 1024
)

var (
	errSentAway  = errors.New("it is shutting down")
	errLinkEnded = fault.New(fault.Unavailable, "the node has gone away")
)

// turn is some of one player's events, encoded.
type turn struct {
	line   *line
	events []byte
	count  int
	flags  wire.Flags
}

// ask is a request, a subscription or a ping: any frame but a Push. done is called once, and must not block.
type ask struct {
	kind    wire.Type
	payload []byte
	done    func(body []byte, err *fault.Error)
}

// flight is a frame that awaits its answer.
type flight struct {
	turns          []turn
	ask            ask
	credits, bytes int
}

// link is one connection to a node. Unlike the Go client it never blocks and never sends anything
// again: it hands back what it could not deliver, for another node to take.
type link struct {
	router *Router
	node   *node
	wake   chan struct{}
	// silent ends if the node stopped answering, and with it the HTTP requests that wait on that node.
	silent       context.Context
	fallSilent   context.CancelFunc
	closing      atomic.Bool // it takes no more; set under mu
	sentAway     atomic.Bool
	maxTurnCount atomic.Int64

	mu                   sync.Mutex
	turns                []turn
	asks                 []ask
	waitingBytes         int // of asks
	flights              map[uint32]flight
	lastID               uint32
	credits, byteCredits int
	asking               int
}

func (r *Router) newLink(n *node) *link {
	l := &link{router: r, node: n, wake: make(chan struct{}, 1), flights: map[uint32]flight{}}
	l.silent, l.fallSilent = context.WithCancel(context.Background())
	return l
}

func (l *link) wasSentAway() bool { return l.sentAway.Load() }

// push reports whether the link took the turn. If so, the line hears of its end.
func (l *link) push(t turn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closing.Load() {
		return false
	}
	l.turns = append(l.turns, t)
	l.wakeWriter()
	return true
}

// send returns why the link did not take the frame, in which case done is not called.
func (l *link) send(a ask) *fault.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closing.Load():
		return errLinkEnded
	case l.waitingBytes > maxWaitingBytes:
		return fault.New(fault.Busy, "too many requests wait for the node %s", l.node.Name)
	}
	l.asks, l.waitingBytes = append(l.asks, a), l.waitingBytes+a.weight()
	l.wakeWriter()
	return nil
}

// weight counts the memory that goes with a frame, too.
func (a *ask) weight() int { return 512 + len(a.payload) }

func (l *link) wakeWriter() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// run connects, calls up, serves until the link fails, and hands back all that it held.
func (l *link) run(up func()) error {
	defer l.abandon()
	ctx, cut := context.WithCancel(l.node.life)
	defer cut()
	conn, err := l.router.dial(ctx, l.node)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, conn.Close)
	l.mu.Lock()
	l.credits, l.byteCredits = conn.Terms.Credits, conn.Terms.ByteCredits
	l.mu.Unlock()
	l.maxTurnCount.Store(int64(min(max(conn.Terms.Credits-1, 1), maxFrameEvents)))
	up()
	var writer sync.WaitGroup
	writer.Go(func() { l.write(ctx, conn) })
	if err = l.listen(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		l.fallSilent()
		err = fmt.Errorf("it was silent for %v", maxSilence)
	}
	cut()
	writer.Wait()
	return err
}

func (l *link) write(ctx context.Context, conn *tcpconn.Conn) {
	ping := time.NewTicker(pingEvery)
	defer ping.Stop()
	var frames []byte
	for due := false; ; {
		frames, due = l.gather(frames[:0], due), false
		if len(frames) > 0 {
			if err := conn.Send(frames); err != nil {
				return // listen still reads the answers that have come, and then fails too
			}
			l.wakeWriter()
		}
		select {
		case <-l.wake:
		case <-ping.C:
			due = true
		case <-ctx.Done():
			return
		}
	}
}

// gather appends the frames that wait and that the credits allow. Requests go first.
func (l *link) gather(dst []byte, ping bool) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A node that is draining still answers a ping, which shows that its queue is worth waiting for.
	if ping && l.credits > 0 && l.byteCredits >= wire.HeaderBytes {
		id := l.launch(flight{ask: ask{done: func([]byte, *fault.Error) {}}, credits: 1, bytes: wire.HeaderBytes})
		dst = wire.AppendFrame(dst, wire.Ping, id, nil)
	}
	for len(l.asks) > 0 && l.asking < maxAsks && len(dst) < maxFrameBytes {
		a := l.asks[0]
		f := flight{ask: a, credits: 1, bytes: wire.HeaderBytes + len(a.payload)}
		if !l.fits(f.credits, f.bytes) {
			return dst
		}
		l.asks[0] = ask{}
		l.asks, l.waitingBytes = l.asks[1:], l.waitingBytes-a.weight()
		dst = wire.AppendFrame(dst, a.kind, l.launch(f), a.payload)
	}
	for len(l.turns) > 0 && len(dst) < 2*maxFrameBytes {
		f, n := flight{bytes: wire.HeaderBytes + wire.CountBytes}, 0
		for _, t := range l.turns {
			if t.flags != l.turns[0].flags || f.credits+t.count > maxFrameEvents || f.bytes > maxFrameBytes ||
				!l.fits(f.credits+t.count, f.bytes+len(t.events)) {
				break
			}
			f.credits, f.bytes, n = f.credits+t.count, f.bytes+len(t.events), n+1
		}
		if n == 0 {
			break
		}
		f.turns, l.turns = l.turns[:n:n], l.turns[n:]
		start := len(dst)
		dst = wire.AppendPush(dst, wire.TellLate|f.turns[0].flags, l.launch(f), f.credits, nil)
		for _, t := range f.turns {
			dst = append(dst, t.events...)
		}
		dst = wire.End(dst, start)
	}
	return dst
}

// fits leaves room for a ping, or a node that waits for its store would be taken for dead.
func (l *link) fits(credits, bytes int) bool {
	if len(l.flights) == 0 { // however few the credits, something must go
		return credits <= l.credits && bytes <= l.byteCredits
	}
	return credits < l.credits && bytes+wire.HeaderBytes <= l.byteCredits
}

func (l *link) launch(f flight) uint32 {
	l.credits, l.byteCredits = l.credits-f.credits, l.byteCredits-f.bytes
	if f.ask.kind == wire.Request {
		l.asking++
	}
	l.lastID++
	l.flights[l.lastID] = f
	return l.lastID
}

func (l *link) land(id uint32) (f flight, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f, ok = l.flights[id]
	delete(l.flights, id)
	l.credits, l.byteCredits = l.credits+f.credits, l.byteCredits+f.bytes
	if f.ask.kind == wire.Request {
		l.asking--
	}
	if len(l.turns)+len(l.asks) > 0 {
		l.wakeWriter()
	}
	return f, ok
}

func (l *link) listen(conn *tcpconn.Conn) error {
	var results wire.Results
	for {
		header, payload, err := conn.Next()
		if err != nil && l.wasSentAway() && !errors.Is(err, os.ErrDeadlineExceeded) {
			return errSentAway
		} else if err != nil {
			return err
		}
		switch header.Type {
		case wire.Outcomes, wire.Answer, wire.Error:
			if f, ok := l.land(header.ID); !ok || !f.answer(header.Type, payload, &results) {
				f.fail(errLinkEnded, lost)
				return tcpconn.ErrBrokenFrame
			}
		case wire.Notice:
			if player, notice, ok := wire.ParseNotice(payload); ok {
				l.router.streams.notify(l, player, notice)
			}
		case wire.GoAway:
			l.sentAway.Store(true)
			l.stopTaking()
		case wire.Fatal:
			return tcpconn.FaultIn(payload)
		default: // of a later version
		}
	}
}

// answer reports whether the frame was a sound answer to this flight.
func (f *flight) answer(kind wire.Type, payload []byte, results *wire.Results) bool {
	switch {
	case kind == wire.Error:
		cause, ok := wire.ParseFault(payload)
		if ok && cause.Code == fault.Unauthorized { // of the router's token, which the next connection reads anew
			cause = fault.New(fault.Unavailable, "the node refuses the router's token: %s", cause.Detail)
		}
		if ok {
			f.fail(cause, untaken)
		}
		return ok
	case kind == wire.Answer && f.turns == nil:
		f.ask.done(bytes.Clone(payload), nil)
	case kind == wire.Outcomes && f.turns != nil && wire.ParseOutcomes(payload, f.turns[0].flags, results) &&
		len(results.Outcomes) == f.credits:
		rest := *results
		for _, t := range f.turns {
			t.line.finishTurn(t.count, verdict{results: rest})
			rest.Outcomes, rest.Causes = rest.Outcomes[t.count:], rest.Causes[t.count:]
			if rest.Changes != nil {
				rest.Changes = rest.Changes[t.count:]
			}
		}
	default:
		return false
	}
	return true
}

func (f *flight) fail(cause *fault.Error, how fate) {
	if f.ask.done != nil {
		f.ask.done(nil, cause)
	}
	for _, t := range f.turns {
		t.line.finishTurn(t.count, verdict{cause: cause, fate: how})
	}
}

// stopTaking hands back what has not been sent.
func (l *link) stopTaking() {
	l.mu.Lock()
	l.closing.Store(true)
	turns, asks := l.turns, l.asks
	l.turns, l.asks = nil, nil
	l.mu.Unlock()
	(&flight{turns: turns}).fail(errLinkEnded, untaken)
	for _, a := range asks {
		a.done(nil, errLinkEnded)
	}
}

func (l *link) abandon() {
	l.stopTaking()
	l.mu.Lock()
	flights := l.flights
	l.flights = nil
	l.mu.Unlock()
	for _, f := range flights {
		f.fail(errLinkEnded, lost)
	}
}
