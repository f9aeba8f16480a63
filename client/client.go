// Package client is the Go client of questd's TCP protocol, and holds the types that questd answers with.
//
// A Client is one connection, shared by any number of goroutines. It batches events, gives them ids,
// and sends again whatever the server could not take or did not answer, so that each event and each
// claim takes effect once. After [Options.GiveUpAfter] it stops trying and reports why.
package client

import (
	"cmp"
	"container/list"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
)

const (
	defaultGiveUp  = 2 * time.Minute
	defaultTimeout = 15 * time.Second
	// dedupeWindow is the server's default. An event resent after it could count twice.
	dedupeWindow = 24 * time.Hour
	// idPrefixBytes of base 32 are 60 random bits, which tell this client's ids from any other's.
	idPrefixBytes = 12
)

// Ack says when the server answers an event given to [Client.Send].
type Ack uint8

const (
	// AckApplied answers once the event is stored.
	AckApplied Ack = iota
	// AckReceived answers once it is queued. That is faster, but a crash of the server loses its queue.
	AckReceived
)

// Options configure a Client. The zero value is ready to use.
type Options struct {
	// Token is sent in the handshake.
	Token string
	// TokenFunc, if set, replaces Token and is asked for each connection. A server ends a connection whose
	// token is revoked or expires, so with TokenFunc a client lives through a rotation.
	TokenFunc func(context.Context) (string, error)
	// TLS, if set, encrypts the connection. Its RootCAs name a private authority.
	TLS *tls.Config
	// Ack applies to Send. Push always waits until its events are stored.
	Ack Ack
	// GiveUpAfter is how long an event or request is sent again before it fails as CodeUnavailable or
	// CodeBusy. The default is 2 minutes. It must be below 24 hours, the default dedupe window, and
	// should be below any shorter window in the catalog.
	GiveUpAfter time.Duration
	// Timeout is how long connecting may take, and how long the server may stay silent, even to
	// pings, before the client connects anew. The default is 15 seconds.
	Timeout time.Duration
}

// Client is a connection to a questd server that mends itself. It is safe for concurrent use.
type Client struct {
	addr     string
	opts     Options
	idPrefix string
	life     context.Context // ends at Close
	end      context.CancelFunc
	workers  sync.WaitGroup
	wake     chan struct{} // tells the writer that there may be something to send

	callbackMu sync.Mutex // held while Send's callbacks run; never taken under mu

	mu      sync.Mutex
	closed  bool
	link    *link      // nil between connections
	terms   wire.Terms // of the latest connection
	trouble *Error     // the latest reason why something had to wait
	ids     uint64
	changed chan struct{} // closed when events are answered; nil if nobody waits
	asks    list.List     // of *ask, not yet sent
	subs    map[string][]*Subscription
	outbox
}

// Dial connects to the server at addr (host:port). It fails if the first attempt does; a connection
// that breaks later is made again. ctx bounds only the first attempt.
func Dial(ctx context.Context, addr string, opts Options) (*Client, error) {
	opts.GiveUpAfter = cmp.Or(opts.GiveUpAfter, defaultGiveUp)
	opts.Timeout = cmp.Or(opts.Timeout, defaultTimeout)
	switch {
	case opts.GiveUpAfter < 0 || opts.GiveUpAfter >= dedupeWindow:
		return nil, fmt.Errorf("questd: GiveUpAfter is %v; it must be positive and below the dedupe window of %v",
			opts.GiveUpAfter, dedupeWindow)
	case opts.Timeout < 0:
		return nil, fmt.Errorf("questd: Timeout is %v; it must be positive", opts.Timeout)
	case opts.Ack > AckReceived:
		return nil, fmt.Errorf("questd: Ack is %d; it must be AckApplied or AckReceived", opts.Ack)
	}
	c := &Client{
		addr:     addr,
		opts:     opts,
		idPrefix: rand.Text()[:idPrefixBytes],
		wake:     make(chan struct{}, 1),
		subs:     map[string][]*Subscription{},
	}
	first, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.attach(first)
	c.workers.Go(func() { c.run(first) })
	c.workers.Go(c.watch)
	return c, nil
}

// Close ends the connection at once; call Flush first to wait for events. Those still unanswered
// fail with ErrClosed, though the server may have taken them, and Close's error counts them.
func (c *Client) Close() error {
	c.mu.Lock()
	again := c.closed
	c.closed = true
	c.mu.Unlock()
	if again {
		return nil
	}
	c.end()
	c.workers.Wait()

	c.mu.Lock()
	left, count := c.withdraw(func(*batch) bool { return true }), c.unsettled
	c.mu.Unlock()
	c.abandon(left, ErrClosed)
	if count > 0 {
		return fmt.Errorf("%w with %d events unanswered", ErrClosed, count)
	}
	return nil
}

// await releases mu until events are answered or ctx ends.
func (c *Client) await(ctx context.Context) error {
	if c.changed == nil {
		c.changed = make(chan struct{})
	}
	changed := c.changed
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// announce wakes those in await. The caller holds mu.
func (c *Client) announce() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

func (c *Client) wakeWriter() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}
