package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/connect/tcpconn"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

const (
	writeBytes = 256 << 10 // the writer gathers frames up to about this much
	readBytes  = 4 << 10
)

// link is one connection of a Client.
type link struct {
	conn *tcpconn.Conn
	life context.Context
	cut  context.CancelCauseFunc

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
	conn, err := tcpconn.Dial(ctx, c.addr, tcpconn.Options{Token: token, TLS: c.opts.TLS, BufferBytes: readBytes})
	if failed, ok := errors.AsType[*tcpconn.HandshakeError](err); ok {
		failed.Cause = exported(failed.Cause)
	}
	if err != nil {
		return nil, err
	}
	return &link{
		conn: conn, flights: map[uint32]flight{}, heardAt: time.Now(),
		credits: conn.Terms.Credits, byteCredits: conn.Terms.ByteCredits,
	}, nil
}

// exported turns a server's refusal into this package's Error, and leaves other errors as they are.
func exported(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return errorOf(refusal)
	}
	return err
}

func (c *Client) attach(l *link) {
	l.life, l.cut = context.WithCancelCause(c.life)
	context.AfterFunc(l.life, l.conn.Close)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link, c.terms, c.trouble = l, l.conn.Terms, nil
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
	l.conn.Close()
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
		frames = c.gather(l, frames[:0])
		if len(frames) > 0 {
			if err := l.conn.Send(frames); err != nil {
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
		} else if b := c.peek(l.conn.Terms.Credits); b != nil {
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
