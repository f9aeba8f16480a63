package profiles

import (
	"context"
	"encoding/json"
	"time"

	"github.com/questd/questd/internal/store"
)

// eraseGuard outlasts any read that was under way at an erase, so that none can cache what it found.
const eraseGuard = time.Minute

// Name implements call.Tier.
func (*Keeper) Name() string { return "profile" }

// Export implements call.Tier.
func (k *Keeper) Export(ctx context.Context, player string) (json.RawMessage, error) {
	found, err := k.primary.get(ctx, player)
	profile, exists := found[player]
	switch {
	case err != nil || !exists:
		return nil, err
	case !json.Valid(profile.JSON):
		return json.Marshal(string(profile.JSON))
	}
	return profile.JSON, nil
}

// Erase implements call.Tier.
func (k *Keeper) Erase(ctx context.Context, player string) error {
	found, err := k.primary.get(ctx, player)
	if err != nil {
		return err
	}
	// A stamp is that of a profile that was written since the erase in the store.
	if read := k.load(ctx, []string{player})[0]; read.Err != nil || store.StampOf(fieldOf(read)) != 0 {
		return read.Err
	}
	version := found[player].Version
	if err := k.primary.remove(ctx, player, version); err != nil {
		return err
	}
	none := store.Profile{Version: max(version+1, time.Now().UnixMilli())}
	return k.remember(ctx, []store.CachedProfile{{Player: player, Profile: none, TTL: eraseGuard, Force: true}})
}
