// Package access decides who may call a server, and secures its ports.
//
// A server embeds Flags, calls Open before it binds, and keeps Gate.Run going. Its HTTP port takes
// Gate.Listener and Gate.Front, and its TCP port Gate.TLS and the Gate itself.
package access

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/certs"
	"github.com/questd/questd/internal/model/fault"
)

// reloadEvery is a poll, since a watch on a file misses the links that Kubernetes and certbot swap.
const reloadEvery = time.Second

// Flags say who may call a server.
type Flags struct {
	Tokens      string   `group:"Access" placeholder:"FILE" help:"Admit only the tokens in this file, which is read again each second."`
	TLSCert     string   `group:"Access" name:"tls-cert" placeholder:"FILE" help:"Serve both ports over TLS with this certificate (PEM), which is read again each second."`
	TLSKey      string   `group:"Access" name:"tls-key" placeholder:"FILE" help:"The key of --tls-cert."`
	AllowOpen   bool     `group:"Access" help:"Listen beyond loopback with no tokens: whoever reaches a port can do anything."`
	AllowHost   []string `group:"Access" placeholder:"NAME" help:"With no tokens, answer to these host names as well as localhost and IP addresses."`
	AllowOrigin []string `group:"Access" placeholder:"ORIGIN" help:"With no tokens, let pages from these origins call the players' routes."`
}

// Check refuses flags that do not go together, or that would leave one of these addresses open. It does no I/O.
func (f *Flags) Check(addrs ...string) error {
	if (f.TLSCert == "") != (f.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	if err := f.checkBrowserFlags(); err != nil {
		return err
	}
	if addr, ok := beyondLoopback(addrs); ok && f.Tokens == "" && !f.AllowOpen {
		return fmt.Errorf("%s is not a loopback address, and with no tokens whoever reaches it could do anything: "+
			"give --tokens FILE (`questd token` makes one), or --allow-open", addr)
	}
	return nil
}

// beyondLoopback trusts no name but localhost. An address that cannot be split is left for the bind to refuse.
func beyondLoopback(addrs []string) (string, bool) {
	for _, addr := range addrs {
		host, _, err := net.SplitHostPort(addr)
		if err != nil || strings.EqualFold(host, "localhost") {
			continue
		}
		if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
			return addr, true
		}
	}
	return "", false
}

// Gate holds the live tokens and certificate. A nil Gate admits everyone.
type Gate struct {
	flags    Flags
	log      *slog.Logger
	refusals *prometheus.CounterVec
	tokens   atomic.Pointer[table] // nil where there are none
	pair     *certs.Pair
	failing  atomic.Bool

	// These belong to Open, and then to Run.
	text    []byte // of the tokens file
	trouble string
}

// Open reads the files, for a server that will listen on addrs.
func Open(flags Flags, log *slog.Logger, metrics *capture.Metrics, addrs ...string) (*Gate, error) {
	if err := flags.Check(addrs...); err != nil {
		return nil, err
	}
	g := &Gate{flags: flags, log: log}
	if flags.Tokens != "" {
		g.tokens.Store(new(table))
		if err := g.reloadTokens(); err != nil {
			return nil, err
		}
	}
	if flags.TLSCert != "" {
		var err error
		if g.pair, err = certs.Load(flags.TLSCert, flags.TLSKey); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		metrics.Gauge("tls_certificate_expiry_seconds", "Time left until the ports' certificate expires.", func() float64 {
			return time.Until(g.pair.Expires()).Seconds()
		})
	}
	g.refusals = metrics.Counters("access_refused_total", "Calls refused for their token, role, host or origin.", "code")
	g.refusals.WithLabelValues(string(fault.Unauthorized))
	g.refusals.WithLabelValues(string(fault.Forbidden))
	metrics.Gauge("access_reload_failing",
		"1 while the tokens file or the certificate cannot be read, and the old one is in use.", func() float64 {
			if g.failing.Load() {
				return 1
			}
			return 0
		})
	switch addr, beyond := beyondLoopback(addrs); {
	case beyond && flags.Tokens == "":
		log.Warn("there are no tokens: whoever reaches this address can do anything", "address", addr)
	case beyond && g.pair == nil:
		log.Warn("tokens cross the network in the clear, unless TLS ends in front of this server; see --tls-cert",
			"address", addr)
	}
	return g, nil
}

// Run follows the files until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	ticker := time.NewTicker(reloadEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			g.Reload()
		case <-ctx.Done():
			return
		}
	}
}

// Reload reads the files once, and must not run beside Run. What cannot be read stays as it was.
func (g *Gate) Reload() {
	err := errors.Join(g.reloadTokens(), g.reloadCertificate())
	g.failing.Store(err != nil)
	if err == nil {
		g.trouble = ""
	} else if err.Error() != g.trouble {
		g.trouble = err.Error()
		g.log.Error("a changed file is refused, and the old one stays in use", "error", err)
	}
}

func (g *Gate) reloadTokens() error {
	if g.flags.Tokens == "" {
		return nil
	}
	text, err := readTokens(g.flags.Tokens)
	if err != nil {
		return fmt.Errorf("--tokens: %w", err)
	}
	if g.text != nil && bytes.Equal(text, g.text) {
		return nil
	}
	next, err := parseTokens(text)
	if err != nil {
		return fmt.Errorf("--tokens: %w", err)
	}
	// An editor that saves in place empties the file for a moment.
	if len(next.byHash) == 0 {
		return errors.New("--tokens: the file holds no token; `questd token` makes one")
	}
	next.succeed(g.tokens.Load())
	g.tokens.Store(next)
	g.text = text
	g.log.Info("read the tokens", "count", len(next.byHash))
	return nil
}

func (g *Gate) reloadCertificate() error {
	if g.pair == nil {
		return nil
	}
	changed, err := g.pair.Reload()
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	if changed {
		g.log.Info("renewed the certificate", "expires", g.pair.Expires())
	}
	return nil
}

// Locked reports whether callers need tokens.
func (g *Gate) Locked() bool { return g != nil && g.flags.Tokens != "" }

// Admit finds who holds a token. Where there are no tokens, everyone is an operator.
func (g *Gate) Admit(token string) (*Caller, *fault.Error) {
	if !g.Locked() {
		return anyone, nil
	}
	if token == "" {
		return nil, errMissing
	}
	t := g.tokens.Load()
	if e, ok := t.byHash[sha256.Sum256([]byte(token))]; ok {
		return e.caller, nil
	}
	return t.player(token)
}

// Count notes a refusal in the metrics, and returns it.
func (g *Gate) Count(refusal *fault.Error) *fault.Error {
	if g != nil && refusal != nil {
		g.refusals.WithLabelValues(string(refusal.Code)).Inc()
	}
	return refusal
}

// TLS is the settings of both ports, or nil if they are plain.
func (g *Gate) TLS() *tls.Config {
	if g == nil || g.pair == nil {
		return nil
	}
	return g.pair.Server()
}

// Listener puts TLS, if there is any, on an HTTP port. It offers no HTTP/2, under which a write
// deadline would end a stream that is only quiet.
func (g *Gate) Listener(plain net.Listener) net.Listener {
	if config := g.TLS(); config != nil {
		return tls.NewListener(plain, config)
	}
	return plain
}
