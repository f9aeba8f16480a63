package engine

import (
	"context"
	"strings"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
	"github.com/questd/questd/lanes"
)

// The lane's part of an erase runs no rules: see rules.run.
func init() {
	define(operation{offLane: erase, slow: true, class: lanes.Request, repairs: true, untraced: true}, call.Erase)
}

// erase empties the store on the player's lane, and then every tier. A tier that fails does not stop the others.
func erase(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	if err := countErasure(ctx, e, req.Player); err != nil {
		return nil, err
	}
	if _, err := e.awaitLane(ctx, req); err != nil {
		return nil, err
	}
	var failures []string
	if err := e.opts.Traces.Delete(ctx, req.Player); err != nil {
		failures = append(failures, "trace: "+err.Error())
	}
	for _, tier := range e.opts.Tiers {
		if err := tier.Erase(ctx, req.Player); err != nil {
			failures = append(failures, tier.Name()+": "+err.Error())
		}
	}
	if failures != nil {
		return nil, fault.New(fault.Unavailable,
			"the player is erased from the store, but not everywhere; send it again (%s)", strings.Join(failures, "; "))
	}
	return emptyBody, nil
}

const erasuresFormat = 1

// erasures is what an erase leaves behind, under the player's pseudonym. For a player who comes back the count goes
// into the header, and from there into every grant's id, so that the game does not drop new rewards as repeats.
type erasures struct {
	Format int   `json:"format"`
	Count  int64 `json:"count"`
}

func erasuresDoc(info *store.Info, player string) string { return "erased/" + info.Pseudonym(player) }

// countErasure comes before the erase, so that nobody finds the player gone and the count as it was.
// It counts on from the header, so an erase that is sent twice counts once, and a replay gives the same ids.
func countErasure(ctx context.Context, e *Engine, player string) error {
	read, readErr := readWhole(ctx, e, player)
	if readErr == nil && read.Rev == 0 {
		return nil
	}
	var records record.Player
	readable := readErr == nil && records.Load(read.Records()) == nil
	name := erasuresDoc(&e.info, player)
	return jsondoc.Update(ctx, e.opts.Store, name, erasuresFormat, func(stored *erasures) error {
		count := stored.Count + 1
		if readable {
			count = max(stored.Count, records.Erasures+1)
		}
		*stored = erasures{erasuresFormat, count}
		return nil
	})
}

// loadErasures reads the counts of players who have no record. Any other player's count is in the header.
func loadErasures(b *batch, jobs []*job) {
	if len(jobs) == 0 {
		return
	}
	names := make([]string, len(jobs))
	for i, j := range jobs {
		names[i] = erasuresDoc(&b.engine.info, j.Player)
	}
	var docs []store.Doc
	var err error
	b.roundTrip(b.engine.metrics.read, func(ctx context.Context) {
		docs, err = b.engine.opts.Store.GetDocs(ctx, names...)
	})
	for i, j := range jobs {
		if err != nil {
			j.storeFailed(err)
			continue
		}
		stored, err := jsondoc.Decode[erasures](docs[i], erasuresFormat)
		if err != nil {
			j.storeFailed(err)
		}
		j.erasures = stored.Count
	}
}
