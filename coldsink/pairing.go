package coldsink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/store"
)

var (
	// errNotPaired says that the store and the archive do not belong together.
	errNotPaired = errors.New("name the right database in --mongo, " +
		"or take this one over with questd cold rebuild --adopt")
	errOtherArchive = fmt.Errorf("the MongoDB database is not the one that this store sinks to: %w", errNotPaired)
)

// CheckPairing says why a store that is paired with the named archive, or with "", may not use this one as it is.
func CheckPairing(info store.Info, pairedWith string, found store.Pairing, used bool) error {
	if err := info.MayOwn(found.Store); err != nil {
		return fmt.Errorf("the MongoDB database: %w; then %w", err, errNotPaired)
	}
	switch {
	case pairedWith != "" && pairedWith != found.Archive:
		return errOtherArchive
	case found.Store == info.ID, found.Store == "" && !used:
		return nil
	case !slices.Contains(info.Sources, found.Store):
		return fmt.Errorf("the MongoDB database was filled by the store %q, and this is %q: %w",
			found.Store, info.ID, errNotPaired)
	case used && found.Partitions != info.Partitions:
		return fmt.Errorf("the MongoDB database was filled by a store of %d partitions, and this one has %d; "+
			"the import brought every player, so give --mongo an empty database", found.Partitions, info.Partitions)
	}
	return nil
}

// Refusal says why the archive was not the store's at the last look, or returns nil.
func (t *Tier) Refusal() error {
	if why := t.refusal.Load(); why != nil {
		return *why
	}
	return nil
}

// attach checks that the store and the archive belong together and that the archive is not behind.
// It returns the archive's name.
func (t *Tier) attach(ctx context.Context) (string, error) {
	info := t.hot.Info()
	name, err := t.hot.PairedWith(ctx)
	if err != nil {
		return "", err
	}
	note, err := readWriteCount(ctx, t.hot, name)
	if err != nil {
		return "", err
	}
	pairing, used, err := t.archive.Pairing(ctx)
	if err == nil && name == "" && pairing.Archive == "" && !used {
		pairing, err = t.archive.Pair(ctx, t.newPairing(), false)
	}
	if err != nil {
		return "", err
	}
	refusal := CheckPairing(info, name, pairing, used)
	t.refusal.Store(&refusal)
	switch {
	case refusal != nil:
		// Redis may have lost all, and then these are its players. Or the URL is wrong: so tell no other node.
		if used && name == "" {
			t.hot.ExpectBitmaps()
		}
		return "", refusal
	case pairing.Store != info.ID:
		pairing, err = t.takeOver(ctx)
	case name == "" && !used: // else the bitmaps are lost
		err = t.hot.CreateBitmaps(ctx, pairing.Archive)
	}
	if err == nil && name == "" {
		err = t.hot.Pair(ctx, pairing.Archive)
	}
	if err == nil && (pairing.Writes < note.Writes || note.Loss != "") {
		err = t.confirmLoss(ctx, name)
	}
	if err != nil {
		return "", err
	}
	t.name.Store(&pairing.Archive)
	return pairing.Archive, nil
}

// takeOver gives an imported store its source's archive. The import made every player hot, so the bitmaps start empty.
// The archive's new name shuts the source out, and is the same on all nodes that start at once.
func (t *Tier) takeOver(ctx context.Context) (store.Pairing, error) {
	pairing := t.newPairing()
	pairing.Archive = pairing.Store
	if err := t.hot.CreateBitmaps(ctx, pairing.Archive); err != nil {
		return pairing, err
	}
	return t.archive.Pair(ctx, pairing, true)
}

func (t *Tier) newPairing() store.Pairing {
	return store.Pairing{Archive: rand.Text(), Store: t.hot.Info().ID, Partitions: t.partitions}
}

// attached is attach with no round trip once that has worked.
func (t *Tier) attached(ctx context.Context) (string, error) {
	if name := t.name.Load(); name != nil {
		return *name, nil
	}
	return t.attach(ctx)
}
