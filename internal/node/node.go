// Package node wires the parts of one server together, starts them and stops them in order.
package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/front/kafkain"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/netio"
)

// anyLoopbackPort stands in for an empty address, which would otherwise mean every interface.
const anyLoopbackPort = "127.0.0.1:0"

// Node is a running server.
type Node struct {
	name    string // unique among all nodes, ever
	config  Config
	log     *slog.Logger
	metrics *capture.Metrics
	// catalogFile is the digest of the content of --catalog.
	catalogFile string

	store    store.Store
	registry *registry.Registry
	switches *switches.Board
	sources  *sources.Router
	hub      *notices.Hub
	engine   *engine.Engine
	cold     *coldsink.Tier    // nil without --mongo
	consumer *kafkain.Consumer // nil without --kafka-topic
	tcp      *netio.Server
	http     *http.Server
	listener net.Listener

	// Each step of the start adds to the options of the parts that are built after it.
	engineOptions engine.Options
	hubOptions    notices.Options
	httpOptions   httpapi.Options
	tcpOptions    netio.Options
	// service is the engine, behind whatever must see its inputs first.
	service call.Service
	// everyone lists the players of every tier.
	everyone store.Walker
	// online says which of these players have a stream or a subscription open, on any node.
	online func(ctx context.Context, players []string) ([]bool, error)

	// leaving run as a shutdown begins, and closers, last first, just before the store closes.
	leaving []func(context.Context)
	closers []func() error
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
	if err := config.checkSigned(); err != nil {
		return nil, err
	}
	n := &Node{name: rand.Text()[:12], config: config, log: log, metrics: capture.New(), failed: make(chan error, 1)}
	// The catalog is published last but for the TCP port, so that a start that fails seldom changes the store.
	for _, step := range []func(context.Context) error{
		n.readCatalog, n.bindHTTP, n.wireAccess, n.openStore, n.recognizeStore, n.raiseFormat,
		n.openRegistry, n.openSwitches,
		n.wireFleet, n.wireCold, n.wireHistory, n.wireProfiles, n.wireEngine,
		n.wireRecorder, n.wireOps, n.wireObserve, n.wireKafka, n.checkKafka,
		n.guardStore, n.publishCatalog, n.serve, n.joinFleet,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.stop(ctx))
		}
	}
	jobs, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	n.stopJobs = stopJobs
	for _, job := range n.jobs {
		n.running.Go(func() { rescue.Keep(jobs, "a background job", job) })
	}
	log.Info("ready", "http", n.HTTPAddr(), "tcp", n.TCPAddr(), "catalog", n.registry.Live().Catalog().Version)
	return n, nil
}

// HTTPAddr is the bound HTTP address.
func (n *Node) HTTPAddr() string { return n.listener.Addr().String() }

// TCPAddr is the bound address of the TCP protocol.
func (n *Node) TCPAddr() string { return n.tcp.Addr().String() }

// Failed tells of a fault after which the node cannot serve, and should be shut down.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) bindHTTP(ctx context.Context) (err error) {
	n.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(n.config.HTTP, anyLoopbackPort))
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	return nil
}

func (n *Node) openSwitches(ctx context.Context) error {
	n.switches = switches.New(n.store, n.metrics)
	n.jobs = append(n.jobs, func(ctx context.Context) { n.switches.Run(ctx, n.log) })
	return n.switches.Refresh(ctx)
}

func (n *Node) serve(context.Context) error {
	c := &n.config
	t := n.tcpOptions
	t.Addr, t.Service, t.Streams = cmp.Or(c.TCP, anyLoopbackPort), n.service, n.hub
	t.Reactors, t.MaxConns, t.Credits, t.Metrics, t.Log = c.Reactors, c.MaxConns, c.Credits, n.metrics, n.log
	tcp, err := netio.Listen(t)
	if err != nil {
		return fmt.Errorf("--tcp: %w", err)
	}
	n.tcp = tcp
	h := n.httpOptions
	h.Service, h.Streams, h.Registry, h.Switches = n.service, n.hub, n.registry, n.switches
	h.Store, h.Everyone, h.Ready = n.store, n.everyone, n.ready
	h.Metrics, h.Version, h.Log = n.metrics.Handler(), cmp.Or(c.Version, "dev"), n.log
	n.http = httpapi.New(h)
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
	if embedded, ok := n.store.(*filestore.Store); ok && embedded.Writable() != nil {
		return fault.From(embedded.Writable())
	}
	if n.cold != nil && n.halted() == nil {
		if err := n.cold.Refusal(); err != nil {
			return fault.New(fault.Unavailable, "%v", err)
		}
	}
	return cmp.Or(n.halted(), n.engine.Healthy())
}
