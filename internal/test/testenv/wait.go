package testenv

import (
	"testing"
	"time"
)

const (
	patience  = 60 * time.Second // generous, for a loaded machine under the race detector
	pollEvery = 10 * time.Millisecond
)

// Eventually waits until holds is true, and fails the test if it never is.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v waiting for: %s", patience, what)
		}
		time.Sleep(pollEvery)
	}
}
