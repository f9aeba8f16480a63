// Package sources reads attribute values from remote data services.
package sources

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/rescue"
)

// Defaults of a Config.
const (
	DefaultTimeout = 500 * time.Millisecond
	DefaultPool    = 16
	maxPool        = 1024
)

// Config describes one data service.
type Config struct {
	URL     string
	Token   string        // sent as a bearer token
	Timeout time.Duration // of a read, with its time in the queue
	Pool    int           // requests at once
}

// Router is an engine.Sources.
type Router struct {
	services map[string]*service
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// New starts a pool for each service, by the name that attributes give as their source.
func New(configs map[string]Config, metrics *capture.Metrics, log *slog.Logger) (*Router, error) {
	ctx, stop := context.WithCancel(context.Background())
	r := &Router{services: map[string]*service{}, stop: stop}
	for name, config := range configs {
		config.Timeout, config.Pool = cmp.Or(config.Timeout, DefaultTimeout), cmp.Or(config.Pool, DefaultPool)
		s, err := newService(name, config, ctx.Done(), metrics, cmp.Or(log, slog.Default()))
		if err != nil {
			r.Close()
			return nil, fmt.Errorf("data service %q: %w", name, err)
		}
		r.services[name] = s
		for range config.Pool {
			r.running.Go(func() { rescue.Keep(ctx, "a data service", s.work) })
		}
	}
	return r, nil
}

// Close ends the reads under way, and makes later ones come back empty.
func (r *Router) Close() {
	r.stop()
	r.running.Wait()
	for _, s := range r.services {
		s.client.Close()
	}
}

// Values asks each service once, all at the same time. A value that could not be read is absent.
func (r *Router) Values(ctx context.Context, player string, attrs []*def.Attr) map[string]int64 {
	reads := map[*service]*read{}
	for _, attr := range attrs {
		s := r.services[attr.Source]
		if s == nil {
			continue
		}
		if reads[s] == nil {
			reads[s] = &read{player: player, deadline: time.Now().Add(s.timeout), answer: make(chan map[string]int64, 1)}
		}
		reads[s].attrs = append(reads[s].attrs, attr)
	}
	for s, read := range reads {
		s.submit(read)
	}
	values := make(map[string]int64, len(attrs))
	for s, read := range reads {
		maps.Copy(values, s.await(ctx, read))
	}
	return values
}
