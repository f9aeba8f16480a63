package engine_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// raid ends an hour after a rig's clock starts, and needs a hit from each of its members.
const (
	members = 200
	raid    = `
attributes: {hit: {}, step: {}}
quests:
  - id: 1
    model: team
    window: {until: 2027-03-01T11:00:00Z}
    tasks: [{id: 1, complete: {when: {count: hit, at_least: 200}}, claim: {do: [{grant: trophy}]}}]
  - {id: 2, model: team, tasks: [{id: 1, complete: {when: {count: step, at_least: 1000000}}}]}`
)

// pass moves the clock on and does no background work, so that contributions stay in the outbox.
func (r *rig) pass(span time.Duration) { r.nowMs.Add(span.Milliseconds()) }

func eachMember(from, to int, do func(player string)) {
	var doing sync.WaitGroup
	for i := from; i < to; i++ {
		doing.Go(func() { do(strconv.Itoa(i)) })
	}
	doing.Wait()
}

func (r *rig) sendEach(attr string, from, to int) {
	eachMember(from, to, func(player string) { r.mustPush(event.Event{Player: player, Attr: attr}, applied) })
}

func (r *rig) wantEachPaidOnce() {
	r.t.Helper()
	paid := map[int]int{}
	for i := range members {
		paid[len(r.pending(strconv.Itoa(i)))]++
	}
	if paid[1] != members {
		r.t.Errorf("members by how many grants they have: %v", paid)
	}
}

func TestATeamThatWonInTimeIsPaidHoweverLongItsSumTakes(t *testing.T) {
	for _, lag := range []time.Duration{time.Minute, 72 * time.Hour} {
		t.Run(lag.String(), func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, s store.Store) {
				r := newRig(t, s, raid, engine.Options{})
				r.pass(time.Hour - 3*time.Second)
				r.sendEach("hit", 0, members)
				r.pass(lag)
				r.sendEach("step", 0, members) // they play on, which takes them past the end
				r.wait(0)
				r.wait(2*lag + 48*time.Hour) // an idle member looks at the sum ever more seldom
				r.wantEachPaidOnce()
			})
		})
	}
}

func TestALateContributionThatReachesTheGoalPaysEveryMember(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, raid, engine.Options{})
		r.sendEach("hit", 1, members)
		r.wait(time.Hour - time.Second)
		last := event.Event{Player: "0", Attr: "hit", TimeMs: r.nowMs.Load()}
		r.pass(2 * time.Second)
		r.sendEach("step", 0, members/2) // the others do nothing in between
		r.mustPush(last, applied)
		r.wait(0)
		r.wait(48 * time.Hour)
		r.wantEachPaidOnce()
	})
}

// The rules judge a removed task once, so the run must wait for contributions that nothing has carried yet.
func TestARunWaitsForTheSumThatItNeeds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, raid, engine.Options{})
		r.sendEach("hit", 0, members)
		r.pass(time.Second)
		r.publish(strings.Replace(raid, "- id: 1", "- id: 3", 1))
		r.pass(time.Second)
		r.sendEach("step", 0, members)
		r.wantEachPaidOnce()
	})
}

func TestAnEventFromAClosedPeriodIsLateAndMarkedInHistory(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, raid, engine.Options{History: true})
		hit := event.Event{Player: "p", Attr: "hit", TimeMs: r.nowMs.Load()}
		r.wait(48 * time.Hour)
		r.mustPush(hit, ending{outcome: call.Late})
		partition := store.PartitionOf("p", s.Info().Partitions)
		entries, err := s.ReadOutbox(t.Context(), store.HistoryOutbox, []int{partition}, 10)
		if err != nil || len(entries) != 1 || !strings.Contains(string(entries[0].Lines), `"f":"event","o":"late"`) {
			t.Errorf("history has %+v: %v", entries, err)
		}
	})
}
