package faultsim

import (
	"context"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/store"
)

// coldLink is a node's way to the steps of a sink and a thaw. Repairs are not simulated, and would panic.
type coldLink struct {
	link
	repairs
	hot store.Sinkable
}

type repairs struct{ store.Sinkable }

func (l coldLink) PairedWith(context.Context) (string, error) {
	return through(l.link, "paired with", l.hot.PairedWith)
}

func (l coldLink) Idle(_ context.Context, partition int, after store.Activity, untilMs int64, limit int) ([]store.Activity, error) {
	return through(l.link, "list idle", func(ctx context.Context) ([]store.Activity, error) {
		return l.hot.Idle(ctx, partition, after, untilMs, limit)
	})
}

func (l coldLink) Snapshots(_ context.Context, players []string) ([]store.Snapshot, error) {
	return through(l.link, fmt.Sprint("snapshot ", players), func(ctx context.Context) ([]store.Snapshot, error) { return l.hot.Snapshots(ctx, players) })
}

func (l coldLink) Evict(_ context.Context, archive string, copies []store.Copy) ([]store.Hindrance, error) {
	return through(l.link, "evict "+copies[0].Player, func(ctx context.Context) ([]store.Hindrance, error) {
		hindrances, err := l.hot.Evict(ctx, archive, copies)
		for i, hindrance := range hindrances {
			if hindrance == store.Unhindered {
				l.world.note("sunk", "%s", copies[i].Player)
			}
		}
		return hindrances, err
	})
}

func (l coldLink) thawStep(name string, thawings []*store.Thawing, step func(context.Context, []*store.Thawing)) {
	if len(thawings) > 0 {
		batch(l.link, name+thawings[0].Player, thawings, func(t store.Thawing) store.Thawing { return t }, step, func(t *store.Thawing) { t.Err = errCut })
	}
}

func (l coldLink) Claim(_ context.Context, archive, token string, thawings []*store.Thawing) {
	l.thawStep("claim ", thawings, func(ctx context.Context, thawings []*store.Thawing) {
		l.hot.Claim(ctx, archive, l.world.locks.current(token), thawings)
		for _, t := range thawings {
			if t.Err == nil && t.Hindrance == store.Unhindered {
				l.world.locks.taken(token, t.Player, store.PartitionOf(t.Player, partitions))
			}
		}
	})
}

func (l coldLink) Restore(_ context.Context, token string, thawings []*store.Thawing) {
	l.thawStep("restore ", thawings, func(ctx context.Context, thawings []*store.Thawing) {
		locks := &l.world.locks
		l.hot.Restore(ctx, locks.current(token), thawings)
		locks.held = slices.DeleteFunc(locks.held, func(h heldLock) bool { return h.token == token })
	})
}

func (l coldLink) Locate(_ context.Context, players []string) ([]store.Location, error) {
	return through(l.link, fmt.Sprint("locate ", players), func(ctx context.Context) ([]store.Location, error) { return l.hot.Locate(ctx, players) })
}

// archiveLink is a node's way to MongoDB.
type archiveLink struct {
	store.Archive
	link link
}

func (a archiveLink) Pairing(context.Context) (pairing store.Pairing, used bool, err error) {
	a.link.send("read pairing", func(ctx context.Context) func() {
		found, holds, failure := a.Archive.Pairing(ctx)
		return func() { pairing, used, err = found, holds, failure }
	}, func() { err = errCut })
	return pairing, used, err
}

func (a archiveLink) Put(_ context.Context, copies []store.Copy) error {
	return a.link.do(fmt.Sprint("put copies: ", len(copies)), func(ctx context.Context) error { return a.Archive.Put(ctx, copies) })
}

func (a archiveLink) Get(_ context.Context, archive string, writes int64, players []string) ([]store.Archived, error) {
	return through(a.link, fmt.Sprint("get copies ", players), func(ctx context.Context) ([]store.Archived, error) {
		return a.Archive.Get(ctx, archive, writes, players)
	})
}

func (a archiveLink) List(_ context.Context, partition int, after string, limit int) ([]string, error) {
	return through(a.link, "list copies", func(ctx context.Context) ([]string, error) { return a.Archive.List(ctx, partition, after, limit) })
}
