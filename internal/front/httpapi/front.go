package httpapi

import (
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// NewFront returns the server of a router, which has no store. It has the routes for events and
// health, which serve the requests that `here` picks. All others go to forward.
func NewFront(options Options, here func(*http.Request) bool, forward http.Handler) *http.Server {
	useProblems()
	a := &api{Options: options, mux: http.NewServeMux(), rooms: newRooms()}
	a.huma = humago.New(a.mux, a.openAPIConfig())
	a.eventRoutes()
	a.healthRoutes()
	a.mux.HandleFunc(anyPath, a.noRoute)
	return &http.Server{
		Handler: a.Guard.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if here(r) {
				a.ServeHTTP(w, r)
			} else {
				forward.ServeHTTP(w, r)
			}
		}), WriteRefusal),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
}
