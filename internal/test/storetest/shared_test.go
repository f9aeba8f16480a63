package storetest

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

func (d *driver) sums(names ...string) []int64 {
	d.t.Helper()
	totals, err := d.Sums(d.t.Context(), names)
	d.check(err)
	return totals
}

func (d *driver) share(partition int, shares ...store.Share) {
	d.t.Helper()
	d.check(d.AddShares(d.t.Context(), partition, shares))
}

func TestShares(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		shares := []store.Share{{Sum: "a", Seq: 9, Amount: 1}, {Sum: "{b}", Seq: 9, Amount: 1<<60 + 1}, {Sum: "a", Seq: 10, Amount: 10}}
		d.share(0, shares[:2]...)
		d.share(0, shares...)
		d.share(0, shares...)
		d.share(1, store.Share{Sum: "a", Seq: 1, Amount: 100})
		equal(t, "once each", d.sums("a", "nobody", "{b}"), []int64{111, 0, 1<<60 + 1})

		for seq := range int64(3) {
			d.share(0, store.Share{Sum: "high", Seq: seq, Amount: math.MaxInt64 - 1}, store.Share{Sum: "low", Seq: seq, Amount: math.MinInt64 + 1})
		}
		equal(t, "at the limits", d.sums("high", "low"), []int64{math.MaxInt64, math.MinInt64})
	})
}

func TestSumsAreKeptAfterTheLastShare(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		const short = 50 * time.Millisecond
		d.share(0,
			store.Share{Sum: "ever", Seq: 1, Amount: 1, Keep: short}, store.Share{Sum: "long", Seq: 1, Amount: 1, Keep: short},
			store.Share{Sum: "ever", Seq: 2, Amount: 1}, store.Share{Sum: "long", Seq: 2, Amount: 1, Keep: time.Hour})
		d.share(0, store.Share{Sum: "short", Seq: 3, Amount: 1, Keep: short})
		testenv.Eventually(t, "the sum's expiry", func() bool { return d.sums("short")[0] == 0 })
		equal(t, "the others", d.sums("ever", "long"), []int64{2, 2})
	})
}

func TestDocs(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		put := func(name string, rev int64, data []byte) int64 {
			t.Helper()
			rev, err := d.PutDoc(t.Context(), store.Doc{Name: name, Rev: rev, Data: data})
			d.check(err)
			return rev
		}
		conflict := func(name string, rev int64, data []byte) {
			t.Helper()
			_, err := d.PutDoc(t.Context(), store.Doc{Name: name, Rev: rev, Data: data})
			equal(t, "conflict", errors.Is(err, store.ErrConflict), true)
		}
		equal(t, "revisions", []int64{put("a", 0, []byte("1")), put("a", 1, []byte("2")), put("a", store.AnyRev, []byte("\x003"))}, []int64{1, 2, 3})
		conflict("a", 0, []byte("x"))
		conflict("a", 2, []byte("\x003"))
		conflict("a", 2, nil)
		conflict("none", 1, []byte("x"))
		put("empty", 0, []byte{})
		docs, err := d.GetDocs(t.Context(), "none", "a", "empty")
		d.check(err)
		equal(t, "docs", docs, []store.Doc{{Name: "none"}, {Name: "a", Rev: 3, Data: []byte("\x003")}, {Name: "empty", Rev: 1, Data: []byte{}}})

		equal(t, "deleted", put("a", 3, nil), 0)
		equal(t, "a revision never comes twice", put("a", 0, []byte("1")), 4)

		for _, name := range []string{"l*/b", "l*/名", "l*/", "l*/a", "lx/a", "L*/a", "l*/gone"} {
			put(name, 0, []byte("x"))
		}
		put("l*/gone", store.AnyRev, nil)
		names, err := d.ListDocs(t.Context(), "l*/")
		d.check(err)
		equal(t, "names", names, []string{"l*/", "l*/a", "l*/b", "l*/名"})
	})
}

func TestOneOfRacingPutsWins(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		var wins atomic.Int32
		var group sync.WaitGroup
		for range 16 {
			group.Go(func() {
				if _, err := d.PutDoc(t.Context(), store.Doc{Name: "a", Data: []byte("same")}); err == nil {
					wins.Add(1)
				} else if !errors.Is(err, store.ErrConflict) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		equal(t, "winners", wins.Load(), 1)
	})
}

func TestLeases(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		lease := func(owner string, ttl time.Duration, names ...string) []bool {
			held, err := d.Lease(t.Context(), owner, ttl, names...)
			d.check(err)
			return held
		}
		equal(t, "free", lease("me", time.Hour, "a", "b"), []bool{true, true})
		equal(t, "rival", lease("rival", time.Hour, "a", "c"), []bool{false, true})
		equal(t, "given up", lease("me", 0, "b", "c"), []bool{false, false})
		equal(t, "only my own were", lease("third", time.Hour, "a", "b", "c"), []bool{false, true, false})
		equal(t, "renewed", lease("me", time.Millisecond, "a"), []bool{true})
		testenv.Eventually(t, "the lease's expiry", func() bool { return lease("rival", time.Hour, "a")[0] })
	})
}
