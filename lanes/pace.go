package lanes

import (
	"sync/atomic"
	"time"
)

const (
	// A turn that costs floodCost is far more than one player's play.
	floodCost = 64
	// pauseFactor leaves a flooding player a tenth of the time.
	pauseFactor = 9
	maxPause    = 250 * time.Millisecond
	// sharedFor is how long after an ordinary turn the pool still counts as serving others.
	sharedFor = time.Second
)

// pacer makes a player who floods pause between turns while others are being served. It spans
// the lanes, because they share the store and the processors. A flood that harms nobody runs at full speed.
type pacer struct {
	born        time.Time
	sharedUntil atomic.Int64 // a time.Duration since born
}

// pause returns how long a player waits after a turn that was part of a batch.
func (p *pacer) pause(turnCost, batchCost int, took time.Duration, now time.Time) time.Duration {
	age := now.Sub(p.born)
	left := time.Duration(p.sharedUntil.Load()) - age
	switch {
	case turnCost >= floodCost && left > 0:
		return min(pauseFactor*took*time.Duration(turnCost)/time.Duration(batchCost), maxPause)
	case turnCost < floodCost && left < sharedFor/2: // seldom written, since every lane reads it
		p.sharedUntil.Store(int64(age + sharedFor))
	}
	return 0
}
