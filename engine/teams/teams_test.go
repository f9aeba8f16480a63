package teams

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// brokenSums fails to add one partition's shares while it is told to.
type brokenSums struct {
	store.Store
	broken atomic.Bool
}

func (s *brokenSums) AddShares(ctx context.Context, partition int, shares []store.Share) error {
	if partition == 1 && s.broken.Load() {
		return errors.New("the shard is down")
	}
	return s.Store.AddShares(ctx, partition, shares)
}

func postShares(t *testing.T, s store.Store, partition, entries int, lines string) {
	t.Helper()
	poster, _ := s.(interface {
		PostOutbox(ctx context.Context, outbox store.Outbox, partition int, lines []byte) (int64, error)
	})
	for range entries {
		if _, err := poster.PostOutbox(t.Context(), store.TeamOutbox, partition, []byte(lines)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSummedTimeCoversEveryPartitionOfTheFleet(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		const nowMs, share = 1_800_000_000_000, `{"s":"raid","n":1}` + "\n"
		log, sums := slog.New(slog.DiscardHandler), &brokenSums{Store: s}
		c := New(Options{
			Store: sums, Partitions: s.Info().Partitions, Log: log,
			Share:   func() []int { return []int{0} },
			Now:     func() time.Time { return time.UnixMilli(nowMs) },
			Damaged: prometheus.NewCounter(prometheus.CounterOpts{Name: "damaged"}),
		})
		postShares(t, s, 0, 1, "damaged\n"+share)
		postShares(t, s, 1, 1, share)
		postShares(t, s, 2, 2*sharesPerRound+1, share)

		sums.broken.Store(true)
		if c.Await(t.Context(), nowMs, 4*time.Second) == nil || c.SummedMs() != 0 {
			t.Error("the sums were called complete while a partition could not be carried")
		}
		sums.broken.Store(false)
		if err := c.Await(t.Context(), nowMs, 4*time.Second); err != nil {
			t.Fatal(err)
		}
		if got, err := s.Sums(t.Context(), []string{"raid"}); err != nil || got[0] != 2*sharesPerRound+3 {
			t.Errorf("the sum is %v: %v", got, err)
		}

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if c.Await(ended, nowMs+1, 4*time.Second) == nil {
			t.Error("the sums were called complete for a time that has not come")
		}
	})
}
