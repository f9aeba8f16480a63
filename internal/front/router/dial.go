package router

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/questd/questd/internal/connect/tcpconn"
)

// dial connects to a node with the router's own token.
func (r *Router) dial(ctx context.Context, n *node) (*tcpconn.Conn, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	opts := tcpconn.Options{Token: token, MaxSilence: maxSilence, BufferBytes: 64 << 10}
	if n.TLS {
		opts.TLS = cmp.Or(r.nodeTLS, new(tls.Config))
	}
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	return tcpconn.Dial(ctx, n.TCP, opts)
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
