package coldsink

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

// Redis keeps nothing of a sunk player by which an old document could be told from the newest. So the archive counts
// the writes that Redis goes on to rely on, and Redis notes that count first. An archive with a lower one went back.

const (
	writeCountDoc    = "cold/relied"
	writeCountFormat = 1
)

// writeCount is the store's note of the archive's count.
type writeCount struct {
	Format  int    `json:"format"`
	Archive string `json:"archive"`
	Writes  int64  `json:"writes"`
	// Loss names the setback under which the archive was found behind, so that an accept covers no later one.
	Loss string `json:"loss,omitempty"`
}

func readWriteCount(ctx context.Context, docs store.Docs, archive string) (writeCount, error) {
	note, _, err := jsondoc.Get[writeCount](ctx, docs, writeCountDoc, writeCountFormat)
	if note.Archive != archive {
		note = writeCount{}
	}
	return note, err
}

// ReliedWrites is the count that the named archive must have reached. Read it before the archive's own.
func ReliedWrites(ctx context.Context, docs store.Docs, archive string) (int64, error) {
	note, err := readWriteCount(ctx, docs, archive)
	return note.Writes, err
}

func (t *Tier) changeWriteCount(ctx context.Context, archive string, change func(*writeCount)) error {
	return jsondoc.Update(ctx, t.hot, writeCountDoc, writeCountFormat, func(note *writeCount) error {
		if note.Archive != archive {
			*note = writeCount{Format: writeCountFormat, Archive: archive}
		}
		change(note)
		return nil
	})
}

// unlessBehind runs a call that fails on an archive with fewer writes than Redis relies on.
func (t *Tier) unlessBehind(ctx context.Context, call func(archive string, writes int64) error) error {
	name, err := t.attached(ctx)
	if err != nil {
		return err
	}
	writes, err := ReliedWrites(ctx, t.hot, name)
	if err == nil {
		err = call(name, writes)
	}
	if errors.Is(err, store.ErrArchiveBehind) {
		return cmp.Or(t.confirmLoss(ctx, name), err)
	}
	return err
}

// countWrite raises the count in both places.
// It comes after a write to the archive, and before the read that confirms it.
func (t *Tier) countWrite(ctx context.Context) error {
	return t.unlessBehind(ctx, func(archive string, writes int64) error {
		count, err := t.archive.CountWrite(ctx, archive, writes)
		if err != nil {
			return err
		}
		return t.changeWriteCount(ctx, archive, func(note *writeCount) { note.Writes = max(note.Writes, count) })
	})
}

// confirmLoss halts the fleet if the archive is really behind, or takes it as it is once an operator has accepted that.
func (t *Tier) confirmLoss(ctx context.Context, archive string) error {
	note, err := readWriteCount(ctx, t.hot, archive)
	if err != nil {
		return err
	}
	pairing, err := t.archive.Confirm(ctx)
	if err != nil || pairing.Archive != archive {
		return cmp.Or(err, errOtherArchive)
	}
	if pairing.Writes >= note.Writes { // a deposed primary had answered, or the right backup is in place by now
		return t.changeWriteCount(ctx, archive, func(note *writeCount) { note.Loss = "" })
	}
	var loss string
	err = t.changeWriteCount(ctx, archive, func(note *writeCount) {
		note.Loss = cmp.Or(note.Loss, rand.Text())
		loss = note.Loss
	})
	if err != nil {
		return err
	}
	accepted, err := t.hot.WentBack(ctx, store.Setback{ID: "cold:" + loss, Reason: store.ErrArchiveBehind.Error()})
	if err != nil || !accepted {
		return cmp.Or(err, store.ErrArchiveBehind)
	}
	return t.changeWriteCount(ctx, archive, func(note *writeCount) {
		if note.Loss == loss {
			note.Writes, note.Loss = pairing.Writes, ""
		}
	})
}
