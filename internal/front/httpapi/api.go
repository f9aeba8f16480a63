// Package httpapi is the HTTP front end. Each file adds one group of routes, and New lists the groups.
package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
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

// Options are the parts of a node that the routes drive.
type Options struct {
	Service  call.Service
	Streams  call.Streams
	Registry *registry.Registry
	Switches *switches.Board
	Store    store.Store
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
	// closing ends the streams, which a shutdown would otherwise wait for.
	closing context.Context
}

// huma makes its errors through a package variable.
var useProblems = sync.OnceFunc(func() { huma.NewError = validationProblem })

// New returns a server for the caller to Serve and Shutdown.
func New(options Options) *http.Server {
	useProblems()
	closing, closeStreams := context.WithCancel(context.Background())
	a := &api{
		Options: options,
		mux:     http.NewServeMux(),
		rooms:   newRooms(),
		closing: closing,
	}
	a.huma = humago.New(a.mux, a.openAPIConfig())
	alias[uint32, int64](a) // huma would call an id int32, which half of them overflow

	a.accessRoutes()
	a.eventRoutes()
	a.questRoutes()
	a.boxRoutes()
	a.profileRoutes()
	a.grantRoutes()
	a.messageRoutes()
	a.streamRoutes()
	a.catalogRoutes()
	a.listRoutes()
	a.switchRoutes()
	a.playerRoutes()
	a.backfillRoutes()
	a.coldRoutes()
	a.kafkaRoutes()
	a.historyRoutes()
	a.fleetRoutes()
	a.opsRoutes()
	a.observeRoutes()
	a.recorderRoutes()
	a.consoleRoutes()
	a.healthRoutes()
	a.openAPIRoutes()
	a.mux.HandleFunc(anyPath, a.noRoute)

	server := &http.Server{
		Handler:           a.Guard.Front(a, WriteRefusal),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(closeStreams)
	return server
}
