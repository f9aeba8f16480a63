package client

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/span"
)

const (
	writeBytes      = 256 << 10 // the writer gathers frames up to about this much
	keptBufferBytes = 1 << 20
)

var errBrokenFrame = errors.New("the server sent a broken frame")

// link is one connection of a Client.
type link struct {
	conn    net.Conn
	in      *bufio.Reader
	payload []byte // reused by read
	terms   wire.Terms
	life    context.Context
	cut     context.CancelCauseFunc

	// Client.mu guards the rest.
	flights     map[uint32]flight
	lastID      uint32
	credits     int // left
	byteCredits int
	leaving     bool // the server said to go away
	heardAt     time.Time
	pinged      bool
}

// flight is a frame that awaits its answer: a batch or an ask.
type flight struct {
	batch          *batch
	ask            *ask
	credits, bytes int
}

func (c *Client) connect(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	token := c.opts.Token
	if c.opts.TokenFunc != nil {
		var err error
		if token, err = c.opts.TokenFunc(ctx); err != nil {
			return nil, fmt.Errorf("get a token for questd: %w", err)
		}
	}
	dial := new(net.Dialer).DialContext
	if c.opts.TLS != nil {
		dial = (&tls.Dialer{Config: c.opts.TLS}).DialContext
	}
	conn, err := dial(ctx, "tcp", c.addr)
	if err != nil {
		return nil, fmt.Errorf("connect to questd at %s: %w", c.addr, err)
	}
	l := &link{conn: conn, in: bufio.NewReader(conn), flights: map[uint32]flight{}}
	stop := context.AfterFunc(ctx, l.close)
	err = l.greet(token)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		l.close()
		return nil, fmt.Errorf("handshake with questd at %s: %w", c.addr, err)
	}
	return l, nil
}

func (l *link) greet(token string) error {
	if _, err := l.conn.Write(wire.AppendHello(nil, wire.Greeting{Version: wire.Version, Token: token})); err != nil {
		return err
	}
	header, payload, err := l.read()
	if err != nil {
		return fmt.Errorf("%w (is this the TCP port, and do both sides agree on TLS?)", err)
	}
	if header.Type == wire.Fatal {
		return faultIn(payload)
	}
	terms, ok := wire.ParseWelcome(payload)
	if header.Type != wire.Welcome || !ok || terms.Version != wire.Version {
		return errBrokenFrame
	}
	l.terms, l.credits, l.byteCredits, l.heardAt = terms, terms.Credits, terms.ByteCredits, time.Now()
	return nil
}

// close skips TLS's farewell, which would wait for a server that does not read.
func (l *link) close() {
	conn := l.conn
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}

// read returns the next frame. Its payload is valid until the next call.
func (l *link) read() (wire.Header, []byte, error) {
	if cap(l.payload) > keptBufferBytes {
		l.payload = nil
	}
	head, err := l.in.Peek(wire.HeaderBytes)
	if err != nil {
		return wire.Header{}, nil, err
	}
	header := wire.ParseHeader(head)
	if header.Length > wire.MaxAnswerBytes {
		return header, nil, errBrokenFrame
	}
	size := wire.HeaderBytes + int(header.Length)
	l.payload = slices.Grow(l.payload[:0], size)[:size]
	_, err = io.ReadFull(l.in, l.payload)
	return header, l.payload[wire.HeaderBytes:], err
}

func faultIn(payload []byte) error {
	if cause, ok := wire.ParseFault(payload); ok {
		return errorOf(cause)
	}
	return errBrokenFrame
}

func (c *Client) attach(l *link) {
	l.life, l.cut = context.WithCancelCause(c.life)
	context.AfterFunc(l.life, l.close)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link, c.terms, c.trouble = l, l.terms, nil
	c.rewind()
	c.announce()
}

