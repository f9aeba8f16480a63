package testenv

import (
	"testing"
	"time"
)

const (
	patience  = 60 * time.Second // generous, for a loaded machine under the race detector
	pollEvery = 10 * time.Millisecond
	// A long wait polls more seldom, or it would take the processor from what it waits for.
	longestPause = 60 * time.Millisecond
)

// Eventually waits until holds is true, and fails the test if it never is.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > patience {
			t.Fatalf("gave up after %v waiting for: %s", patience, what)
		}
		time.Sleep(min(pollEvery+time.Since(began)/10, longestPause))
	}
}
