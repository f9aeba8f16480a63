package coldsink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

const (
	maxProblems = 100
	rebuildPage = 2048
)

// tally is a report in the making.
type tally struct{ call.ColdReport }

func (r *tally) fail(player string, why error) {
	r.Failed++
	if len(r.Problems) < maxProblems {
		r.Problems = append(r.Problems, call.ColdProblem{Player: player, Detail: why.Error()})
	}
}

func (t *Tier) survey(
	ctx context.Context, cursor string, until time.Time, step func(*place, *tally) error,
) (call.ColdReport, error) {
	report := tally{call.ColdReport{Problems: []call.ColdProblem{}}}
	at, err := t.readCursor(cursor)
	if err != nil {
		return report.ColdReport, err
	}
	if _, err := t.attach(ctx); errors.Is(err, errNotPaired) {
		return report.ColdReport, fault.New(fault.WrongState, "%v", err)
	} else if err != nil {
		return report.ColdReport, err
	}
	report.ColdProgress, err = t.walk(at, until, func(at *place) error { return step(at, &report) })
	return report.ColdReport, err
}

// page lists and locates the next documents, counts them, and moves at.After past them, or to "" at the end.
func (t *Tier) page(
	ctx context.Context, at *place, size int, report *tally,
) (players []string, locations []store.Location, err error) {
	if players, at.After, err = t.list(ctx, at.Partition, at.After, size); err != nil {
		return nil, nil, err
	}
	locations, err = t.hot.Locate(ctx, players)
	for _, l := range locations {
		report.Documents++
		if isSunk(l) {
			report.Sunk++
		}
	}
	return players, locations, err
}

// isSunk is for a player who has a document.
func isSunk(l store.Location) bool { return l.Rev == 0 && l.Erased.Stamp == "" }

// ThawAll brings every sunk player back. It takes a cursor and a time as Sink does.
func (t *Tier) ThawAll(ctx context.Context, cursor string, until time.Time) (call.ColdReport, error) {
	if t.opts.Switch.Mode() == switches.On {
		return call.ColdReport{}, fault.New(fault.WrongState,
			"set the cold_sink switch to off or shadow first, or the job will sink them again")
	}
	return t.survey(ctx, cursor, until, func(at *place, report *tally) error {
		players, locations, err := t.page(ctx, at, pageSize, report)
		if err != nil {
			return err
		}
		var batch []thawRequest
		for i, l := range locations {
			if isSunk(l) {
				batch = append(batch, thawRequest{player: players[i]})
			}
		}
		thawed, errs := t.thaw(ctx, batch)
		report.Thawed += int64(thawed)
		for i, err := range errs {
			if errors.Is(err, errThawLocked) {
				err = t.Thaw(ctx, batch[i].player, false)
			}
			if errors.Is(err, store.ErrBitmapLost) {
				return err
			} else if err != nil {
				report.fail(batch[i].player, err)
			}
		}
		if at.After == "" {
			at.nextPartition()
		}
		return nil
	})
}

// Verify checks each document, then that each marked numeric id has one. It changes nothing.
func (t *Tier) Verify(ctx context.Context, cursor string, until time.Time) (call.ColdReport, error) {
	report, err := t.survey(ctx, cursor, until, func(at *place, report *tally) error {
		if at.Marks {
			return t.verifyMarks(ctx, at, report)
		}
		return t.verifyDocuments(ctx, at, report)
	})
	t.verifyFailures.Add(float64(report.Failed))
	return report, err
}

