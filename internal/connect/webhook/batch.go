package webhook

import (
	"bytes"
	"time"
)

// A body stays within these, unless one item alone is larger. Common web frameworks stop at 100 kB.
const (
	MaxBatchItems = 256
	MaxBatchBytes = 64 << 10
)

// Body wraps JSON values as {"name":[…]}.
func Body(name string, items [][]byte) []byte {
	body := append([]byte(`{"`+name+`":[`), bytes.Join(items, []byte{','})...)
	return append(body, "]}"...)
}

// Fit returns how many of the first items fill one of `shares` equal shares of a body: at least one, if there is any.
func Fit(items [][]byte, shares int) int {
	size := 0
	for i, item := range items {
		size += len(item) + 1
		if i > 0 && (i >= MaxBatchItems/shares || size > MaxBatchBytes/shares) {
			return i
		}
	}
	return len(items)
}

// Backoff is the wait after so many failures in a row: a second, then doubling up to limit.
func Backoff(failures int, limit time.Duration) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 20), limit)
}
