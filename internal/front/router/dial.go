package router

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/codec/wire"
)

func (r *Router) dial(ctx context.Context, n *node) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if n.TLS {
		return (&tls.Dialer{NetDialer: dialer, Config: r.nodeTLS}).DialContext(ctx, "tcp", n.TCP)
	}
	return dialer.DialContext(ctx, "tcp", n.TCP)
}

// closeNow skips TLS's farewell, which would wait for a node that does not read.
func closeNow(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}

func (r *Router) token() (string, error) {
	if r.config.NodeTokenFile == "" {
		return "", nil
	}
	text, err := os.ReadFile(r.config.NodeTokenFile)
	if err != nil {
		return "", fmt.Errorf("--node-token-file: %w", err)
	}
	words := strings.Fields(strings.TrimPrefix(string(text), "\ufeff"))
	if len(words) != 1 {
		return "", errors.New("--node-token-file must hold one token and nothing else")
	}
	return words[0], nil
}

func (l *link) greet(in *frameReader) error {
	token, err := l.router.token()
	if err != nil {
		return err
	}
	if _, err := in.conn.Write(wire.AppendHello(nil, wire.Greeting{Version: wire.Version, Token: token})); err != nil {
		return err
	}
	header, payload, err := in.next()
	if err != nil {
		return err
	}
	if header.Type == wire.Fatal {
		return faultIn(payload)
	}
	terms, ok := wire.ParseWelcome(payload)
	if header.Type != wire.Welcome || !ok {
		return errBadFrame
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.credits, l.byteCredits = terms.Credits, terms.ByteCredits
	l.maxTurnCount.Store(int64(min(max(terms.Credits-1, 1), maxFrameEvents)))
	return nil
}

func faultIn(payload []byte) error {
	if cause, ok := wire.ParseFault(payload); ok {
		return cause
	}
	return errBadFrame
}

type frameReader struct {
	conn  net.Conn
	in    *bufio.Reader
	frame []byte
}

// Read restarts the clock with each piece, so a long frame is not taken for silence.
func (r *frameReader) Read(p []byte) (int, error) {
	if r.in.Buffered() == 0 {
		_ = r.conn.SetReadDeadline(time.Now().Add(maxSilence))
	}
	return r.in.Read(p)
}

// next returns a payload that is valid until the next call.
func (r *frameReader) next() (wire.Header, []byte, error) {
	if cap(r.frame) > wire.MaxFrameBytes {
		r.frame = nil
	}
	r.frame = slices.Grow(r.frame[:0], wire.HeaderBytes)[:wire.HeaderBytes]
	if _, err := io.ReadFull(r, r.frame); err != nil {
		return wire.Header{}, nil, err
	}
	header := wire.ParseHeader(r.frame)
	if header.Length > wire.MaxAnswerBytes {
		return header, nil, errBadFrame
	}
	r.frame = slices.Grow(r.frame[:0], int(header.Length))[:header.Length]
	_, err := io.ReadFull(r, r.frame)
	return header, r.frame, err
}
