package registry

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
)

// MaxAdmitted bounds def.AdmittedList, which is written anew for each player.
const MaxAdmitted = 100_000

// Admit puts a player on def.AdmittedList, so that no node drops their events for an audience that they are outside.
func (r *Registry) Admit(ctx context.Context, player string) error {
	for {
		if err := r.Refresh(ctx); err != nil || r.Has(def.AdmittedList, player) {
			return err
		}
		if err := r.addAdmitted(ctx, player); !errors.Is(err, errReplaced) {
			return err
		}
	}
}

func (r *Registry) addAdmitted(ctx context.Context, player string) (err error) {
	if err := r.importing.take(ctx); err != nil {
		return err
	}
	defer r.importing.give()
	now := r.opts.Now().UTC().Truncate(time.Second)
	l := &list{ListInfo: ListInfo{Name: def.AdmittedList, Time: now}, Import: newImport(now), ids: &idSet{}}
	l.replaces = noImport
	if old := r.lists.Load().lists[def.AdmittedList]; old != nil {
		l.ids, l.replaces = &idSet{slices.Clone(old.ids.numbers), slices.Clone(old.ids.hashes)}, old.Import
	}
	if l.ids.len() >= MaxAdmitted {
		return fault.New(fault.LimitExceeded, "%d players have been admitted, which is the limit; use a list", MaxAdmitted)
	}
	l.ids.add(player)
	l.ids.sort()
	l.Players = l.ids.len()
	if l.Chunks, err = r.putBlob(ctx, l.prefix(), l.ids.encode()); err != nil {
		return err
	}
	return r.swapList(ctx, l.Name, l)
}
