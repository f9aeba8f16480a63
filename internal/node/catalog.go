package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
)

const (
	startNote = "published at start"
	demoNote  = "published by the demo"
)

func (n *Node) readCatalog(context.Context) (err error) {
	if n.config.Catalog == "" {
		return nil
	}
	if n.config.CatalogFiles, err = catalog.Read(n.config.Catalog); err != nil {
		return fmt.Errorf("--catalog: %w", err)
	}
	return nil
}

func (n *Node) loadRegistry(ctx context.Context, log *slog.Logger) (*registry.Registry, error) {
	names := slices.Sorted(maps.Keys(n.config.dataServices()))
	catalogs, err := registry.Open(ctx, registry.Options{Docs: n.store, Sources: names, Log: log})
	if err != nil {
		return nil, fmt.Errorf("load the stored catalog: %w", err)
	}
	return catalogs, nil
}

func (n *Node) openRegistry(ctx context.Context) (err error) {
	if n.registry, err = n.loadRegistry(ctx, n.log); err != nil {
		return err
	}
	n.jobs = append(n.jobs, n.registry.Run)
	return nil
}

func (n *Node) publishCatalog(ctx context.Context) error {
	if len(n.config.CatalogFiles) == 0 || n.halted() != nil { // the start that follows an accept publishes it
		return nil
	}
	note := startNote
	if n.config.Demo {
		note = demoNote
		if err := n.checkDemoStore(ctx); err != nil {
			return err
		}
	}
	start, err := n.config.describeStart(ctx, n.store)
	if err != nil {
		return err
	}
	report, err := n.registry.Publish(ctx, registry.Publish{Files: n.config.CatalogFiles, Start: start, Note: note})
	if n.config.Demo && errors.Is(err, registry.ErrWouldUndo) {
		return nil // the demo has no file to publish by hand, so its user's edits stay
	}
	if err != nil {
		return n.config.catalogRefusal(err)
	}
	if start.Behind {
		n.log.Warn("--catalog is from an earlier deploy, so the live catalog stays; questd publish goes back to it")
	}
	if err := n.noteStartFile(start); err != nil {
		n.log.Warn("--data cannot keep which catalog this node started with", "cause", err)
	}
	for _, warning := range report.Warnings {
		n.log.Warn("catalog", "warning", warning.String())
	}
	return nil
}

func (n *Node) checkDemoStore(ctx context.Context) error {
	versions, err := n.registry.Versions(ctx)
	if err != nil {
		return err
	}
	if len(versions) > 0 && !slices.ContainsFunc(versions, func(v registry.VersionInfo) bool { return v.Note == demoNote }) {
		return errors.New("this store holds a catalog of its own, which the demo would replace; give it an empty one")
	}
	return nil
}
