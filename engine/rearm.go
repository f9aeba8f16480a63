package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/jsonout"
)

const (
	rearmDoc   = "rearm"
	rearmLease = 15 * time.Second
	rearmPage  = 512
)

// rearmPlace is how far the walk for one catalog version has come. It is stored, so any node can go on.
type rearmPlace struct {
	Version   int64  `json:"version"`
	Partition int    `json:"partition"`
	Cursor    string `json:"cursor,omitempty"`
}

// rearm settles a page of players after a publish that may have moved their deadlines or removed what
// they had earned. It walks them all, since one who has no timer may need one now.
func (e *Engine) rearm(ctx context.Context, limiter *rate.Limiter) (bool, error) {
	version, docs := e.opts.Catalogs.Live().Catalog().Reconcile, e.opts.Store
	if version <= e.rearmed.Load() {
		return false, nil
	}
	stored, err := docs.GetDocs(ctx, rearmDoc)
	if err != nil {
		return false, err
	}
	doc, place := stored[0], rearmPlace{}
	if doc.Rev != 0 {
		if err := json.Unmarshal(doc.Data, &place); err != nil {
			return false, fmt.Errorf("document %q: %w", rearmDoc, err)
		}
	}
	switch {
	case place.Version < version:
		place = rearmPlace{Version: version}
	case place.Version > version || place.Partition == e.info.Partitions:
		e.rearmed.Store(version)
		return false, nil
	}
	if held, err := docs.Lease(ctx, e.name, rearmLease, rearmDoc); err != nil || !held[0] {
		return false, err
	}
	var players []string
	for page := min(rearmPage, e.opts.TimerRate); len(players) < page && place.Partition < e.info.Partitions; {
		var more []string
		if more, place.Cursor, err = e.opts.Store.Walk(ctx, place.Partition, place.Cursor, page); err != nil {
			return false, err
		}
		if players = append(players, more...); place.Cursor == "" {
			place.Partition++
		}
	}
	// A few who fail, such as one whose record cannot be decoded, must not stop the walk: a touch settles them.
	if settled := e.settle(ctx, players, false, limiter); settled < len(players)/2 {
		return false, fmt.Errorf("only %d of %d players could be settled", settled, len(players))
	}
	doc.Name, doc.Data = rearmDoc, jsonout.Must(place)
	_, err = docs.PutDoc(ctx, doc)
	return true, err
}
