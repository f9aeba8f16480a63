package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store"
)

const (
	startNote = "published at start"
	demoNote  = "published by the demo"
)

func (c *Config) readCatalog() (err error) {
	if c.Catalog == "" {
		return nil
	}
	if c.CatalogFiles, err = catalog.Read(c.Catalog); err != nil {
		return fmt.Errorf("--catalog: %w", err)
	}
	return nil
}

func (c *Config) loadRegistry(
	ctx context.Context, docs store.Docs, now func() time.Time, log *slog.Logger,
) (*registry.Registry, error) {
	names := slices.Sorted(maps.Keys(c.dataServices()))
	catalogs, err := registry.Open(ctx, registry.Options{Docs: docs, Sources: names, Now: now, Log: log})
	if err != nil {
		return nil, fmt.Errorf("load the stored catalog: %w", err)
	}
	return catalogs, nil
}

// publishCatalog publishes --catalog, if there is one, and returns the digest of its content.
func (c *Config) publishCatalog(
	ctx context.Context, s store.Store, catalogs *registry.Registry, log *slog.Logger,
) (digest string, err error) {
	if len(c.CatalogFiles) == 0 {
		return "", nil
	}
	note := startNote
	if c.Demo {
		note = demoNote
		if err := checkDemoStore(ctx, catalogs); err != nil {
			return "", err
		}
	}
	start, err := c.describeStart(ctx, s)
	if err != nil {
		return "", err
	}
	report, err := catalogs.Publish(ctx, registry.Publish{Files: c.CatalogFiles, Start: start, Note: note})
	if c.Demo && errors.Is(err, registry.ErrWouldUndo) {
		return "", nil // the demo has no file to publish by hand, so its user's edits stay
	}
	if err != nil {
		return "", c.catalogRefusal(err)
	}
	if start.Behind {
		log.Warn("--catalog is from an earlier deploy, so the live catalog stays; questd publish goes back to it")
	}
	if err := c.noteStartFile(s, start); err != nil {
		log.Warn("--data cannot keep which catalog this node started with", "cause", err)
	}
	for _, warning := range report.Warnings {
		log.Warn("catalog", "warning", warning.String())
	}
	for _, conflict := range report.Conflicts {
		log.Warn("--catalog was published in spite of a conflict", "conflict", conflict)
	}
	return start.Digest, nil
}

func checkDemoStore(ctx context.Context, catalogs *registry.Registry) error {
	versions, err := catalogs.Versions(ctx)
	if err != nil {
		return err
	}
	byDemo := func(v registry.VersionInfo) bool { return v.Note == demoNote }
	if len(versions) > 0 && !slices.ContainsFunc(versions, byDemo) {
		return errors.New("this store holds a catalog of its own, which the demo would replace; give it an empty one")
	}
	return nil
}
