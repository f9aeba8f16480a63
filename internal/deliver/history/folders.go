package history

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/questd/questd/internal/store/jsondoc"
)

// The store lists the data folders that hold history, so that an export can name one whose node is away.

const (
	foldersDoc = "history/folders"
	// folderIDName is a file that tells a folder from others, also when it is moved or its host is renamed.
	folderIDName = "history.id"
)

type folders struct {
	Format int               `json:"format"`
	ByNode map[string]folder `json:"nodes"`
}

type folder struct {
	ID    string `json:"id"`
	Where string `json:"where"` // for people
}

func identifyFolder(dir string) (folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return folder{}, err
	}
	path := filepath.Join(dir, folderIDName)
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id) == 0 {
		id = []byte(rand.Text())
		err = os.WriteFile(path, id, 0o600)
	}
	host, _ := os.Hostname() // the path alone still helps
	return folder{ID: string(id), Where: host + ":" + dir}, err
}

// holdsHistory reports whether the folder has rows that no other node can read.
func (h *History) holdsHistory(ctx context.Context) (holds bool, err error) {
	if h.spool != nil {
		if bytes, _ := h.spool.Size(); bytes > 0 {
			return true, nil
		}
	}
	if h.file != nil {
		err = h.file.shards[0].db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM questd_history)`).Scan(&holds)
	}
	return holds, err
}

// announceFolder lists or unlists this node's folder, when that has changed.
// It speaks for the folder's former nodes too.
func (h *History) announceFolder(ctx context.Context) error {
	holds, err := h.holdsHistory(ctx)
	if err != nil || h.announced != nil && *h.announced == holds {
		return err
	}
	others, err := h.others(ctx)
	if err != nil {
		return err
	}
	err = jsondoc.Update(ctx, h.opts.Store, foldersDoc, peersFormat, func(all *folders) error {
		listed := map[string]folder{}
		for node, f := range all.ByNode {
			if f.ID != h.folder.ID || others[node] != "" {
				listed[node] = f
			}
		}
		if holds {
			listed[h.opts.Node] = h.folder
		}
		if maps.Equal(listed, all.ByNode) {
			return jsondoc.ErrNoChange
		}
		*all = folders{peersFormat, listed}
		return nil
	})
	if err == nil {
		h.announced = &holds
	}
	return err
}

// awayFolders describes the folders that hold history and have no live node.
func (h *History) awayFolders(ctx context.Context) (away []string, err error) {
	if h.opts.Peers == nil {
		return nil, nil
	}
	all, _, err := jsondoc.Get[folders](ctx, h.opts.Store, foldersDoc, peersFormat)
	if err != nil {
		return nil, err
	}
	others, err := h.others(ctx)
	served := map[string]bool{h.folder.ID: true}
	for node := range others {
		served[all.ByNode[node].ID] = true
	}
	for _, f := range all.ByNode {
		if !served[f.ID] {
			away = append(away, fmt.Sprintf("the history in %s, whose node is not running", f.Where))
		}
	}
	slices.Sort(away)
	return slices.Compact(away), err
}
