package storetest

import (
	"context"
	"slices"
	"sync"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
)

// WithReceipts is for tests that lose or repeat commits. The embedded store does neither by itself, so it keeps no
// receipts, and gets them here. Any other store is returned as it is.
func WithReceipts(s store.Store) store.Store {
	if _, embedded := s.(*filestore.Store); !embedded {
		return s
	}
	return &receiptKeeper{Store: s, receipts: map[receiptKey][]store.Write{}}
}

type receiptKey struct {
	token     string
	partition int
}

type receiptKeeper struct {
	store.Store
	mu       sync.Mutex
	receipts map[receiptKey][]store.Write // nil for a commit that Resolve has ruled out
}

func (k *receiptKeeper) Commit(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var fresh, unlocks []*store.Write
	places := map[int]int{}
	for _, w := range writes {
		receipt, used := k.receipts[receiptKey{token, w.Partition}]
		if !used {
			fresh = append(fresh, w)
			continue
		}
		unlocks = append(unlocks, &store.Write{Player: w.Player, Partition: w.Partition})
		w.Result, w.Err = store.Fenced, nil
		if place := places[w.Partition]; place < len(receipt) {
			w.Result = receipt[place].Result
			copy(w.IDs, receipt[place].IDs)
		}
		places[w.Partition]++
	}
	k.Store.Commit(ctx, token, nowMs, slices.Concat(fresh, unlocks))
	for _, w := range fresh {
		key := receiptKey{token, w.Partition}
		k.receipts[key] = append(k.receipts[key], store.Write{Result: w.Result, IDs: slices.Clone(w.IDs)})
	}
}

func (k *receiptKeeper) Resolve(_ context.Context, token string, partition int) (results []store.Result, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := receiptKey{token, partition}
	if _, used := k.receipts[key]; !used {
		k.receipts[key] = nil
	}
	for _, w := range k.receipts[key] {
		results = append(results, w.Result)
	}
	return results, nil
}
