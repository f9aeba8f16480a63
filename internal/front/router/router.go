// Package router is `questd route`: one address in front of a fleet. It sends each player to one
// node, so that locks stay uncontended, and keeps nothing but what is on its way.
//
// Follow an event from line.go through table.go to link.go.
package router

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/connect/certs"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/netio"
)

const (
	anyLoopbackPort     = "127.0.0.1:0"
	defaultDrainTimeout = 30 * time.Second
)

// Config makes the flags of `questd route`, but for those that find the store.
type Config struct {
	HTTP string `name:"http" placeholder:"ADDR" default:"127.0.0.1:7480" help:"HTTP address (default ${default}); port 0 picks a free one."`
	TCP  string `name:"tcp" placeholder:"ADDR" default:"127.0.0.1:7481" help:"Address of the TCP protocol (default ${default})."`

	KeyTag        string `group:"Nodes" placeholder:"TAG" help:"Route an event that has this tag, such as team, by its value and not by the player."`
	NodeTokenFile string `group:"Nodes" placeholder:"FILE" help:"The router's own token, with the roles ingest and display; read for each connection to a node."`
	NodeCA        string `group:"Nodes" name:"node-ca" placeholder:"FILE" help:"Reach nodes only over TLS, and trust these authorities (PEM)."`

	access.Flags

	MaxConns     int           `group:"Tuning" placeholder:"N" help:"TCP connections that may be open at once."`
	DrainDelay   time.Duration `group:"Tuning" placeholder:"SPAN" help:"On SIGTERM, go on serving this long while not ready, for a load balancer to notice."`
	DrainTimeout time.Duration `group:"Tuning" placeholder:"SPAN" default:"30s" help:"On SIGTERM, the time allowed to finish queued work (default ${default})."`

	Version string `kong:"-"`
	// Docs, if set, holds the catalog, by which an answer names the attributes that are not declared.
	Docs store.Docs `kong:"-"`
}

// Validate refuses what no router could run with. kong calls it, and so does Start.
func (c *Config) Validate() error {
	switch {
	case c.MaxConns < 0 || c.DrainDelay < 0 || c.DrainTimeout < 0:
		return errors.New("--max-conns, --drain-delay and --drain-timeout cannot be negative")
	case c.NodeTokenFile != "" && c.Tokens == "":
		return errors.New("--node-token-file needs --tokens, or the router would lend its token to every caller")
	case c.NodeTokenFile == "" && c.Tokens != "":
		return errors.New("--tokens needs --node-token-file: the router shows the nodes a token of its own")
	}
	return nil
}

// Router is a running router. It is a call.Service and a call.Streams.
type Router struct {
	config   Config
	register fleet.Register
	log      *slog.Logger
	nodeTLS  *tls.Config
	born     time.Time

	table   atomic.Pointer[table]
	shards  [shardCount]shard
	streams streams
	// queued counts what the lines hold, and queuedBytes their events' size.
	queued, queuedBytes atomic.Int64
	idPrefix            string
	ids                 atomic.Uint64

	forwarded, resent, dropped prometheus.Counter
	probe                      *capture.Downstream
	warnings                   rate.Sometimes

	tcp      *netio.Server
	http     *http.Server
	listener net.Listener
	life     context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
	draining atomic.Bool
	failed   chan error
}

// Start returns a router that listens. It is ready once it has reached a node.
func Start(ctx context.Context, config Config, register fleet.Register, log *slog.Logger) (*Router, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config.HTTP, config.TCP = cmp.Or(config.HTTP, anyLoopbackPort), cmp.Or(config.TCP, anyLoopbackPort)
	r := &Router{
		config: config, register: register, log: log, born: time.Now(), idPrefix: rand.Text()[:12],
		warnings: rate.Sometimes{Interval: 10 * time.Second}, failed: make(chan error, 1),
	}
	r.streams = streams{router: r, watches: map[string][]*watch{}, carried: map[*link]map[string]*watch{}}
	r.table.Store(&table{})
	r.life, r.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := r.start(ctx); err != nil {
		r.end()
		r.running.Wait()
		return nil, err
	}
	log.Info("ready", "http", r.HTTPAddr(), "tcp", r.TCPAddr(), "nodes", len(r.table.Load().nodes))
	return r, nil
}

