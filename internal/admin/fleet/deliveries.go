package fleet

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/questd/questd/internal/store"
)

// grantInterest covers a delivery and its first retry.
const grantInterest = 2 * time.Second

// Deliveries says where a node looks for rewards to deliver: in its share, and wherever it has just
// granted one, so that a reward need not wait for another node's poll.
type Deliveries struct {
	roster *Roster
	born   time.Time
	until  []atomic.Int64 // by partition, as time since born
}

// NewDeliveries is for a store with this many partitions.
func NewDeliveries(roster *Roster, partitions int) *Deliveries {
	return &Deliveries{roster: roster, born: time.Now(), until: make([]atomic.Int64, partitions)}
}

// Granted notes a commit with a grant. It never blocks.
func (d *Deliveries) Granted(player string) {
	d.until[store.PartitionOf(player, len(d.until))].Store(int64(time.Since(d.born) + grantInterest))
}

// Partitions lists those to poll now.
func (d *Deliveries) Partitions() []int {
	partitions, now := slices.Clone(d.roster.Share(Rewards)), int64(time.Since(d.born))
	for partition := range d.until {
		if d.until[partition].Load() > now {
			partitions = append(partitions, partition)
		}
	}
	slices.Sort(partitions)
	return slices.Compact(partitions)
}
