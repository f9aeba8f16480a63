// Package upgrade raises a store of an older format to this release's. It rewrites no player: each is
// converted by their next write.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store"
)

// format1Dedupe was the default window of event ids.
const format1Dedupe = 30 * time.Minute

const (
	// patience outlasts the heartbeat of a node that has just been killed.
	patience = fleet.Lapse + time.Second
	tryEvery = 200 * time.Millisecond
)

// Store is what Raise needs of the store.
type Store interface {
	store.Docs
	Info() store.Info
	RaiseFormat(ctx context.Context, former store.FormerDedupe) error
}

// Raise must come before this release's first write to a store. It does nothing to one that has its format.
func Raise(ctx context.Context, s Store, now func() time.Time) error {
	giveUp := time.Now().Add(patience)
	for s.Info().Format < store.Format {
		// Anew for each try, since an old node may publish and take events until it stops.
		former, err := FormerDedupe(ctx, s, now())
		if err == nil {
			err = s.RaiseFormat(ctx, former)
		}
		if errors.Is(err, store.ErrInUse) && time.Now().Before(giveUp) {
			time.Sleep(tryEvery)
		} else if err != nil {
			return fmt.Errorf("raise the store from format %d to %d: %w", s.Info().Format, store.Format, err)
		}
	}
	return nil
}

// FormerDedupe says how long format 1 kept ids, for a store whose live catalog it served until the given time.
func FormerDedupe(ctx context.Context, docs store.Docs, until time.Time) (store.FormerDedupe, error) {
	catalogs, err := registry.Open(ctx, registry.Options{Docs: docs, AnySource: true})
	if err != nil {
		return store.FormerDedupe{}, fmt.Errorf("load the stored catalog: %w", err)
	}
	former := store.FormerDedupe{UntilMs: until.UnixMilli(), WindowMs: format1Dedupe.Milliseconds()}
	for _, attr := range catalogs.Live().Catalog().Attrs {
		if !attr.StatesDedupe {
			former.Attrs = append(former.Attrs, attr.Name)
		}
	}
	return former, nil
}
