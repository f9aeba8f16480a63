package coldsink

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
)

// sunkCopy returns a player's copy, with Rev 0 unless the player is sunk. hotRev is 0 unless the player is hot.
func (t *Tier) sunkCopy(ctx context.Context, player string) (sunk store.Copy, hotRev int64, err error) {
	locations, err := t.hot.Locate(ctx, []string{player})
	if err != nil {
		return sunk, 0, err
	}
	if l := locations[0]; !isSunk(l) || !l.Marked && !l.Lost {
		return sunk, l.Rev, nil
	}
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	docs, err := t.get(ctx, player)
	switch {
	case err != nil:
		return sunk, 0, err
	case docs[0].Live():
		return docs[0].Copy, 0, docs[0].Err
	case locations[0].Marked:
		return sunk, 0, documentError(&docs[0])
	}
	return sunk, 0, nil
}

// Locate says where a player is, and thaws nobody.
func (t *Tier) Locate(ctx context.Context, player string) (call.PlayerTier, error) {
	switch sunk, hotRev, err := t.sunkCopy(ctx, player); {
	case hotRev != 0:
		return call.PlayerTier{Tier: "hot", Revision: hotRev}, err
	case sunk.Rev != 0:
		return call.PlayerTier{Tier: "cold", Revision: sunk.Rev, ActiveAt: time.UnixMilli(sunk.ActiveMs).UTC()}, err
	default:
		return call.PlayerTier{Tier: "none"}, err
	}
}

// Peek completes a Cold read of all fields from the document, and thaws nobody.
func (t *Tier) Peek(ctx context.Context, read *store.Read) {
	for read.Cold && read.Err == nil {
		sunk, hotRev, err := t.sunkCopy(ctx, read.Player)
		if hotRev == 0 {
			read.Rev, read.Fields, read.Cold, read.Err = sunk.Rev, sunk.Fields, false, err
		} else { // thawed since the read
			t.hot.Load(ctx, []*store.Read{read})
		}
	}
}

// Name implements call.Tier.
func (t *Tier) Name() string { return "cold" }

// Export implements call.Tier. It says only that the player is sunk: a dump gets the fields through Peek, and so
// has the same shape in both tiers. A hot player's document is left out, as an older form of what Redis holds.
func (t *Tier) Export(ctx context.Context, player string) (json.RawMessage, error) {
	found, err := t.Locate(ctx, player)
	if err != nil || found.Tier != "cold" {
		return nil, err
	}
	return json.Marshal(found)
}

// Erase implements call.Tier. The erase in the store has already made the document count as absent, and if this
// fails the job removes it later.
func (t *Tier) Erase(ctx context.Context, player string) error {
	erasure, err := t.erasureOf(ctx, player)
	if err != nil || erasure.Stamp == "" {
		return err
	}
	before, err := t.get(ctx, player)
	if err != nil {
		return err
	}
	// No copy is made while a note stands. So if it stood throughout, the document is the erased
	// player's, and not that of one who has started afresh.
	if still, err := t.erasureOf(ctx, player); err != nil || still != erasure {
		return err
	}
	rev := max(before[0].Rev+1, erasure.Rev+1)
	if before[0].Erased {
		rev = max(before[0].Rev, erasure.Rev+1)
	}
	// A tombstone, since a sink that read the player before the erase may still write.
	if err := t.archive.Bury(ctx, player, rev); err != nil {
		return err
	}
	if err := t.countWrite(ctx); err != nil { // or a backup could bring the player back
		return err
	}
	if after, err := t.get(ctx, player); err != nil {
		return err
	} else if after[0].Rev < rev {
		return errors.New("a sink wrote the player's document at the same moment; erase again")
	}
	return t.hot.EndErasure(ctx, erasure, erasure.Rev == 0 && before[0].Live())
}

func (t *Tier) erasureOf(ctx context.Context, player string) (store.Erasure, error) {
	locations, err := t.hot.Locate(ctx, []string{player})
	if err != nil {
		return store.Erasure{}, err
	}
	return locations[0].Erased, nil
}
