package registry

import (
	"context"
	"errors"
	"slices"
)

// errReplaced says that a list was imported or changed since it was read.
var errReplaced = errors.New("the list has been replaced")

// ListsOf names the lists that have a player.
func (r *Registry) ListsOf(ctx context.Context, player string) (names []string, err error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	for name, l := range r.lists.Load().lists {
		if l.ids.has(player) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Forget takes a player off every list. Each list that has the player is written anew.
func (r *Registry) Forget(ctx context.Context, player string) error {
	for {
		names, err := r.ListsOf(ctx, player)
		if err != nil || len(names) == 0 {
			return err
		}
		if err := r.forgetIn(ctx, names[0], player); err != nil && !errors.Is(err, errReplaced) {
			return err
		}
	}
}

func (r *Registry) forgetIn(ctx context.Context, name, player string) error {
	if err := r.importing.take(ctx); err != nil {
		return err
	}
	defer r.importing.give()
	old := r.lists.Load().lists[name]
	if old == nil || !old.ids.has(player) {
		return nil
	}
	l := &list{ListInfo: old.ListInfo, Import: newImport(r.opts.Now()), ids: old.ids.without(player), replaces: old.Import}
	l.Players = l.ids.len()
	var err error
	if l.Chunks, err = r.putBlob(ctx, l.prefix(), l.ids.encode()); err != nil {
		return err
	}
	return r.swapList(ctx, name, l)
}

func (s *idSet) without(id string) *idSet {
	rest := *s
	if n, ok := numberOf(id); ok {
		rest.numbers = slices.DeleteFunc(slices.Clone(s.numbers), func(other uint64) bool { return other == n })
	} else {
		hash := hashOf(id)
		rest.hashes = slices.DeleteFunc(slices.Clone(s.hashes), func(other idHash) bool { return other == hash })
	}
	return &rest
}
