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
	reliedDoc    = "cold/relied"
	reliedFormat = 1
)

// relied is the store's note of the archive's count.
type relied struct {
	Format  int    `json:"format"`
	Archive string `json:"archive"`
	Writes  int64  `json:"writes"`
	// Loss names the setback under which the archive was found behind, so that an accept covers no later one.
	Loss string `json:"loss,omitempty"`
}

func readRelied(ctx context.Context, docs store.Docs, archive string) (relied, error) {
	note, _, err := jsondoc.Get[relied](ctx, docs, reliedDoc, reliedFormat)
	if note.Archive != archive {
		note = relied{}
	}
	return note, err
}

// ReliedWrites is the count that the named archive must have reached. Read it before the archive's own.
func ReliedWrites(ctx context.Context, docs store.Docs, archive string) (int64, error) {
	note, err := readRelied(ctx, docs, archive)
	return note.Writes, err
}

func (t *Tier) changeRelied(ctx context.Context, archive string, change func(*relied)) error {
	return jsondoc.Update(ctx, t.hot, reliedDoc, reliedFormat, func(note *relied) error {
		if note.Archive != archive {
			*note = relied{Format: reliedFormat, Archive: archive}
		}
		change(note)
		return nil
	})
}

// current runs a call that fails on an archive with fewer writes than Redis relies on.
func (t *Tier) current(ctx context.Context, call func(archive string, writes int64) error) error {
	name, err := t.attached(ctx)
	if err != nil {
		return err
	}
	writes, err := ReliedWrites(ctx, t.hot, name)
	if err == nil {
		err = call(name, writes)
	}
	if errors.Is(err, store.ErrArchiveBehind) {
		return cmp.Or(t.judgeLoss(ctx, name), err)
	}
	return err
}

// rely comes after a write to the archive, and before the read that confirms it.
func (t *Tier) rely(ctx context.Context) error {
	return t.current(ctx, func(archive string, writes int64) error {
		count, err := t.archive.CountWrite(ctx, archive, writes)
		if err != nil {
			return err
		}
		return t.changeRelied(ctx, archive, func(note *relied) { note.Writes = max(note.Writes, count) })
	})
}

// judgeLoss halts the fleet if the archive is really behind, or takes it as it is once an operator has accepted that.
func (t *Tier) judgeLoss(ctx context.Context, archive string) error {
	note, err := readRelied(ctx, t.hot, archive)
	if err != nil {
		return err
	}
	pairing, err := t.archive.Confirm(ctx)
	if err != nil || pairing.Archive != archive {
		return cmp.Or(err, errOtherArchive)
	}
	if pairing.Writes >= note.Writes { // a deposed primary had answered, or the right backup is in place by now
		return t.changeRelied(ctx, archive, func(note *relied) { note.Loss = "" })
	}
	var loss string
	err = t.changeRelied(ctx, archive, func(note *relied) {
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
	return t.changeRelied(ctx, archive, func(note *relied) {
		if note.Loss == loss {
			note.Writes, note.Loss = pairing.Writes, ""
		}
	})
}
