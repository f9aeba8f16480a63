// Package httpapi is the HTTP front end. Each file adds one group of routes, and New lists the groups.
package httpapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/clock"
	"github.com/questd/questd/internal/store/switches"
)

const (
	// answerTimeout keeps the promise that a dead store answers within five seconds.
	answerTimeout = 4500 * time.Millisecond
	// jobTimeout is for work that is long even on a sound store: a publish, an import, a backfill.
	jobTimeout = 2 * time.Minute

	headerTimeout  = 10 * time.Second
	readTimeout    = 2 * time.Minute
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Store is what the routes read without the engine.
type Store interface {
	store.Docs
	Info() store.Info
	Ping(ctx context.Context) error
	Load(ctx context.Context, reads []*store.Read)
	Backlog(ctx context.Context, nowMs int64) (store.Backlog, error)
	Pending(ctx context.Context, player string) ([]store.Grant, error)
	ListOwed(ctx context.Context, cursor string, limit int) (owed []store.Owed, next string, err error)
	Sums(ctx context.Context, names []string) ([]int64, error)
	Mail() store.Mail
}

// Options are the parts of a node that the routes drive.
type Options struct {
	Service  call.Service
	Streams  call.Streams
	Registry *registry.Registry
	Clock    *clock.Clock // nil in a router
	Switches *switches.Board
	Store    Store
	// OnRedis says that the store is not the embedded one.
	OnRedis bool
	// Everyone lists the players of every tier.
	Everyone store.Walker
	Auditor  call.Auditor
	Messages Mailroom
	Cold     Cold
	Kafka    Kafka
	History  History
	Profiles Profiles
	Fleet    Fleet
	Ops      Ops
	Observe  Observe
	Recorder Recorder
	Metrics  http.Handler
	// FireTimers settles all who are due, without waiting for their turn.
	FireTimers func(context.Context) error
	// Pages, if set, adds web pages beside the console. They need no token.
	Pages func(*http.ServeMux)
	// Ready says why the node should get no traffic, apart from the state of its store.
	Ready func() error
	// Guard, if set, decides who may call what.
	Guard   *access.Gate
	Version string
	Log     *slog.Logger
}

type api struct {
	Options
	mux   *http.ServeMux
	huma  huma.API
	rooms rooms
	// routing is set in a router, which has only the routes for events and health.
	routing bool
	// closing ends the streams, which a shutdown would otherwise wait for.
	closing context.Context
}

// huma is set up through package variables.
var setUpHuma = sync.OnceFunc(func() {
	huma.NewError = validationProblem
	huma.DefaultArrayNullable = false // a list is empty or absent, but never null
})

func newAPI(options Options) *api {
	setUpHuma()
	a := &api{Options: options, mux: http.NewServeMux(), rooms: newRooms()}
	a.huma = humago.New(a.mux, a.openAPIConfig())
	a.mux.HandleFunc(anyPath, a.noRoute)
	return a
}

// New returns a node's server, for the caller to Serve and Shutdown.
func New(options Options) *http.Server {
	a := newAPI(options)
	closing, closeStreams := context.WithCancel(context.Background())
	a.closing = closing
	alias[client.RawJSON, json.RawMessage](a)
	alias[uint32, int64](a) // huma would call an id int32, which half of them overflow

	a.accessRoutes()
	a.eventRoutes()
	a.lobbyRoutes()
	a.questRoutes()
	a.boxRoutes()
	a.profileRoutes()
	a.grantRoutes()
	a.messageRoutes()
	a.streamRoutes()
	a.catalogRoutes()
	a.listRoutes()
	a.switchRoutes()
	a.clockRoutes()
	a.playerRoutes()
	a.backfillRoutes()
	a.coldRoutes()
	a.kafkaRoutes()
	a.historyRoutes()
	a.warehouseRoutes()
	a.funnelRoutes()
	a.fleetRoutes()
	a.opsRoutes()
	a.observeRoutes()
	a.recorderRoutes()
	a.consoleRoutes()
	a.healthRoutes()
	a.openAPIRoutes()

	server := a.server(compressed(a))
	server.RegisterOnShutdown(closeStreams)
	return server
}

// NewFront returns the server of a router, which has no store. It has the routes for events and
// health, which serve the requests that `here` picks. All others go to forward.
func NewFront(options Options, here func(*http.Request) bool, forward http.Handler) *http.Server {
	a := newAPI(options)
	a.routing = true
	a.eventRoutes()
	a.healthRoutes()
	own := compressed(a) // what is forwarded, its node has compressed
	return a.server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if here(r) {
			own.ServeHTTP(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
}

func (a *api) server(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           a.Guard.Front(handler, WriteRefusal),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
}
