package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
	"github.com/questd/questd/lanes"
)

// The lane's part of an erase runs no rules: see prepareErase.
func init() {
	define(operation{offLane: erase, slow: true, class: lanes.Request, repairs: true, untraced: true}, call.Erase)
}

// erase empties the store on the player's lane, and then every tier. A tier that fails does not stop the others.
func erase(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	if err := eraseFromStore(ctx, e, req); err != nil {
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
	if observer := e.opts.Observer; observer != nil && observer.Wants(req.Player) {
		observer.Changed(call.Change{Player: req.Player, Erased: true, Boxes: true})
	}
	return emptyBody, nil
}

var errChangedSinceCount = fault.New(fault.Busy, "the player has changed since the erase began; send it again")

func eraseFromStore(ctx context.Context, e *Engine, req *call.Request) error {
	for {
		maxRev, err := countErasure(ctx, e, req.Player)
		if err != nil {
			return err
		}
		in := e.newRequest(req, nil)
		in.maxRev = maxRev
		if _, err := e.awaitInput(ctx, in); !errors.Is(err, errChangedSinceCount) {
			return err
		}
	}
}

// prepareErase takes the place of a run.
func (j *job) prepareErase() {
	in := j.inputs[0]
	if j.record.Rev > in.maxRev {
		in.answer = call.Answer{Err: errChangedSinceCount}
		j.finish()
		return
	}
	in.answer = call.Answer{Body: emptyBody}
	j.write.Erase, j.write.Fence = true, store.Locked
	j.stage = toCommit
}

const (
	erasuresFormat = 1
	// revsUntilErase leaves room for the commits that come between the count and the erase.
	revsUntilErase = 1000
)

// erasures is what an erase leaves behind, under the player's pseudonym, in case the player comes back.
type erasures struct {
	Format int `json:"format"`
	// Count goes into the new header, and from there into every grant's id, so that the game does not drop new
	// rewards as repeats.
	Count int64 `json:"count"`
	// MaxRev is at least the erased revision. New ones start above it, so that no cache mistakes one for the other.
	MaxRev int64 `json:"max_rev"`
}

func erasuresDoc(info *store.Info, player string) string { return "erased/" + info.Pseudonym(player) }

// countErasure comes before the erase, so that nobody finds the player gone and the count as it was.
// It counts on from the header, so an erase that is sent twice counts once, and a replay gives the same ids.
func countErasure(ctx context.Context, e *Engine, player string) (maxRev int64, err error) {
	read, readErr := readWhole(ctx, e, player)
	if readErr == nil && read.Rev == 0 {
		return 0, nil
	}
	var records record.Player
	readable := readErr == nil && records.Load(read.Records()) == nil
	name := erasuresDoc(&e.info, player)
	maxRev = max(read.Rev, e.nowMs()) + revsUntilErase
	return maxRev, jsondoc.Update(ctx, e.opts.Store, name, erasuresFormat, func(stored *erasures) error {
		count := stored.Count + 1
		if readable {
			count = max(stored.Count, records.Erasures+1)
		}
		*stored = erasures{erasuresFormat, count, max(stored.MaxRev, maxRev)}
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
		j.erased = stored
	}
}
