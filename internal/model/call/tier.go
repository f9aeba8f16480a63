package call

import (
	"context"
	"encoding/json"
	"strings"
)

// Tier keeps something about players outside the store, so an export or an erase must reach it too.
type Tier interface {
	// Name is the tier's key in an export.
	Name() string
	// Export returns nil if the tier holds nothing about the player. With a LeftOut it returns what it did reach.
	Export(ctx context.Context, player string) (json.RawMessage, error)
	// Erase follows the erase in the store, and may be repeated.
	Erase(ctx context.Context, player string) error
}

// LeftOut names the places that an export could not reach.
type LeftOut []string

func (l LeftOut) Error() string { return strings.Join(l, "; ") }
