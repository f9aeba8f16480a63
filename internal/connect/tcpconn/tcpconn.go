// Package tcpconn is the calling end of questd's TCP protocol: it connects, shakes hands and reads frames.
// What to send, and whether to send it again, is up to its users: the Go client, the router and the benchmark.
package tcpconn

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/wire"
)

// ErrBrokenFrame means that the server does not keep to the protocol. The connection is of no more use.
var ErrBrokenFrame = errors.New("the server sent a broken frame")

// Options say how to connect.
type Options struct {
	Token string
	TLS   *tls.Config // nil for plain TCP
	// MaxSilence, if set, fails a read with os.ErrDeadlineExceeded once no byte has come for that long.
	MaxSilence time.Duration
	// BufferBytes is the size of the read buffer.
	BufferBytes int
}

// Conn is a connection that the server has welcomed. One goroutine may read while another writes.
type Conn struct {
	Terms wire.Terms

	socket net.Conn
	in     *bufio.Reader
	frame  []byte
}

// Dial connects and shakes hands; ctx bounds only that. A server's refusal is a wrapped *fault.Error.
func Dial(ctx context.Context, addr string, opts Options) (*Conn, error) {
	dial := new(net.Dialer).DialContext
	if opts.TLS != nil {
		dial = (&tls.Dialer{Config: opts.TLS}).DialContext
	}
	socket, err := dial(ctx, "tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("connect to questd at %s: %w", addr, err)
	}
	c := &Conn{socket: socket, in: bufio.NewReaderSize(timedReader{socket, opts.MaxSilence}, opts.BufferBytes)}
	stop := context.AfterFunc(ctx, c.Close)
	err = c.greet(opts.Token)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.Close()
		return nil, &HandshakeError{Addr: addr, Cause: err}
	}
	return c, nil
}

// HandshakeError means that something listens at the address, but did not welcome the caller.
type HandshakeError struct {
	Addr  string
	Cause error
}

func (e *HandshakeError) Error() string {
	return fmt.Sprintf("handshake with questd at %s: %v", e.Addr, e.Cause)
}

func (e *HandshakeError) Unwrap() error { return e.Cause }

func (c *Conn) greet(token string) error {
	if err := c.Send(wire.AppendHello(nil, wire.Greeting{Version: wire.Version, Token: token})); err != nil {
		return err
	}
	header, payload, err := c.Next()
	if err != nil {
		return fmt.Errorf("%w (is this the TCP port, and do both sides agree on TLS?)", err)
	}
	if header.Type == wire.Fatal {
		return FaultIn(payload)
	}
	terms, ok := wire.ParseWelcome(payload)
	if header.Type != wire.Welcome || !ok || terms.Version != wire.Version {
		return ErrBrokenFrame
	}
	c.Terms = terms
	return nil
}

// Send writes whole frames.
func (c *Conn) Send(frames []byte) error {
	_, err := c.socket.Write(frames)
	return err
}

// Next reads a frame. Its payload is valid until the next call.
func (c *Conn) Next() (wire.Header, []byte, error) {
	if cap(c.frame) > wire.MaxFrameBytes { // one large answer must not pin its memory
		c.frame = nil
	}
	head, err := c.in.Peek(wire.HeaderBytes)
	if err != nil {
		return wire.Header{}, nil, err
	}
	header := wire.ParseHeader(head)
	if header.Length > wire.MaxAnswerBytes {
		return header, nil, ErrBrokenFrame
	}
	size := wire.HeaderBytes + int(header.Length)
	c.frame = slices.Grow(c.frame[:0], size)[:size]
	_, err = io.ReadFull(c.in, c.frame)
	return header, c.frame[wire.HeaderBytes:], err
}

// Close skips TLS's closing message, which would wait for a server that does not read.
func (c *Conn) Close() {
	socket := c.socket
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	_ = socket.Close()
}

// FaultIn returns the *fault.Error in the payload of a Fatal or Error frame, or else ErrBrokenFrame.
func FaultIn(payload []byte) error {
	if cause, ok := wire.ParseFault(payload); ok {
		return cause
	}
	return ErrBrokenFrame
}

// timedReader restarts the clock with each piece that comes, so that a long frame is not taken for silence.
type timedReader struct {
	socket     net.Conn
	maxSilence time.Duration
}

func (r timedReader) Read(p []byte) (int, error) {
	if r.maxSilence > 0 {
		_ = r.socket.SetReadDeadline(time.Now().Add(r.maxSilence))
	}
	return r.socket.Read(p)
}