func (t *Tier) verifyDocuments(ctx context.Context, at *place, report *tally) error {
	players, locations, err := t.page(ctx, at, pageSize, report)
	if err != nil {
		return err
	}
	at.Marks = at.After == ""
	docs, err := t.get(ctx, players...)
	if err != nil {
		return err
	}
	// Redis is read after MongoDB, so that it can be ahead but never behind.
	snapshots, err := t.hot.Snapshots(ctx, players)
	for i, hot := range snapshots {
		switch doc, l := &docs[i], locations[i]; {
		case !doc.Live() || l.Erased.Stamp != "":
		case isSunk(l) && (l.Lost || !l.Marked):
			report.fail(doc.Player,
				errors.New("the player is only in MongoDB, but is not in the bitmap; run questd cold rebuild"))
		case doc.Err != nil:
			report.fail(doc.Player, doc.Err)
		case hot.Rev != 0 && hot.Rev < doc.Rev:
			report.fail(doc.Player,
				fmt.Errorf("MongoDB has revision %d and Redis only %d, so Redis has lost writes", doc.Rev, hot.Rev))
		case hot.Rev == doc.Rev:
			if err := compare(&hot.Copy, doc); err != nil {
				report.fail(doc.Player, err)
			}
		}
	}
	return err
}

func (t *Tier) verifyMarks(ctx context.Context, at *place, report *tally) error {
	players, next, err := t.hot.MarkedIDs(ctx, at.Partition, at.After)
	if err != nil {
		return err
	}
	docs, err := t.get(ctx, players...)
	if err != nil {
		return err
	}
	var missing []string
	for i := range docs {
		if errors.Is(documentError(&docs[i]), errMissing) {
			missing = append(missing, players[i])
		}
	}
	locations, err := t.hot.Locate(ctx, missing)
	for i, l := range locations {
		if isSunk(l) && l.Marked {
			report.fail(missing[i], errMissing)
		}
	}
	at.After = next
	if next == "" {
		at.nextPartition()
	}
	return err
}

// Rebuild marks every player who has a document, and counts the sunk ones again. It clears no bit, so it is
// safe on a sound bitmap and under traffic. Each partition is put to use as soon as it is whole.
// With adopt, an archive that is not the store's becomes the store's first.
func (t *Tier) Rebuild(ctx context.Context, adopt bool, cursor string, until time.Time) (call.ColdReport, error) {
	if adopt && cursor == "" {
		if err := t.adopt(ctx); err != nil {
			return call.ColdReport{}, err
		}
	}
	report, err := t.survey(ctx, cursor, until, func(at *place, report *tally) error {
		name := *t.name.Load()
		if at.Rebuild == "" {
			*at = place{Partition: at.Partition, Rebuild: rand.Text()}
			if err := t.hot.BeginBitmap(ctx, at.Partition, name, at.Rebuild); err != nil {
				return err
			}
		}
		players, locations, err := t.page(ctx, at, rebuildPage, report)
		if err != nil {
			return err
		}
		marked := players[:0]
		for i, l := range locations {
			if isSunk(l) {
				at.Sunk++
			}
			if l.Erased.Stamp == "" {
				marked = append(marked, players[i])
			}
		}
		if err := t.hot.MarkAll(ctx, at.Partition, at.Rebuild, marked); err != nil || at.After != "" {
			return err
		}
		defer at.nextPartition()
		return t.hot.SealBitmap(ctx, at.Partition, name, at.Rebuild, at.Sunk)
	})
	if errors.Is(err, store.ErrConflict) {
		err = fault.New(fault.WrongState, "the bitmap was lost again, or another rebuild is running; start again")
	}
	return report, err
}

func (t *Tier) adopt(ctx context.Context) error {
	if _, err := t.attach(ctx); !errors.Is(err, errNotPaired) {
		return err
	}
	old, used, err := t.archive.Pairing(ctx)
	switch {
	case err != nil:
		return err
	case used && old.Archive == "":
		return fault.New(fault.WrongState,
			"the database's players collection has no pairing document, so it may not be questd's")
	case used && old.Partitions != t.partitions:
		return fault.New(fault.WrongState, "the database was filled by a store of %d partitions, and this one has %d",
			old.Partitions, t.partitions)
	}
	pairing, err := t.archive.Pair(ctx, t.newPairing(), true)
	if err != nil {
		return err
	}
	for partition := range t.partitions { // the old bitmaps say nothing of this archive
		if err := t.hot.BeginBitmap(ctx, partition, pairing.Archive, rand.Text()); err != nil {
			return err
		}
	}
	return t.hot.Pair(ctx, pairing.Archive)
}
