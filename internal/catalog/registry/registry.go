// Package registry keeps every published catalog and the imported lists in the store, and holds the
// live ones in memory. All that is large is written first and never changed; one compare-and-set of a
// small document then makes it live, so a crash or a rival publisher leaves nothing half done.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/store"
)

const (
	pollEvery = 250 * time.Millisecond
	// loadTimeout bounds a read that several callers share, which no one caller's context may cancel.
	loadTimeout = time.Minute
	// maxSwaps bounds the tries of one writer. Each lost try is a rival's success.
	maxSwaps = 32
)

// Options configure a Registry.
type Options struct {
	Docs      store.Docs
	Sources   []string // the data services that an attribute may name
	AnySource bool     // accept any name, for a run with no server config
	Log       *slog.Logger
	Now       func() time.Time // default time.Now
	// CatalogOnly is for a router. It keeps no lists in memory, and Open does not wait for the catalog.
	CatalogOnly bool
}

// Registry is one node's view of the catalogs and lists.
type Registry struct {
	opts  Options
	live  atomic.Pointer[edition]
	lists atomic.Pointer[shelf]
	old   *versionCache

	serving  serving
	standing atomic.Pointer[standing]

	flights singleflight.Group
	reads   atomic.Int64 // counts the reads of the head that have begun

	// These take one caller at a time, to bound the memory that parsing and sorting need.
	publishing, importing, loading turn
}

// edition is a version in the form that runs.
type edition struct {
	head   head
	rev    int64 // of the head document
	index  *index.Index
	source Source
}

// Open reads the live catalog and lists.
func Open(ctx context.Context, opts Options) (*Registry, error) {
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	r := &Registry{opts: opts, old: newVersionCache(cacheBytes)}
	r.publishing, r.importing, r.loading = make(turn, 1), make(turn, 1), make(turn, 1)
	r.live.Store(&edition{index: index.New(emptyCatalog()), source: emptySource()})
	r.lists.Store(&shelf{})
	r.serve()
	if opts.CatalogOnly {
		return r, nil
	}
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

func emptyCatalog() *def.Catalog {
	c := &def.Catalog{}
	c.Link()
	return c
}

// Live is the index of the live catalog: empty, and version 0, before the first publish.
func (r *Registry) Live() *index.Index { return r.serving.index.Load() }

// Now reads the clock that dates publishes.
func (r *Registry) Now() time.Time { return r.opts.Now() }

// Run follows what other nodes publish and import, until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	tick := time.NewTicker(pollEvery)
	defer tick.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		err := r.Refresh(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			r.opts.Log.Warn("cannot follow the catalog and lists; keeping those in memory", "error", err)
		}
		failing = err != nil
	}
}

// Refresh catches up with all that was published or imported before the call.
func (r *Registry) Refresh(ctx context.Context) error {
	// A read that is already under way may have missed it, so such callers share the next one.
	for begun := r.reads.Load(); ; {
		read, err := share(ctx, &r.flights, headDoc, func(ctx context.Context) (int64, error) {
			return r.reads.Add(1), r.follow(ctx)
		})
		if read > begun || ctx.Err() != nil {
			return err
		}
	}
}

func (r *Registry) follow(ctx context.Context) error {
	docs, err := r.opts.Docs.GetDocs(ctx, headDoc, listsDoc, modesDoc)
	if err != nil {
		return fmt.Errorf("read the catalog's head: %w", err)
	}
	if r.opts.CatalogOnly {
		return r.followHead(ctx, docs[0])
	}
	// Modes come first, so that a quest that was shadowed before its publish never runs live here.
	if err := r.followModes(docs[2]); err != nil {
		return err
	}
	// Lists come next, so that a quest does not go live here before the list that was imported for it.
	return errors.Join(r.followLists(ctx, docs[1]), r.followHead(ctx, docs[0]))
}

func (r *Registry) followHead(ctx context.Context, doc store.Doc) error {
	if doc.Rev == r.live.Load().rev {
		return nil
	}
	h, err := decode[head](doc)
	if err != nil {
		return err
	}
	if live := r.live.Load(); h.Version <= live.head.Version {
		r.install(&edition{head: h, rev: doc.Rev, index: live.index, source: live.source}) // the agenda may have changed
		return nil
	}
	c, source, err := r.load(ctx, h.record)
	if err != nil {
		return err
	}
	r.install(&edition{head: h, rev: doc.Rev, index: index.New(c), source: source})
	return nil
}

// install makes next live, unless a newer one got there first.
func (r *Registry) install(next *edition) {
	for {
		live := r.live.Load()
		if live.head.Version == next.head.Version && live.rev < next.rev {
			sameCatalog := &edition{head: next.head, rev: next.rev, index: live.index, source: live.source}
			if !r.live.CompareAndSwap(live, sameCatalog) {
				continue
			}
		}
		if live.head.Version >= next.head.Version {
			r.serve() // whoever installed it may not have got that far
			return
		}
		r.old.add(live.index.Catalog(), live.source)
		if r.live.CompareAndSwap(live, next) {
			r.serve()
			r.opts.Log.Info("catalog is live", "version", next.head.Version, "quests", next.head.Quests)
			return
		}
	}
}

// share runs load once for all who ask under the same key at the same time.
func share[T any](
	ctx context.Context, flights *singleflight.Group, key string, load func(context.Context) (T, error),
) (T, error) {
	done := flights.DoChan(key, func() (any, error) {
		detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
		defer cancel()
		return load(detached)
	})
	select {
	case result := <-done:
		value, _ := result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// turn is a lock whose waiters can give up.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return unavailable(context.Cause(ctx))
	}
}

func (t turn) give() { <-t }
