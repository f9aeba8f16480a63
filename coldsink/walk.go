package coldsink

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
)

// place is how far a walk of the partitions has come. Any node can go on from it.
type place struct {
	Partition int    `json:"partition"`
	Ms        int64  `json:"ms,omitempty"`
	After     string `json:"after,omitempty"`
	Marks     bool   `json:"marks,omitempty"`   // a verification has come to the bitmap
	Rebuild   string `json:"rebuild,omitempty"` // a rebuild has begun this partition, and
	Sunk      int64  `json:"sunk,omitempty"`    // has counted so many in it
}

func (p *place) nextPartition() { *p = place{Partition: p.Partition + 1} }

var errBadCursor = fault.New(fault.InvalidRequest, "the cursor is not the next of an earlier answer")

func (t *Tier) readCursor(cursor string) (at place, err error) {
	if cursor == "" {
		return at, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(text, &at) != nil || at.Partition < 0 || at.Partition >= t.partitions {
		return at, errBadCursor
	}
	return at, nil
}

// walk takes steps to the end, or until one ends past `until`.
func (t *Tier) walk(at place, until time.Time, step func(*place) error) (call.ColdProgress, error) {
	progress := call.ColdProgress{Partitions: t.partitions}
	for first := true; at.Partition < t.partitions; first = false {
		if !first && time.Now().After(until) {
			progress.Next = base64.RawURLEncoding.EncodeToString(jsonout.Must(at))
			break
		}
		if err := step(&at); err != nil {
			return progress, err
		}
	}
	progress.PartitionsDone = at.Partition
	return progress, nil
}

// list pages through a partition's documents. After the last page, next is "".
func (t *Tier) list(
	ctx context.Context, partition int, after string, limit int,
) (players []string, next string, err error) {
	if _, err := t.attached(ctx); err != nil {
		return nil, "", err
	}
	limit = max(limit, 1)
	if players, err = t.archive.List(ctx, partition, after, limit); len(players) == limit {
		next = players[limit-1]
	}
	return players, next, err
}

// archivePhase begins a cursor of Walk that has come to the documents.
const archivePhase = "m"

// Walk lists the players of both tiers, as store.Walker says. First come the hot ones who have no document, then
// all who have one. A move between tiers removes no document, so it hides nobody; a first sink may list one twice.
func (t *Tier) Walk(
	ctx context.Context, partition int, cursor string, limit int,
) (players []string, next string, err error) {
	encoded, archived := strings.CutPrefix(cursor, archivePhase)
	if !archived {
		return t.walkHot(ctx, partition, cursor, limit)
	}
	after, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return nil, "", errBadCursor
	}
	listed, next, err := t.list(ctx, partition, string(after), limit)
	if err != nil {
		return nil, "", err
	}
	if next != "" {
		next = archivePhase + base64.RawURLEncoding.EncodeToString([]byte(next))
	}
	locations, err := t.hot.Locate(ctx, listed)
	for i, l := range locations {
		if l.Rev != 0 || l.Erased.Stamp == "" {
			players = append(players, listed[i])
		}
	}
	return players, next, err
}

func (t *Tier) walkHot(
	ctx context.Context, partition int, cursor string, limit int,
) (players []string, next string, err error) {
	hot, next, err := t.hot.Walk(ctx, partition, cursor, limit)
	if err != nil {
		return nil, "", err
	}
	if next == "" {
		next = archivePhase
	}
	docs, err := t.get(ctx, hot...)
	for i := range docs {
		if !docs[i].Live() {
			players = append(players, hot[i])
		}
	}
	return players, next, err
}

// WalkSunk lists those who are sunk or once were, and says which are now.
func (t *Tier) WalkSunk(
	ctx context.Context, partition int, cursor string, limit int,
) (sunk, back []string, next string, err error) {
	listed, next, err := t.list(ctx, partition, cursor, limit)
	if err != nil {
		return nil, nil, "", err
	}
	locations, err := t.hot.Locate(ctx, listed)
	for i, l := range locations {
		if isSunk(l) {
			sunk = append(sunk, listed[i])
		} else if l.Rev != 0 && (l.Marked || l.Lost) {
			back = append(back, listed[i])
		}
	}
	return sunk, back, next, err
}
