package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/jsonout"
)

const (
	rearmDoc   = "rearm"
	rearmLease = 15 * time.Second
	rearmPage  = 512
	// rearmColdPages ends a round inside its lease where the documents are only shadow copies.
	rearmColdPages = 16
	// rearmDelay lets a mistaken publish be rolled back before it has touched any idle player.
	rearmDelay = time.Minute
	// rearmRetry is how long players who could not be settled wait for their next try.
	rearmRetry = 20 * time.Second
	// maxMissed stops the walk, until fewer players are left over.
	maxMissed = 4096
)

// rearmPlace is how far the walk for one catalog version has come. It is stored, so any node can go on.
type rearmPlace struct {
	Version   int64  `json:"version"`
	Partition int    `json:"partition"`
	Cursor    string `json:"cursor,omitempty"`
	// The cold tier comes last, so that no hot player waits for MongoDB.
	ColdPartition int    `json:"cold_partition,omitempty"`
	ColdCursor    string `json:"cold_cursor,omitempty"`
	// Missed are those who could not be settled. The walk goes on past them, and is not done until they are.
	Missed  []string `json:"missed,omitempty"`
	RetryMs int64    `json:"retry_ms,omitempty"`
}

// rearm settles a page of players after a publish that may have moved their deadlines or removed what
// they had earned. It walks them all, since one who has no timer may need one now.
func (e *Engine) rearm(ctx context.Context, limiter *rate.Limiter) (bool, error) {
	catalog, docs := e.opts.Catalogs.Live().Catalog(), e.opts.Store
	version, nowMs := catalog.Rearm, e.nowMs()
	if version <= e.rearmed.Load() || nowMs < catalog.ReconcileMs+rearmDelay.Milliseconds() {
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
	if place.Version < version {
		place = rearmPlace{Version: version}
	}
	hotDone := place.Partition == e.info.Partitions
	walked := hotDone && (e.opts.Cold == nil || place.ColdPartition == e.info.Partitions)
	var page func(context.Context, *rearmPlace, int, *rate.Limiter) error
	switch {
	case place.Version > version || walked && len(place.Missed) == 0:
		e.rearmed.Store(version)
		return false, nil
	case len(place.Missed) > 0 && nowMs >= place.RetryMs:
		page = e.rearmMissed
	case walked || len(place.Missed) >= maxMissed:
		return false, nil
	case hotDone:
		page = e.rearmSunk
	default:
		page = e.rearmHot
	}
	if held, err := docs.Lease(ctx, e.name, rearmLease, rearmDoc); err != nil || !held[0] {
		return false, err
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
	e.visit(ctx, place, players, limiter)
	return nil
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
	e.visit(ctx, place, append(back, sunk...), limiter)
	return e.opts.Cold.SinkAgain(ctx, sunk, start)
}

// rearmMissed tries a page of those who were missed. Any who fail again go to the back.
func (e *Engine) rearmMissed(ctx context.Context, place *rearmPlace, size int, limiter *rate.Limiter) error {
	size = min(size, len(place.Missed))
	players := place.Missed[:size]
	place.Missed = place.Missed[size:]
	e.visit(ctx, place, players, limiter)
	return nil
}

// visit settles players, and notes those for whom that failed.
func (e *Engine) visit(ctx context.Context, place *rearmPlace, players []string, limiter *rate.Limiter) {
	missed, cause := e.settle(ctx, players, false, limiter)
	if len(missed) == 0 {
		return
	}
	place.Missed = append(place.Missed, missed...)
	place.RetryMs = e.nowMs() + rearmRetry.Milliseconds()
	e.opts.Log.Warn("a publish has not reached some players; they will be tried again",
		"players", len(place.Missed), "cause", cause)
}
