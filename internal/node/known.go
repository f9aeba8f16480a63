package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
)

const reasonReplaced = "a node's --data folder knew another store at this address, so Redis was emptied or replaced"

// knownStore is the store that a --data folder last met at one Redis address.
// By it a node sees that Redis was emptied while no node ran.
type knownStore struct {
	ID    string `json:"id"`
	MetMs int64  `json:"met_ms"`
}

// readKnown returns the zero knownStore if the folder has met none.
func (c *Config) readKnown() (known knownStore, path string, err error) {
	address, err := redisstore.Address(c.redisOptions())
	if err != nil {
		return known, "", err
	}
	digest := sha256.Sum256([]byte(address))
	path = filepath.Join(c.dataDir(), fmt.Sprintf("redis-%x.json", digest[:8]))
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return known, path, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &known)
	}
	if err != nil {
		return known, path, fmt.Errorf("--data: read %s: %w", path, err)
	}
	return known, path, nil
}

// lostBy reports whether the known store has given way to one that nobody has accepted since.
func (k knownStore) lostBy(found store.Info, standing redisstore.Standing) bool {
	return k.ID != "" && k.ID != found.ID && standing.AcceptedMs < k.MetMs
}

func (c *Config) recognizeStore(ctx context.Context, s store.Store) error {
	shared, ok := s.(*redisstore.Store)
	if !ok {
		return nil
	}
	known, path, err := c.readKnown()
	if err != nil {
		return err
	}
	standing, err := shared.Standing(ctx)
	if err != nil {
		return err
	}
	if known.lostBy(shared.Info(), standing) {
		accepted, err := shared.WentBack(ctx, store.Setback{ID: "store:" + known.ID, Reason: reasonReplaced})
		if !accepted {
			return err
		}
	}
	met := knownStore{ID: shared.Info().ID, MetMs: time.Now().UnixMilli()}
	if err := replaceFile(path, jsonout.Must(met)); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	return nil
}

// replaceFile leaves either the old content or the new, whenever the machine stops.
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

// examineKnown finds what recognizeStore would.
func (e *examination) examineKnown(found *redisstore.Inspection) {
	about := e.report.About("store")
	known, _, err := e.readKnown()
	if !about.Failed(err) && len(found.Standing.Reasons) == 0 && known.lostBy(found.Store.Info(), found.Standing) {
		about.Failed(redisstore.Standing{Reasons: []string{reasonReplaced}}.Err())
	}
}
