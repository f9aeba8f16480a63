package client

import (
	"container/list"
	"context"
	"fmt"
	"time"

	"github.com/questd/questd/internal/codec/wire"
)

// ask is a frame other than a Push.
type ask struct {
	place   *list.Element
	kind    wire.Type
	payload []byte
	replied chan reply // has room for the one reply, so nobody need wait for it
}

type reply struct {
	body []byte
	link *link // on which the body came
	err  *Error
}

// post queues a frame for the writer. The caller holds mu.
func (c *Client) post(kind wire.Type, payload []byte) *ask {
	a := &ask{kind: kind, payload: payload, replied: make(chan reply, 1)}
	a.place = c.asks.PushBack(a)
	c.wakeWriter()
	return a
}

// exchange sends a frame until it has an answer that another try would not change.
func (c *Client) exchange(ctx context.Context, kind wire.Type, payload []byte) (reply, error) {
	if len(payload) > wire.MaxFrameBytes {
		return reply{}, &Error{
			Code:   CodeLimitExceeded,
			Detail: fmt.Sprintf("the request has %d bytes; the limit is %d", len(payload), wire.MaxFrameBytes),
		}
	}
	giveUp := time.NewTimer(c.opts.GiveUpAfter)
	defer giveUp.Stop()
	var (
		current *ask
		last    *Error
		replied <-chan reply     // set while an attempt is out
		retry   <-chan time.Time // set between attempts
	)
	defer func() {
		if replied != nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.asks.Remove(current.place) // does nothing if it has been sent
			c.wakeWriter()
		}
	}()
	for failures := 0; ; {
		if retry == nil {
			var err error
			if current, err = c.postUnlessDone(ctx, kind, payload); err != nil {
				return reply{}, err
			}
			replied = current.replied
		}
		select {
		case r := <-replied:
			replied = nil
			if r.err == nil {
				return r, nil
			}
			if !r.err.passing() {
				return reply{}, r.err
			}
			last, retry = r.err, time.After(backoff(failures))
			failures++
		case <-retry:
			retry = nil
		case <-giveUp.C:
			c.mu.Lock()
			if c.link == nil {
				last = c.trouble
			}
			c.mu.Unlock()
			return reply{}, c.gaveUp(last)
		case <-ctx.Done():
			return reply{}, ctx.Err()
		case <-c.life.Done():
			return reply{}, ErrClosed
		}
	}
}

// postUnlessDone checks ctx under mu, so that a Subscribe cannot follow the Unsubscribe that ended it.
func (c *Client) postUnlessDone(ctx context.Context, kind wire.Type, payload []byte) (*ask, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.post(kind, payload), nil
}
