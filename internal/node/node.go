// Package node wires the parts of one server together, starts them and stops them in order.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/fault"
	"github.com/questd/questd/internal/filestore"
	"github.com/questd/questd/internal/httpapi"
	"github.com/questd/questd/internal/notices"
	"github.com/questd/questd/internal/redisstore"
	"github.com/questd/questd/internal/registry"
	"github.com/questd/questd/internal/sources"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/switches"
	"github.com/questd/questd/netio"
)

// anyLoopbackPort stands in for an empty address, which would otherwise mean every interface.
const anyLoopbackPort = "127.0.0.1:0"

// Node is a running server.
type Node struct {
	config  Config
	log     *slog.Logger
	metrics *capture.Metrics

	store    store.Store
	registry *registry.Registry
	switches *switches.Board
	sources  *sources.Router
	hub      *notices.Hub
	engine   *engine.Engine
	tcp      *netio.Server
	http     *http.Server
	listener net.Listener

	// jobs run in the background from the end of Start until the engine has closed.
	jobs     []func(context.Context)
	stopJobs context.CancelFunc
	running  sync.WaitGroup

	draining atomic.Bool
	failed   chan error
	stopOnce sync.Once
	stopErr  error
}

// Start returns a node that is ready. ctx bounds only the start; Shutdown stops the node.
func Start(ctx context.Context, config Config, log *slog.Logger) (*Node, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	n := &Node{config: config, log: log, metrics: capture.New(), failed: make(chan error, 1)}
	// The catalog is published last but for the TCP port, so that a start that fails seldom changes the store.
	for _, step := range []func(context.Context) error{
		n.readCatalog, n.bindHTTP, n.openStore, n.openRegistry, n.openSwitches, n.wireEngine, n.publishCatalog, n.serve,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.stop(ctx))
		}
	}
	jobs, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	n.stopJobs = stopJobs
	for _, job := range n.jobs {
		n.running.Go(func() { job(jobs) })
	}
	log.Info("ready", "http", n.HTTPAddr(), "tcp", n.TCPAddr(), "catalog", n.registry.Live().Catalog().Version)
	return n, nil
}

// HTTPAddr is the bound HTTP address.
func (n *Node) HTTPAddr() string { return n.listener.Addr().String() }

// TCPAddr is the bound address of the TCP protocol.
func (n *Node) TCPAddr() string { return n.tcp.Addr().String() }

// Engine lets code in the same process drive the node.
func (n *Node) Engine() *engine.Engine { return n.engine }

// Failed tells of a fault after which the node cannot serve, and should be shut down.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) bindHTTP(ctx context.Context) (err error) {
	n.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(n.config.HTTP, anyLoopbackPort))
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	return nil
}

func (n *Node) openStore(ctx context.Context) error {
	c := &n.config
	if c.Redis != "" {
		opened, err := redisstore.Open(ctx, redisstore.Options{URL: c.Redis, Prefix: c.RedisPrefix, Partitions: c.Partitions, Log: n.log})
		if err != nil {
			return fmt.Errorf("--redis: %w", err)
		}
		n.store = opened
		return nil
	}
	opened, err := filestore.Open(ctx, filestore.Options{Dir: cmp.Or(c.Data, DefaultData), Partitions: c.Partitions})
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	n.store = opened
	return nil
}

func (n *Node) openSwitches(ctx context.Context) error {
	n.switches = switches.New(n.store, n.metrics)
	n.jobs = append(n.jobs, func(ctx context.Context) { n.switches.Run(ctx, n.log) })
	return n.switches.Refresh(ctx)
}

func (n *Node) serve(context.Context) error {
	c := &n.config
	tcp, err := netio.Listen(netio.Options{
		Addr: cmp.Or(c.TCP, anyLoopbackPort), Service: n.engine, Streams: n.hub,
		Reactors: c.Reactors, MaxConns: c.MaxConns, Credits: c.Credits, Metrics: n.metrics, Log: n.log,
	})
	if err != nil {
		return fmt.Errorf("--tcp: %w", err)
	}
	n.tcp = tcp
	n.http = httpapi.New(httpapi.Options{
		Service: n.engine, Streams: n.hub, Registry: n.registry, Switches: n.switches, Store: n.store,
		Metrics: n.metrics.Handler(), Ready: n.ready, Version: cmp.Or(c.Version, "dev"), Log: n.log,
	})
	go func() {
		if err := n.http.Serve(n.listener); !errors.Is(err, http.ErrServerClosed) && !n.draining.Load() {
			n.failed <- fmt.Errorf("serve HTTP: %w", err)
		}
	}()
	return nil
}

func (n *Node) ready() error {
	if n.draining.Load() {
		return fault.New(fault.Unavailable, "this node is shutting down")
	}
	return n.engine.Healthy()
}
