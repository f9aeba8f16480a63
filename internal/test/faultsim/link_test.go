package faultsim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/store"
)

var errCut = errors.New("the connection was cut")

// A message is one call on its way between a node and a server.
type message struct {
	from *node
	name string // orders the messages, and names them in the trace
	// run does the call on a copy of its arguments, and may be repeated. It returns how to hand over the result.
	run   func(context.Context) (deliver func())
	fail  func()
	reply chan func() // nil once the caller has been told of a failure
	ran   func()      // the result, while only its delivery is outstanding
}

// link is a node's way to the store. Each call waits until the world lets it through, or fails it.
type link struct {
	world *world
	node  *node
}

func (l link) send(name string, run func(context.Context) func(), fail func()) {
	reply := make(chan func(), 1)
	l.world.post(&message{from: l.node, name: name, run: run, fail: fail, reply: reply})
	(<-reply)()
}

func through[T any](l link, name string, call func(context.Context) (T, error)) (result T, err error) {
	l.send(name, func(ctx context.Context) func() {
		got, failure := call(ctx)
		return func() { result, err = got, failure }
	}, func() { err = errCut })
	return result, err
}

func (l link) do(name string, call func(context.Context) error) error {
	_, err := through(l, name, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

// batch sends a call whose items carry their own results. The engine reuses them, so a late call needs copies.
func batch[T any](l link, name string, items []*T, clone func(T) T, call func(context.Context, []*T), fail func(*T)) {
	copies := func(of []*T) (made []*T) {
		for _, item := range of {
			made = append(made, new(clone(*item)))
		}
		return made
	}
	sent := copies(items)
	l.send(name, func(ctx context.Context) func() {
		results := copies(sent)
		call(ctx, results)
		return func() {
			for i := range items {
				*items[i] = *results[i]
			}
		}
	}, func() {
		for _, item := range items {
			fail(item)
		}
	})
}

func (l link) Load(_ context.Context, reads []*store.Read) {
	batch(l, fmt.Sprint("load ", reads[0].Player, " of ", len(reads)), reads, func(r store.Read) store.Read {
		r.Names, r.Keys, r.Fields, r.Answers = slices.Clone(r.Names), slices.Clone(r.Keys), nil, nil
		return r
	}, l.world.store.Load, func(r *store.Read) { r.Err = errCut })
}

func (l link) Lock(_ context.Context, token string, locks []*store.Lock) {
	batch(l, fmt.Sprint("lock ", locks[0].Player, " of ", len(locks)), locks, func(lock store.Lock) store.Lock { return lock },
		func(ctx context.Context, locks []*store.Lock) {
			l.world.store.Lock(ctx, l.world.locks.current(token), locks)
			for _, lock := range locks {
				if lock.Held {
					l.world.locks.taken(token, lock.Player, lock.Partition)
				}
			}
		}, func(lock *store.Lock) { lock.Held, lock.Err = false, errCut })
}

func (l link) Commit(_ context.Context, token string, nowMs int64, writes []*store.Write) {
	batch(l, fmt.Sprint("commit ", writes[0].Player, " of ", len(writes)), writes, cloneWrite,
		func(ctx context.Context, writes []*store.Write) {
			l.world.commit(ctx, l.world.locks.spend(token, writes), nowMs, writes)
		}, func(w *store.Write) { w.Result, w.Err = store.Unknown, errCut })
}

func cloneWrite(w store.Write) store.Write {
	w.Fields, w.IDs = slices.Clone(w.Fields), slices.Clone(w.IDs)
	for i := range w.Fields {
		w.Fields[i].Value = slices.Clone(w.Fields[i].Value)
	}
	for i := range w.Outbox {
		w.Outbox[i] = slices.Clone(w.Outbox[i])
	}
	return w
}

func (l link) Resolve(_ context.Context, token string, partition int) ([]store.Result, error) {
	return through(l, fmt.Sprint("resolve ", token, " in ", partition), func(ctx context.Context) ([]store.Result, error) {
		return l.world.store.Resolve(ctx, l.world.locks.fix(token), partition)
	})
}

func (l link) TakeDue(_ context.Context, nowMs int64, hold time.Duration, each int) ([]string, error) {
	return through(l, "take timers", func(ctx context.Context) ([]string, error) { return l.world.store.TakeDue(ctx, nowMs, hold, each) })
}

func (l link) ReadOutbox(_ context.Context, outbox store.Outbox, partitions []int, each int) ([]store.Entry, error) {
	return through(l, "read outbox", func(ctx context.Context) ([]store.Entry, error) {
		return l.world.store.ReadOutbox(ctx, outbox, partitions, each)
	})
}

func (l link) ReadOutboxAfter(_ context.Context, outbox store.Outbox, partition int, seq int64, limit int) ([]store.Entry, error) {
	return through(l, "page outbox", func(ctx context.Context) ([]store.Entry, error) {
		return l.world.store.ReadOutboxAfter(ctx, outbox, partition, seq, limit)
	})
}

func (l link) TrimOutbox(_ context.Context, outbox store.Outbox, through map[int]int64) error {
	return l.do(fmt.Sprint("trim outbox through ", through), func(ctx context.Context) error {
		return l.world.store.TrimOutbox(ctx, outbox, through)
	})
}

func (l link) AddShares(_ context.Context, partition int, shares []store.Share) error {
	return l.do(fmt.Sprint("add shares of ", partition), func(ctx context.Context) error {
		return l.world.store.AddShares(ctx, partition, shares)
	})
}

func (l link) Sums(_ context.Context, names []string) ([]int64, error) {
	return through(l, fmt.Sprint("read sums ", names), func(ctx context.Context) ([]int64, error) { return l.world.store.Sums(ctx, names) })
}

func (l link) GetDocs(_ context.Context, names ...string) ([]store.Doc, error) {
	return through(l, fmt.Sprint("get ", names), func(ctx context.Context) ([]store.Doc, error) { return l.world.store.GetDocs(ctx, names...) })
}

func (l link) PutDoc(_ context.Context, doc store.Doc) (int64, error) {
	return through(l, "put "+doc.Name, func(ctx context.Context) (int64, error) { return l.world.store.PutDoc(ctx, doc) })
}

func (l link) ListDocs(_ context.Context, prefix string) ([]string, error) {
	return through(l, "list "+prefix, func(ctx context.Context) ([]string, error) { return l.world.store.ListDocs(ctx, prefix) })
}

// Lease gives every lease to everyone, as happens when a holder pauses. Nothing may rely on one for correctness.
func (link) Lease(_ context.Context, _ string, _ time.Duration, names ...string) ([]bool, error) {
	return slices.Repeat([]bool{true}, len(names)), nil
}

func (l link) Walk(_ context.Context, partition int, cursor string, limit int) (players []string, next string, err error) {
	l.send("walk", func(ctx context.Context) func() {
		page, after, failure := l.world.store.Walk(ctx, partition, cursor, limit)
		return func() { players, next, err = page, after, failure }
	}, func() { err = errCut })
	return players, next, err
}

func (l link) Pending(_ context.Context, player string) ([]store.Grant, error) {
	return through(l, "pending", func(ctx context.Context) ([]store.Grant, error) { return l.world.store.Pending(ctx, player) })
}

func (l link) CountPending(_ context.Context, player string) (int, error) {
	return through(l, "count", func(ctx context.Context) (int, error) { return l.world.store.CountPending(ctx, player) })
}

func (l link) Ack(_ context.Context, player string, ids []string) (int, error) {
	return through(l, "ack", func(ctx context.Context) (int, error) { return l.world.store.Ack(ctx, player, ids) })
}

func (l link) IDs(_ context.Context, player string, nowMs int64) ([]store.ID, error) {
	return through(l, "ids", func(ctx context.Context) ([]store.ID, error) { return l.world.store.IDs(ctx, player, nowMs) })
}

func (l link) Info() store.Info { return l.world.store.Info() }
