package filestore

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/questd/questd/internal/store"
)

// receiptsKept can be small. No reply is lost within a process: Commit answers Unknown only when it
// wrote nothing, which is also what Resolve says of a receipt that it cannot find.
const receiptsKept = 8192

type receiptKey struct {
	token     string
	partition int
}

// receipt is what a commit did in one partition.
type receipt struct {
	done    chan struct{}  // closed once the rest is final
	results []store.Result // nil if it never ran
	seen    map[[2]int]bool
}

type receiptBook struct {
	recent *lru.Cache[receiptKey, *receipt]
}

func newReceiptBook() *receiptBook {
	recent, _ := lru.New[receiptKey, *receipt](receiptsKept) // fails only for a size below 1
	return &receiptBook{recent}
}

// claim returns the receipt of (token, partition). The caller who is first must close its done.
func (b *receiptBook) claim(token string, partition int) (r *receipt, first bool) {
	r = &receipt{done: make(chan struct{})}
	if earlier, found, _ := b.recent.PeekOrAdd(receiptKey{token, partition}, r); found {
		return earlier, false
	}
	return r, true
}

func (r *receipt) record(writes []*store.Write) {
	r.results = make([]store.Result, len(writes))
	for i, w := range writes {
		r.results[i] = w.Result
		if w.Result != store.Seen {
			continue
		}
		if r.seen == nil {
			r.seen = map[[2]int]bool{}
		}
		for j, id := range w.IDs {
			r.seen[[2]int{i, j}] = id.Seen
		}
	}
}

// replay answers a commit whose token has been used.
func (r *receipt) replay(writes []*store.Write) {
	<-r.done
	for i, w := range writes {
		w.Result, w.Err = store.Fenced, nil
		if len(r.results) == len(writes) {
			w.Result = r.results[i]
		}
		for j := range w.IDs {
			w.IDs[j].Seen = r.seen[[2]int{i, j}]
		}
	}
}

// Resolve implements store.Players.
func (s *Store) Resolve(ctx context.Context, token string, partition int) ([]store.Result, error) {
	r, first := s.receipts.claim(token, partition)
	if first {
		close(r.done)
	}
	select {
	case <-r.done:
		return slices.Clone(r.results), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
