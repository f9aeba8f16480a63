package storetest

import (
	"math/rand/v2"
	"testing"

	"github.com/questd/questd/internal/store"
)

// A player goes from a few ids to many and back, so that a store passes through each of its layouts.
func TestIDsAgreeWithAMap(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		random, untilMs, most := rand.New(rand.NewPCG(1, 2)), map[store.IDDigest]int64{}, 0
		for step := range 700 {
			burst, pauseS := 2, int64(40)
			if step/100 == 3 {
				burst, pauseS = 40, 2
			} else if step >= 500 {
				pauseS = 4000
			}
			d.nowMs += 1000 * random.Int64N(pauseS)
			w, want := &store.Write{Player: "p", Fence: store.Unfenced}, store.Committed
			first := random.IntN(1 + step*burst*burst/2)
			for n := first; n <= first+random.IntN(burst); n++ {
				w.IDs = append(w.IDs, store.ID{Digest: idDigest(n), UntilMs: d.nowMs + []int64{60_000, 1_800_000, 86_400_000}[n%7/3]})
				if untilMs[idDigest(n)] > d.nowMs {
					want = store.Seen
				}
			}
			d.write(want, w)
			for _, id := range w.IDs {
				if equal(t, "seen", id.Seen, untilMs[id.Digest] > d.nowMs); want == store.Committed {
					untilMs[id.Digest] = id.UntilMs
				}
			}
			if step%20 == 0 {
				live := 0
				for _, ms := range untilMs {
					if ms > d.nowMs {
						live++
					}
				}
				equal(t, "live ids", len(d.liveIDs("p")), live)
				most = max(most, live)
			}
		}
		if most < 500 {
			t.Errorf("the player never had more than %d ids", most)
		}
	})
}
