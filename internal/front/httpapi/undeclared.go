package httpapi

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/codec/intake"
)

// MaxUndeclared bounds Tally.Undeclared.
const MaxUndeclared = 20

// catchUpTimeout bounds a router's look at the store: the events are applied, and their answer must not wait long.
const catchUpTimeout = time.Second

// undeclared tells a misspelt attribute, which is a mistake, from an event that no quest happens to want.
func (a *api) undeclared(ctx context.Context, items []intake.Item) []string {
	if a.Registry == nil {
		return nil
	}
	names := lackedBy(a.Registry.Live(), items)
	if len(names) == 0 || !a.routing {
		return names
	}
	// A router's catalog may be behind that of the node which took the events.
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	if a.Registry.Refresh(ctx) != nil {
		return nil
	}
	return lackedBy(a.Registry.Live(), items)
}

func lackedBy(live *index.Index, items []intake.Item) (names []string) {
	for i := 0; i < len(items) && len(names) < MaxUndeclared; i++ {
		ev := &items[i].Event
		if items[i].Err != nil || live.Declares(ev) {
			continue
		}
		name := ev.Attr
		if ev.HasKey {
			name = fmt.Sprint(ev.Key)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