// run serves one link after another until Close.
func (c *Client) run(l *link) {
	for failures := 0; ; failures++ {
		if l != nil {
			since := time.Now()
			c.serve(l)
			// A server that welcomes and then drops every connection is not dialled in a spin.
			if time.Since(since) > time.Second {
				failures = 0
			}
		}
		if !span.Sleep(c.life, backoff(failures)) {
			return
		}
		var err error
		if l, err = c.connect(c.life); err == nil {
			c.attach(l)
			continue
		}
		c.mu.Lock()
		c.trouble = unavailable(err)
		c.mu.Unlock()
	}
}

// serve uses l until it fails, and then takes back all that it left unanswered.
func (c *Client) serve(l *link) {
	var writer sync.WaitGroup
	writer.Go(func() { l.cut(c.write(l)) })
	l.cut(c.listen(l))
	l.close()
	writer.Wait()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.link, c.flying = nil, 0
	lost := unavailable(context.Cause(l.life))
	c.trouble = lost
	for _, f := range l.flights {
		if f.batch != nil {
			f.batch.taken = false
		} else {
			f.ask.replied <- reply{err: lost}
		}
	}
	clear(l.flights)
}

func (c *Client) write(l *link) error {
	var frames []byte
	for {
		if frames = c.gather(l, frames[:0]); len(frames) > 0 {
			if _, err := l.conn.Write(frames); err != nil {
				return err
			}
			continue
		}
		select {
		case <-c.wake:
		case <-l.life.Done():
			return nil
		}
	}
}

// gather appends the frames that are waiting and that the credits allow. Requests go first.
func (c *Client) gather(l *link, dst []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !l.leaving && len(dst) < writeBytes {
		var f flight
		if first := c.asks.Front(); first != nil {
			a := first.Value.(*ask)
			f = flight{ask: a, credits: 1, bytes: wire.HeaderBytes + len(a.payload)}
		} else if b := c.peek(l.terms.Credits); b != nil {
			f = flight{batch: b, credits: len(b.recipients), bytes: wire.HeaderBytes + wire.CountBytes + len(b.events)}
		} else {
			break
		}
		if f.credits > l.credits || f.bytes > l.byteCredits {
			break
		}
		l.credits -= f.credits
		l.byteCredits -= f.bytes
		l.lastID++
		l.flights[l.lastID] = f
		if f.batch != nil {
			dst = c.launch(dst, f.batch, l.lastID)
		} else {
			c.asks.Remove(f.ask.place)
			dst = wire.AppendFrame(dst, f.ask.kind, l.lastID, f.ask.payload)
		}
	}
	return dst
}

// watch enforces GiveUpAfter on events and Timeout on the server.
func (c *Client) watch() {
	every := max(min(time.Second, c.opts.GiveUpAfter/8, c.opts.Timeout/8), time.Millisecond)
	for span.Sleep(c.life, every) {
		now := time.Now()
		c.mu.Lock()
		if c.link != nil {
			c.check(c.link, now)
		}
		overdue := c.withdraw(func(b *batch) bool { return now.After(b.deadline) })
		trouble := c.trouble
		c.mu.Unlock()
		if len(overdue) > 0 {
			c.abandon(overdue, c.gaveUp(trouble))
		}
	}
}

func (c *Client) check(l *link, now time.Time) {
	switch silence := now.Sub(l.heardAt); {
	case silence > c.opts.Timeout:
		l.cut(fmt.Errorf("the server was silent for %v", c.opts.Timeout))
	case silence > c.opts.Timeout/3 && !l.pinged:
		l.pinged = true
		c.post(wire.Ping, nil)
	}
	// Only the end of the link frees a flying batch. One that was sent just before its deadline gets
	// time for its answer, since cutting the link disturbs all else on it.
	if first := c.batches.Front(); first != nil {
		if b := batchAt(first); b.taken && now.Sub(b.deadline) > min(c.opts.Timeout, c.opts.GiveUpAfter) {
			l.cut(errors.New("the server did not answer"))
		}
	}
}
