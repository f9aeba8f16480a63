package rewards

import (
	"sync"
	"time"

	"github.com/questd/questd/internal/connect/webhook"
)

const (
	// So many first tries that fail in a row show that it is the receiver, and not what was sent.
	downAfter = 16
	// maxPause is short since a probe costs the receiver little, and everyone waits for it.
	maxPause = 4 * time.Second
)

// gate backs all of a node's deliveries off while the receiver fails. It runs on the machine's clock.
type gate struct {
	mu       sync.Mutex
	failures int       // since the last success
	pauses   int       // since the last success
	probeAt  time.Time // the end of the last pause
	askedFor time.Time // the end of the receiver's Retry-After, which a success does not lift
}

func (g *gate) succeeded() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failures, g.pauses, g.probeAt = 0, 0, time.Time{}
}

// failed counts against the receiver. A retry cannot bring it down, as its own grant may be at fault.
func (g *gate) failed(retry bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !retry {
		g.failures++
	}
	if g.failures >= downAfter && time.Now().After(g.probeAt) {
		g.pauses++
		g.probeAt = time.Now().Add(webhook.Backoff(g.pauses, maxPause))
	}
}

// holdOff sends nothing for as long as the receiver has asked.
func (g *gate) holdOff(span time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	until := time.Now().Add(span)
	if until.After(g.askedFor) {
		g.askedFor = until
	}
}

// down reports that only probes should be sent.
func (g *gate) down() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failures >= downAfter
}

// heldOff reports that a Retry-After is running.
func (g *gate) heldOff() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.askedFor)
}

// shut reports that no delivery should start now.
func (g *gate) shut() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.askedFor) || time.Now().Before(g.probeAt)
}
