package timers

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/questd/questd/internal/model/jsonout"
)

const (
	rearmDoc   = "rearm"
	rearmLease = 15 * time.Second
	rearmPage  = 512
	// rearmColdPages ends a round inside its lease, even if the cold tier holds only copies of players in the store.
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

// Rearm settles a page of players after a publish that may have moved their deadlines or removed what
// they had earned. It walks them all, since one who has no timer may need one now.
func (s *Scheduler) Rearm(ctx context.Context) (bool, error) {
	catalog, docs := s.Catalog(), s.Store
	version, nowMs := catalog.Rearm, s.Now().UnixMilli()
	if version <= s.rearmed.Load() || nowMs < catalog.ReconcileMs+rearmDelay.Milliseconds() {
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
	hotDone := place.Partition == s.Partitions
	walked := hotDone && (s.Cold == nil || place.ColdPartition == s.Partitions)
	var page func(context.Context, *rearmPlace, int) error
	switch {
	case place.Version > version || walked && len(place.Missed) == 0:
		s.rearmed.Store(version)
		return false, nil
	case len(place.Missed) > 0 && nowMs >= place.RetryMs:
		page = s.rearmMissed
	case walked || len(place.Missed) >= maxMissed:
		return false, nil
	case hotDone:
		page = s.rearmSunk
	default:
		page = s.rearmHot
	}
	held, err := docs.Lease(ctx, s.Owner, rearmLease, rearmDoc)
	if err != nil || !held[0] {
		return false, err
	}
	if err := page(ctx, &place, min(rearmPage, s.Rate)); err != nil {
		return false, err
	}
	doc.Name, doc.Data = rearmDoc, jsonout.Must(place)
	_, err = docs.PutDoc(ctx, doc)
	return true, err
}

func (s *Scheduler) rearmHot(ctx context.Context, place *rearmPlace, size int) error {
	var players []string
	for len(players) < size && place.Partition < s.Partitions {
		more, next, err := s.Store.Walk(ctx, place.Partition, place.Cursor, size)
		if err != nil {
			return err
		}
		players = append(players, more...)
		place.Cursor = next
		if next == "" {
			place.Partition++
		}
	}
	s.visit(ctx, place, players)
	return nil
}

// rearmSunk thaws a page of players, settles them and sinks them again, so that Redis never holds more than that.
// It also settles those who are back in the store, since the walk of the store may have passed them.
func (s *Scheduler) rearmSunk(ctx context.Context, place *rearmPlace, size int) error {
	var sunk, back []string
	start := s.Now()
	for range rearmColdPages {
		if len(sunk)+len(back) >= size || place.ColdPartition == s.Partitions {
			break
		}
		moreSunk, moreBack, next, err := s.Cold.WalkSunk(ctx, place.ColdPartition, place.ColdCursor, size)
		if err != nil {
			return err
		}
		sunk = append(sunk, moreSunk...)
		back = append(back, moreBack...)
		place.ColdCursor = next
		if next == "" {
			place.ColdPartition++
		}
	}
	s.visit(ctx, place, append(back, sunk...))
	return s.Cold.SinkAgain(ctx, sunk, start)
}

// rearmMissed tries a page of those who were missed. Any who fail again go to the back.
func (s *Scheduler) rearmMissed(ctx context.Context, place *rearmPlace, size int) error {
	size = min(size, len(place.Missed))
	players := place.Missed[:size]
	place.Missed = place.Missed[size:]
	s.visit(ctx, place, players)
	return nil
}

// visit settles players, and notes those for whom that failed.
func (s *Scheduler) visit(ctx context.Context, place *rearmPlace, players []string) {
	missed, cause := s.settle(ctx, players, false)
	if len(missed) == 0 {
		return
	}
	place.Missed = append(place.Missed, missed...)
	place.RetryMs = s.Now().UnixMilli() + rearmRetry.Milliseconds()
	s.Log.Warn("a publish has not reached some players; they will be tried again",
		"players", len(place.Missed), "cause", cause)
}
