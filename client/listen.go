package client

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/connect/tcpconn"
)

var errSentAway = errors.New("the server is shutting down")

// listen handles the server's frames until the link is of no more use, and returns why.
func (c *Client) listen(l *link) error {
	var results wire.Results
	for {
		header, payload, err := l.conn.Next()
		if err != nil {
			return fmt.Errorf("the connection broke: %w", err)
		}
		switch header.Type {
		case wire.Outcomes, wire.Answer, wire.Error:
			err = c.answered(l, header, payload, &results)
		case wire.Notice:
			err = c.notified(payload)
		case wire.Fatal:
			err = exported(tcpconn.FaultIn(payload))
		default: // GoAway is handled below; other types belong to later versions
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		l.heardAt, l.pinged = time.Now(), false
		l.leaving = l.leaving || header.Type == wire.GoAway
		finished := l.leaving && len(l.flights) == 0
		waiting := c.paused || c.next != nil || c.asks.Len() > 0
		c.mu.Unlock()
		if finished {
			return errSentAway
		}
		if waiting {
			c.wakeWriter()
		}
	}
}

// answered ends the flight that a frame answers. After an error the flight is still the link's.
func (c *Client) answered(l *link, header wire.Header, payload []byte, results *wire.Results) error {
	c.mu.Lock()
	f, ok := l.flights[header.ID]
	c.mu.Unlock()
	if !ok {
		return tcpconn.ErrBrokenFrame
	}
	var r reply
	switch {
	case header.Type == wire.Error:
		cause, ok := wire.ParseFault(payload)
		if !ok {
			return tcpconn.ErrBrokenFrame
		}
		r.err = errorOf(cause)
		results.Reset(f.credits)
		for i := range results.Causes {
			results.Causes[i] = cause
		}
	case header.Type == wire.Answer && f.ask != nil:
		r = reply{body: bytes.Clone(payload), link: l}
	case header.Type == wire.Outcomes && f.batch != nil:
		if !wire.ParseOutcomes(payload, f.batch.flags, results) || len(results.Outcomes) != f.credits {
			return tcpconn.ErrBrokenFrame
		}
	default:
		return tcpconn.ErrBrokenFrame
	}

	c.mu.Lock()
	delete(l.flights, header.ID)
	l.credits += f.credits
	l.byteCredits += f.bytes
	c.mu.Unlock()
	if f.batch != nil {
		c.land(f.batch, results)
	} else {
		f.ask.replied <- r
	}
	return nil
}
