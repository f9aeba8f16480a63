package testenv

import (
	"testing"
	"time"

	"go.uber.org/goleak"
)

// leakPatience is below the idle timeouts of HTTP connections, which would hide one that was left open.
const leakPatience = 20 * time.Second

// NoLeaks is goleak.VerifyNone with time for a loaded machine: that one waits under a second.
func NoLeaks(t testing.TB, ignore ...goleak.Option) {
	t.Helper()
	err := goleak.Find(ignore...)
	for deadline := time.Now().Add(leakPatience); err != nil && time.Now().Before(deadline); {
		err = goleak.Find(ignore...)
	}
	if err != nil {
		t.Error(err)
	}
}
