package census

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// tallyOf counts every player. With inFull, each is run for every quest.
func tallyOf(t *testing.T, c *Census, at time.Time, inFull bool) *tally {
	t.Helper()
	counting := newTally(c, c.catalogs.Live().Catalog(), at.UnixMilli())
	if inFull {
		for _, q := range counting.catalog.Quests {
			counting.always[q] = true
		}
	}
	players, _, err := c.draw(t.Context(), maxSample)
	if err == nil {
		err = counting.addAll(t.Context(), players)
	}
	if err != nil {
		t.Fatal(err)
	}
	return counting
}

func TestUntouchedQuestsAreRunOnceAndCountedAsIfForEveryone(t *testing.T) {
	const players, idle = 40, 300
	const task = "tasks: [{id: 1, complete: {when: {count: rare, at_least: 1}}}]"
	kinds := []string{
		"requires: [1]", "requires_any: [2, 3]", "requires: [6]", "requires: [7]", "reset: week, zone: player",
		"audience: {experiment: {name: e, until: 50}}", "window: {until: 2027-03-02}", "window: {from: 2027-03-02}",
		"window: {from_event: echo, days: 1}",
	}
	var more strings.Builder
	more.WriteString(`,
	  {id: 6, tasks: [{id: 1, complete: {when: {count: echo, at_least: 1}}, claim: {when: auto}}]},
	  {id: 7, tasks: [{id: 1, complete: {when: auto}, claim: {when: auto}}]},
	  {id: 8, reset: day, tasks: [{id: 1, complete: {when: {gain: wolf, at_least: 3}}, claim: {do: [{emit: echo}]}}]}`)
	for i := range idle {
		fmt.Fprintf(&more, ",\n {id: %d, %s, %s}", 100+i, kinds[min(i, len(kinds)-1)], task)
	}
	larger := strings.Replace(strings.TrimSuffix(game, "]}"), "wolf: {}", "wolf: {}, rare: {}, echo: {}", 1) + more.String() + "]}"

	storetest.Each(t, func(t *testing.T, s store.Store) {
		random := rand.New(rand.NewPCG(1, 2))
		var events []event.Event
		for i := range players {
			events = append(events, wolves(strconv.Itoa(i), 1+random.Int64N(3)))
			if random.IntN(3) == 0 {
				events = append(events, event.Event{Player: strconv.Itoa(i), Attr: "pay"})
			}
		}
		c := playedIn(t, s, larger, events...)
		for _, at := range []time.Time{morning, morning.Add(20 * time.Hour), morning.Add(72 * time.Hour)} {
			quick, full := tallyOf(t, c, at, false), tallyOf(t, c, at, true)
			got, want := quick.result(1), full.result(1)
			for i := range want {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("at %v: got %+v, want %+v", at, got[i], want[i])
				}
			}
			if at.Equal(morning) && quick.viewed > full.viewed/8 {
				t.Errorf("%d quests were run, against %d in full", quick.viewed, full.viewed)
			}
		}
	})
}
