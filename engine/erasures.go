package engine

import (
	"context"

	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

// An erase leaves a count under the player's pseudonym. A player who comes back takes it into the header,
// and from there into every grant's id, so that the game does not drop new rewards as repeats of the old.

const erasuresFormat = 1

type erasures struct {
	Format int   `json:"format"`
	Count  int64 `json:"count"`
}

func (e *Engine) erasuresDoc(player string) string { return "erased/" + e.info.Pseudonym(player) }

// countErasure comes before the erase, so that nobody finds the player gone and the count as it was.
// It counts on from the header, so an erase that is sent twice counts once, and a replay gives the same ids.
func (e *Engine) countErasure(ctx context.Context, player string) error {
	read, readErr := e.readWhole(ctx, player)
	if readErr == nil && read.Rev == 0 {
		return nil
	}
	var records record.Player
	readable := readErr == nil && records.Load(read.Records()) == nil
	return jsondoc.Update(ctx, e.opts.Store, e.erasuresDoc(player), erasuresFormat, func(stored *erasures) error {
		count := stored.Count + 1
		if readable {
			count = max(stored.Count, records.Erasures+1)
		}
		*stored = erasures{erasuresFormat, count}
		return nil
	})
}

// loadErasures reads the counts of the chosen jobs' players for whom nothing is stored. The others' are in the header.
func (w *worker) loadErasures(jobs []*job, chosen func(*job) bool) {
	var unstored []*job
	var names []string
	for _, j := range jobs {
		if chosen(j) && !j.over && j.read.Rev == 0 {
			unstored = append(unstored, j)
			names = append(names, w.erasuresDoc(j.Player))
		}
	}
	if len(names) == 0 {
		return
	}
	var docs []store.Doc
	var err error
	failed := w.roundTrip(w.probes.read.Observe, func(ctx context.Context) {
		docs, err = w.opts.Store.GetDocs(ctx, names...)
	})
	for i, j := range unstored {
		if err != nil {
			failed(j, err)
			continue
		}
		stored, err := jsondoc.Decode[erasures](docs[i], erasuresFormat)
		if err != nil {
			failed(j, err)
		}
		j.erasures = stored.Count
	}
}
