package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/questd/questd/internal/store"
)

// neverRanReceipt is what Resolve leaves for a commit that never ran, and so must not.
const neverRanReceipt = "-"

// resultOfLetter reads commit.lua's letters.
var resultOfLetter = [256]store.Result{
	'c': store.Committed, 'f': store.Fenced, 's': store.Seen, 'i': store.TooManyIDs,
	'g': store.TooManyGrants, 'o': store.OutboxFull, 'm': store.OutOfMemory, 'x': store.Failed,
}

func readReceipt(receipt string, writes []*store.Write) error {
	if receipt == neverRanReceipt {
		for _, w := range writes {
			w.Result = store.Fenced
		}
		return nil
	}
	letters, details, _ := strings.Cut(receipt, "\n")
	if len(letters) != len(writes) {
		return fmt.Errorf("the token has committed %d writes already, and cannot commit these %d", len(letters), len(writes))
	}
	for i, w := range writes {
		w.Result = resultOfLetter[letters[i]]
	}
	for line := range strings.Lines(details) {
		number, detail, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 || n > len(writes) {
			return fmt.Errorf("a receipt is damaged at %q", line)
		}
		if w := writes[n-1]; w.Result == store.Failed {
			w.Err = errors.New(detail)
		} else {
			for i := range min(len(detail), len(w.IDs)) {
				w.IDs[i].Seen = detail[i] == '1'
			}
		}
	}
	return nil
}

// resolveScript returns a receipt, or stores one that keeps the commit from running. KEYS: the receipt.
// ARGV: neverRanReceipt, its span.
var resolveScript = newScript(`#!lua flags=allow-oom
return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET', 'PX', ARGV[2]) or ARGV[1]`)

// Resolve implements store.Players.
func (s *Store) Resolve(ctx context.Context, token string, partition int) ([]store.Result, error) {
	key := s.keys.in(partition).receipt(token)
	receipt, err := s.runOne(ctx, resolveScript, []any{key}, neverRanReceipt, store.ReceiptTTL.Milliseconds()).Text()
	if err != nil || receipt == neverRanReceipt {
		return nil, err
	}
	letters, _, _ := strings.Cut(receipt, "\n")
	results := make([]store.Result, len(letters))
	for i := range results {
		results[i] = resultOfLetter[letters[i]]
	}
	return results, nil
}

// maxSpent bounds a partition's spent receipts. Those past it are left to expire.
const maxSpent = 1024

// spentReceipts are the keys of receipts whose replies have arrived. The partition's next commit deletes them.
type spentReceipts struct {
	mu   sync.Mutex
	keys []string
}

func (r *spentReceipts) add(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.keys) < maxSpent {
		r.keys = append(r.keys, key)
	}
}

// take leaves out the receipt of the commit in hand, which is spent if its token is being used again.
func (r *spentReceipts) take(own string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := r.keys
	r.keys = nil
	return slices.DeleteFunc(keys, func(key string) bool { return key == own })
}
