// Package node wires the parts of one server together, starts them and stops them in order.
//
// Node.start has the steps of a start, and assemble.go says which part is given what. Most other files hold
// one group of flags, and the function that makes a part from them.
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
	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/front/kafkain"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/netio"
)

// anyLoopbackPort stands in for an empty address, which would otherwise mean every interface.
const anyLoopbackPort = "127.0.0.1:0"

// Node is a running server.
type Node struct {
	host
	config Config
	// catalogFile is the digest of the content of --catalog.
	catalogFile string

	gate     *access.Gate
	store    store.Store
	registry *registry.Registry
	roster   *fleet.Roster
	hub      *notices.Hub
	engine   *engine.Engine
	service  call.Service      // the engine, behind whatever must see its inputs first
	cold     *coldsink.Tier    // nil without --mongo
	consumer *kafkain.Consumer // nil without --kafka-topic
	tcp      *netio.Server
	http     *http.Server
	listener net.Listener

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
	n := &Node{
		host:   host{id: rand.Text()[:12], log: log, metrics: capture.New()},
		config: config,
		failed: make(chan error, 1),
	}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.stop(ctx))
	}
	n.startJobs(ctx)
	log.Info("ready", "http", n.HTTPAddr(), "tcp", n.TCPAddr(), "catalog", n.catalogVersion())
	return n, nil
}

// start publishes the catalog as late as it can, so that a start that fails seldom changes the store.
func (n *Node) start(ctx context.Context) (err error) {
	c := &n.config
	if err := c.readCatalog(); err != nil {
		return err
	}
	if err := n.bindHTTP(ctx); err != nil {
		return err
	}
	n.store, err = c.openStore(ctx, &n.host)
	if err != nil {
		return err
	}
	if err := n.store.Info().CheckClock(c.TestClock); err != nil {
		return err
	}
	if err := c.recognizeStore(ctx, n.store); err != nil {
		return err
	}
	if err := c.raiseFormat(ctx, n.store, n.log); err != nil {
		return err
	}
	routes, err := n.assemble(ctx, true)
	if err != nil {
		return err
	}
	if n.consumer != nil {
		if err := n.consumer.Check(ctx); err != nil {
			return err
		}
	}
	if err := n.guardStore(ctx); err != nil {
		return err
	}
	if n.halted() == nil { // or else the start that follows an operator's accept publishes it
		n.catalogFile, err = c.publishCatalog(ctx, n.store, n.registry, n.log)
		if err != nil {
			return err
		}
	}
	if err := n.serve(routes); err != nil {
		return err
	}
	return joinFleet(ctx, &n.host, n.roster)
}

func (n *Node) catalogVersion() int64 { return n.registry.Live().Catalog().Version }

// Service lets code in the same process send what a front end would, so that a recording sees it.
func (n *Node) Service() call.Service { return n.service }

// HTTPAddr is the bound HTTP address.
func (n *Node) HTTPAddr() string { return n.listener.Addr().String() }

// TCPAddr is the bound address of the TCP protocol.
func (n *Node) TCPAddr() string { return n.tcp.Addr().String() }

// Failed tells of a fault after which the node cannot serve, and should be shut down.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) bindHTTP(ctx context.Context) (err error) {
	c := &n.config
	n.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(c.HTTP, anyLoopbackPort))
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	n.gate, err = access.Open(c.AccessConfig.Flags, n.log, n.metrics, c.HTTP, c.TCP)
	if err != nil {
		return err
	}
	n.listener = n.gate.Listener(n.listener)
	n.background(n.gate.Run)
	return nil
}

func (n *Node) serve(routes httpapi.Options) (err error) {
	c := &n.config
	n.tcp, err = netio.Listen(netio.Options{
		Addr: cmp.Or(c.TCP, anyLoopbackPort), Service: n.service, Streams: n.hub, Guard: n.gate, TLS: n.gate.TLS(),
		Reactors: c.Reactors, MaxConns: c.MaxConns, Credits: c.Credits, Metrics: n.metrics, Log: n.log,
	})
	if err != nil {
		return fmt.Errorf("--tcp: %w", err)
	}
	routes.Service, routes.Pages = n.service, c.Pages
	n.http = httpapi.New(routes)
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