func (r *Router) start(ctx context.Context) error {
	c, metrics := &r.config, r.measure()
	gate, err := access.Open(c.Flags, r.log, metrics, c.HTTP, c.TCP)
	if err != nil {
		return err
	}
	if r.nodeTLS, err = certs.Trust(c.NodeCA); err != nil {
		return fmt.Errorf("--node-ca: %w", err)
	}
	if _, err := r.token(); err != nil {
		return err
	}
	if err := r.refresh(ctx); err != nil {
		return err
	}
	r.awaitFirstDials()
	var catalogs *registry.Registry
	if c.Docs != nil {
		catalogs, err = registry.Open(ctx, registry.Options{Docs: c.Docs, AnySource: true, CatalogOnly: true, Log: r.log})
		if err != nil {
			return err
		}
		r.running.Go(func() { catalogs.Run(r.life) })
	}
	plain, err := new(net.ListenConfig).Listen(ctx, "tcp", c.HTTP)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	r.tcp, err = netio.Listen(netio.Options{
		Addr: c.TCP, Service: r, Streams: &r.streams, Guard: gate, TLS: gate.TLS(),
		MaxConns: c.MaxConns, Metrics: metrics, Log: r.log,
	})
	if err != nil {
		return errors.Join(fmt.Errorf("--tcp: %w", err), plain.Close())
	}
	forward := r.newProxy(gate)
	r.listener = gate.Listener(plain)
	r.http = httpapi.NewFront(httpapi.Options{
		Service: r, Registry: catalogs, Guard: gate, Ready: r.ready,
		Metrics: metrics.Handler(), Version: cmp.Or(c.Version, "dev"), Log: r.log,
	}, servedHere, forward)
	r.http.RegisterOnShutdown(forward.endStreams)
	go func() {
		if err := r.http.Serve(r.listener); !errors.Is(err, http.ErrServerClosed) {
			r.failed <- fmt.Errorf("serve HTTP: %w", err)
		}
	}()
	r.running.Go(func() { gate.Run(r.life) })
	r.running.Go(r.follow)
	return nil
}

func (r *Router) measure() *capture.Metrics {
	m := capture.New()
	r.probe = m.Downstream("roster")
	r.forwarded = m.Counter("router_events_total", "Events that the router took.")
	r.resent = m.Counter("router_resent_total", "Events that a node did not take or answer, and that were sent again.")
	r.dropped = m.Counter("router_dropped_total", "Events that were answered as received, and then refused or given up.")
	m.Gauge("router_queued", "Events and requests that wait for a node or its answer.", func() float64 {
		return float64(r.queued.Load())
	})
	m.Gauge("router_nodes", "Nodes that are ready and connected.", func() float64 {
		return float64(r.table.Load().usable())
	})
	return m
}

// HTTPAddr is the bound HTTP address.
func (r *Router) HTTPAddr() string { return r.listener.Addr().String() }

// TCPAddr is the bound address of the TCP protocol.
func (r *Router) TCPAddr() string { return r.tcp.Addr().String() }

// Failed tells of a fault after which the router should be shut down.
func (r *Router) Failed() <-chan error { return r.failed }

func (r *Router) ready() error {
	if r.draining.Load() {
		return fault.New(fault.Unavailable, "this router is shutting down")
	}
	if t := r.table.Load(); t.usable() == 0 {
		return t.whyNoNode()
	}
	return nil
}

func (r *Router) warnSeldom(what string, args ...any) {
	if r.life.Err() == nil {
		r.warnings.Do(func() { r.log.Warn(what, args...) })
	}
}

// Shutdown turns unready, stops taking input and hands over what it holds. An error means that events may be lost.
func (r *Router) Shutdown(ctx context.Context) error {
	r.draining.Store(true)
	r.log.Info("draining")
	span.Sleep(ctx, r.config.DrainDelay)
	timeout := cmp.Or(r.config.DrainTimeout, defaultDrainTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// A slow caller gets only half of the time: the rest is for the events that were promised a place.
	intake, cancelIntake := context.WithTimeout(ctx, timeout/2)
	defer cancelIntake()
	var ports sync.WaitGroup
	ports.Go(func() {
		if err := r.tcp.Shutdown(intake); err != nil {
			r.log.Warn("TCP connections were cut off", "error", err)
		}
	})
	if err := r.http.Shutdown(intake); err != nil {
		r.log.Warn("HTTP requests were cut off", "error", errors.Join(err, r.http.Close()))
	}
	ports.Wait()
	for r.queued.Load() > 0 && ctx.Err() == nil {
		span.Sleep(ctx, 10*time.Millisecond)
	}
	left := r.queued.Load()
	r.end()
	r.running.Wait()
	if left > 0 {
		return fmt.Errorf("no node took the last %d inputs within --drain-timeout", left)
	}
	r.log.Info("stopped")
	return nil
}
