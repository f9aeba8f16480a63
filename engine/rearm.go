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
	// rearmColdPages ends a round inside its lease where the documents are only shadow copies.
	rearmColdPages = 16
)

// rearmPlace is how far the walk for one catalog version has come. It is stored, so any node can go on.
type rearmPlace struct {
	Version   int64  `json:"version"`
	Partition int    `json:"partition"`
	Cursor    string `json:"cursor,omitempty"`
	// The cold tier comes last, so that no hot player waits for MongoDB.
	ColdPartition int    `json:"cold_partition,omitempty"`
	ColdCursor    string `json:"cold_cursor,omitempty"`
}

// rearm settles a page of players after a publish that may have moved their deadlines or removed what
// they had earned. It walks them all, since one who has no timer may need one now.
func (e *Engine) rearm(ctx context.Context, limiter *rate.Limiter) (bool, error) {
	version, docs := e.opts.Catalogs.Live().Catalog().Rearm, e.opts.Store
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
	case place.Version > version || place.Partition == e.info.Partitions && (e.opts.Cold == nil || place.ColdPartition == e.info.Partitions):
		e.rearmed.Store(version)
		return false, nil
	}
	if held, err := docs.Lease(ctx, e.name, rearmLease, rearmDoc); err != nil || !held[0] {
		return false, err
	}
	page := e.rearmHot
	if place.Partition == e.info.Partitions {
		page = e.rearmSunk
	}
	if err := page(ctx, &place, min(rearmPage, e.opts.TimerRate), limiter); err != nil {
		return false, err
	}
	doc.Name, doc.Data = rearmDoc, jsonout.Must(place)
	_, err = docs.PutDoc(ctx, doc)
	return true, err
}

func (e *Engine) rearmHot(ctx context.Context, place *rearmPlace, size int, limiter *rate.Limiter) error {
	var players []string
	for len(players) < size && place.Partition < e.info.Partitions {
		more, next, err := e.opts.Store.Walk(ctx, place.Partition, place.Cursor, size)
		if err != nil {
			return err
		}
		if players, place.Cursor = append(players, more...), next; next == "" {
			place.Partition++
		}
	}
	return e.settleMost(ctx, players, limiter)
}

// rearmSunk thaws a page of players, settles them and sinks them again, so that Redis never holds more than that.
// Those who are back may have been thawed behind the walk of the hot ones.
func (e *Engine) rearmSunk(ctx context.Context, place *rearmPlace, size int, limiter *rate.Limiter) error {
	var sunk, back []string
	start := e.opts.Now()
	for pages := 0; len(sunk)+len(back) < size && pages < rearmColdPages && place.ColdPartition < e.info.Partitions; pages++ {
		moreSunk, moreBack, next, err := e.opts.Cold.WalkSunk(ctx, place.ColdPartition, place.ColdCursor, size)
		if err != nil {
			return err
		}
		if sunk, back, place.ColdCursor = append(sunk, moreSunk...), append(back, moreBack...), next; next == "" {
			place.ColdPartition++
		}
	}
	if err := e.settleMost(ctx, append(back, sunk...), limiter); err != nil {
		return err
	}
	return e.opts.Cold.SinkAgain(ctx, sunk, start)
}

// settleMost lets a few fail, such as one whose record cannot be decoded. They must not stop the walk: a touch settles them.
func (e *Engine) settleMost(ctx context.Context, players []string, limiter *rate.Limiter) error {
	if settled := e.settle(ctx, players, false, limiter); settled < len(players)/2 {
		return fmt.Errorf("only %d of %d players could be settled", settled, len(players))
	}
	return nil
}
