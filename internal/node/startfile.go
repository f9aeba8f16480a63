package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
)

// In a fleet a node notes its --catalog in its own folder. That tells its restart in the middle of a deploy,
// which must undo nothing, from a revert to the same file.

func (c *Config) startFilePath(s store.Store) string {
	return filepath.Join(c.dataDir(), "catalog-"+s.Info().ID)
}

// describeStart gathers what the registry needs to check --catalog. The store may be nil.
func (c *Config) describeStart(ctx context.Context, s store.Store) (*registry.Start, error) {
	start := new(registry.Start)
	shared, ok := s.(*redisstore.Store)
	if !ok {
		return start, nil
	}
	ran, err := os.ReadFile(c.startFilePath(s))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("--data: %w", err)
	}
	start.Ran = strings.TrimSpace(string(ran))
	peers, err := fleet.Read(ctx, shared)
	for _, peer := range peers {
		start.Peers = append(start.Peers, peer.CatalogFile)
	}
	return start, err
}

func (c *Config) noteStartFile(s store.Store, start *registry.Start) error {
	if _, shared := s.(*redisstore.Store); !shared || start.Ran == start.Digest {
		return nil
	}
	path := c.startFilePath(s)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(start.Digest+"\n"), 0o600)
}

// catalogRefusal says why --catalog cannot be published, and how to get past a conflict.
func (c *Config) catalogRefusal(err error) error {
	if errors.Is(err, registry.ErrWouldUndo) {
		return fmt.Errorf("--catalog has changed, but %w. Copy what is to stay into the file, then clear this with "+
			"`questd publish %s`. If no node is running, start one without --catalog for that", err, c.Catalog)
	}
	return fmt.Errorf("the catalog is refused:\n%w", err)
}
