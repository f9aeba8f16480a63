package hfsm_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/bits-and-blooms/bitset"
	"pgregory.net/rapid"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line, read later, can ask for other seeds and more runs.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func script(t *rapid.T) (first string, steps []step) { return dice{t: t}.script() }

func (d dice) script() (first string, steps []step) {
	first = d.catalog()
	for range 5 + d.upTo(40) {
		steps = append(steps, d.step())
	}
	return first, steps
}

func TestEveryInputComesToRestAndNoRewardIsMadeTwice(t *testing.T) {
	paid := 0
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		w := newWorld(t, first, true)
		for _, s := range steps {
			w.play(s)
		}
		w.leaveAlone(10 * 24 * time.Hour)
		ids := map[string]effect.Grant{}
		for _, grant := range w.grants {
			if twin, seen := ids[grant.ID]; seen {
				t.Fatalf("paid twice:\n%+v\n%+v", twin, grant)
			}
			ids[grant.ID] = grant
		}
		paid += len(ids)
	})
	if paid < 100 {
		t.Errorf("only %d grants in all, so the runs prove little", paid)
	}
}

func TestStoringAndReloadingChangesNoResult(t *testing.T) {
	idle := uint(0)
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		kept, reloaded, cached := newWorld(t, first, false), newWorld(t, first, true), newWorld(t, first, true)
		kept.watched, cached.idle = true, new(bitset.BitSet)
		for i, s := range append(steps, step{request: &call.Request{Op: call.Quests}}) {
			kept.play(s)
			for _, other := range []*world{reloaded, cached} {
				other.play(s)
				if !slices.Equal(kept.grants, other.grants) {
					t.Fatalf("step %d\nin memory: %+v\nreloaded:  %+v", i, kept.grants, other.grants)
				}
				other.grants = nil
				if last := len(kept.answers) - 1; last >= 0 && kept.answers[last] != other.answers[last] {
					t.Fatalf("step %d\nin memory: %s\nreloaded:  %s", i, kept.answers[last], other.answers[last])
				}
			}
			kept.grants = nil
		}
		idle += cached.idle.Count()
	})
	if idle < 10 {
		t.Errorf("only %d quests were ever idle, so the runs prove little", idle)
	}
}

func TestTimersPayAllThatTimeBrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		w := newWorld(t, first, true)
		for _, s := range steps {
			w.play(s)
		}
		w.leaveAlone([]time.Duration{time.Hour, 26 * time.Hour, 200 * time.Hour}[dice{t: t}.upTo(2)])
		// Claim that a deadline is overdue, so that every record is gone through whether armed or not.
		if w.load(nil); !w.player.Stored {
			return
		}
		before := fmt.Sprintf("%s", w.fields)
		w.player.DueMs, w.reloads = 1, false
		clear(w.sums) // a team's sum is polled at a falling rate, which is not what is tested here
		if missed := w.input(nil, &call.Request{Op: call.Settle}); missed > 0 {
			t.Fatalf("no timer was armed for %+v\n%s", w.grants[len(w.grants)-missed:], before)
		}
	})
}
