package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
)

// MaxPartitions is the most that a store may have. Polls visit every partition.
const MaxPartitions = 4096

// NewInfo makes the identity of a new store. With 0 partitions it has DefaultPartitions.
func NewInfo(partitions int) (Info, error) {
	if partitions < 0 || partitions > MaxPartitions {
		return Info{}, fmt.Errorf("a store has 1 to %d partitions, not %d", MaxPartitions, partitions)
	}
	secret := make([]byte, 32)
	rand.Read(secret)
	return Info{ID: rand.Text(), Format: Format, Partitions: cmp.Or(partitions, DefaultPartitions), Secret: secret}, nil
}

// Check says whether this release can use the store, with the partitions asked for; 0 accepts any number.
func (i Info) Check(partitions int) error {
	switch {
	case i.Format > Format:
		return fmt.Errorf("the store has format %d, and this questd reads only up to %d: upgrade questd", i.Format, Format)
	case i.Format < 1 || i.ID == "" || i.Partitions < 1 || i.Partitions > MaxPartitions || len(i.Secret) == 0:
		return fmt.Errorf("the store's description of itself is damaged (format %d, %d partitions)", i.Format, i.Partitions)
	case partitions != 0 && partitions != i.Partitions:
		return fmt.Errorf("the store was created with %d partitions, which cannot be changed to %d", i.Partitions, partitions)
	}
	return nil
}

// CheckClock refuses to run a real store with a test clock, or a test store as if it were real.
func (i Info) CheckClock(testClock bool) error {
	switch {
	case testClock && !i.TestClock:
		return errors.New("--test-clock: this store was created without it, and can never have one; " +
			"use a new --data folder or --redis-prefix")
	case i.TestClock && !testClock:
		return errors.New("this is a test store, whose clock can be moved: give --test-clock, or use another store")
	}
	return nil
}

// OrDefaults fills in the limits that are 0.
func (l Limits) OrDefaults() Limits {
	return Limits{
		IDs: cmp.Or(l.IDs, DefaultLimits.IDs), OutboxEntries: cmp.Or(l.OutboxEntries, DefaultLimits.OutboxEntries),
	}
}

// KeepMs is how long, on its own clock, a store keeps what a caller needs until untilMs.
func KeepMs(nowMs, untilMs int64) int64 {
	const (
		skewMs    = int64(time.Minute / time.Millisecond) // a node whose clock is behind still needs it
		centuryMs = int64(100 * 365 * 24 * time.Hour / time.Millisecond)
	)
	return min(max(untilMs, nowMs), nowMs+centuryMs) - nowMs + skewMs
}
