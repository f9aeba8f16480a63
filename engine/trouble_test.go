package engine_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
	"github.com/questd/questd/internal/test/testenv"
)

const bounty = `{attributes: {wolf: {}}, quests: [
  {id: 1, window: {until: 2027-03-02T00:00:00Z}, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1000}}},
    {id: 2, complete: {when: {count: wolf, at_least: 5}}, claim: {do: [{grant: cup}]}}]},
  {id: 2, reset: day, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1}}, loop: {when: auto},
    claim: {when: auto, do: [{grant: coin}, {random: [{weight: 1, do: [{grant: gem}]}, {weight: 1, do: [{grant: ore}]}]}]}}]}]}`

// collect acknowledges until nothing is pending, as a game does, and returns the grants by id.
func (r *rig) collect(player string, most int) map[string]client.Grant {
	r.t.Helper()
	paid := map[string]client.Grant{}
	for pending := r.pending(player); len(pending) > 0; pending = r.pending(player) {
		if len(pending) > most {
			r.t.Fatalf("%d grants are pending, want at most %d", len(pending), most)
		}
		ack := call.Request{Op: call.AckGrants, Player: player}
		for _, grant := range pending {
			if _, twice := paid[grant.ID]; twice {
				r.t.Fatalf("%+v came again after it was acknowledged", grant)
			}
			paid[grant.ID], ack.IDs = grant, append(ack.IDs, grant.ID)
		}
		ask[struct{}](r, ack)
	}
	return paid
}

func (r *rig) receive(ev event.Event) {
	r.t.Helper()
	if outcome, err := r.Push(&ev, nil, 0); outcome != call.Queued {
		r.t.Fatalf("%+v was not received: %v", ev, err)
	}
}

func TestAtTheCapEventsCountAndTheSameRewardsComeLater(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		play := func(most int) map[string]client.Grant {
			r := newRig(t, s, bounty, engine.Options{MaxPending: most})
			for range 20 {
				r.mustPush(event.Event{Player: "p", Attr: "wolf"}, applied)
				r.receive(event.Event{Player: "p", Attr: "wolf"})
			}
			r.wantProgress("p", 40)
			r.nowMs.Add((48 * time.Hour).Milliseconds()) // the window ends with the cup claimable
			ask[client.Lobby](r, call.Request{Op: call.Quests, Player: "p"})
			r.mustPush(event.Event{Player: "p", Attr: "wolf"}, applied)
			r.wait(time.Hour)
			paid := r.collect("p", most)
			// The store's own erase leaves no trace, so the next round makes the same ids.
			erase := &store.Write{
				Player: "p", Partition: store.PartitionOf("p", s.Info().Partitions), Erase: true, Fence: store.Unchanged,
			}
			read := &store.Read{Player: "p", Partition: erase.Partition, All: true}
			s.Load(t.Context(), []*store.Read{read})
			erase.OldRev = read.Rev
			s.Commit(t.Context(), fmt.Sprint("erase", most), r.nowMs.Load(), []*store.Write{erase})
			return paid
		}
		capped, free := play(7), play(1000)
		if len(free) != 2*41+1 || !maps.Equal(capped, free) {
			t.Errorf("at the cap %d grants were paid, and else %d:\n%v\n%v", len(capped), len(free), capped, free)
		}
	})
}

func TestWaitingRewardsTakeNoRoomEachAndTheTimerReleasesThem(t *testing.T) {
	const coins = `{attributes: {xp: {}}, quests: [{id: 1, tasks: [{id: 1, complete: {when: {gain: xp, at_least: 1}},
      claim: {when: auto, do: [{grant: coin}]}, loop: {when: auto, carry: true}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, coins, engine.Options{MaxPending: 2})
		for range 20 {
			r.mustPush(event.Event{Player: "p", Attr: "xp", HasDelta: true, Delta: 1000}, applied)
		}
		read := &store.Read{
			Player: "p", Partition: store.PartitionOf("p", s.Info().Partitions), Names: []string{record.WaitingField},
		}
		s.Load(t.Context(), []*store.Read{read})
		if len(read.Fields) != 1 || len(read.Fields[0].Value) > 200 {
			t.Fatalf("19,998 rewards are stored as %q", read.Fields)
		}
		// Deliveries to the reward URL are acknowledged in the store, past the engine.
		if _, err := s.Ack(t.Context(), "p", []string{r.pending("p")[0].ID}); err != nil {
			t.Fatal(err)
		}
		r.wait(time.Minute)
		if pending := r.pending("p"); len(pending) != 2 || pending[1].Run != 3 {
			t.Errorf("pending: %+v, want runs 2 and 3", pending)
		}
	})
}

func TestWhenWaitingRewardsFillTheirRoomNothingIsLostAndTheLobbyAnswers(t *testing.T) {
	// Each event rewrites all that waits. So the gifts take most of the room at once, and the lottery's runs the rest.
	lottery := `{attributes: {xp: {}}, quests: [{id: 1, tasks: [{id: 1, complete: {when: {gain: xp, at_least: 1}},
      claim: {when: auto, do: [{random: [{weight: 1, do: [{grant: gem}]}, {weight: 1, do: [{grant: ore}]}]}]},
      loop: {when: auto, carry: true}}]}`
	for quest := 2; quest < 40; quest++ {
		lottery += fmt.Sprintf(`, {id: %d, tasks: [{id: 1, complete: {when: {gain: xp, at_least: 1}},
          claim: {when: auto, do: [%s]}}]}`, quest, strings.Repeat("{grant: gift}, ", 100))
	}
	lottery += "]}"
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, lottery, engine.Options{MaxPending: 2})
		ev := event.Event{Player: "p", Attr: "xp", HasDelta: true, Delta: 900}
		for sent := 0; r.push(ev) == applied; sent++ {
			if sent > 10 {
				t.Fatal("the rewards that wait have no bound")
			}
		}
		r.mustPush(ev, ending{call.Refused, fault.Busy})
		r.receive(ev)
		ask[client.Lobby](r, call.Request{Op: call.Quests, Player: "p"})
		ask[struct{}](r, call.Request{Op: call.Erase, Player: "p"})
		r.close()
		if count, err := s.CountPending(t.Context(), "p"); count != 0 || err != nil {
			t.Errorf("a held event outlived the erase: %d grants, %v", count, err)
		}
	})
}

// flakyService gives every value as 1 while it is up.
type flakyService struct {
	up atomic.Bool
}

func (s *flakyService) Values(_ context.Context, _ string, attrs []*def.Attr) map[string]int64 {
	values := map[string]int64{}
	if s.up.Load() {
		for _, attr := range attrs {
			values[attr.Name] = 1
		}
	}
	return values
}

func TestReceivedEventsWaitOutADataServicesOutageAndLeaveRoomForOthers(t *testing.T) {
	const daily = `{attributes: {wolf: {}, vip: {source: shop}}, quests: [{id: 1, reset: day, tasks: [
      {id: 1, complete: {when: {count: wolf, at_least: 1000}}},
      {id: 2, complete: {when: {count: wolf, at_least: 1}}, claim: {when: {all: [manual, {value: vip, at_least: 1}]}, do: [{grant: cup}]}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		service := new(flakyService)
		defer service.up.Store(true)
		service.up.Store(true)
		r := newRig(t, s, daily, engine.Options{Sources: service, Lanes: 1, QueueDepth: 40})
		wolf := func(player int) event.Event { return event.Event{Player: fmt.Sprint("p", player), Attr: "wolf"} }
		for player := range 10 {
			r.mustPush(wolf(player), applied)
		}
		service.up.Store(false)
		r.nowMs.Add((24 * time.Hour).Milliseconds())
		r.receive(wolf(0))
		r.mustPush(wolf(0), ending{call.Refused, fault.Unavailable})
		received := map[int]int64{0: 1}
		taken := func(player int) bool {
			outcome, _ := r.Push(new(wolf(player)), nil, 0)
			return outcome == call.Queued
		}
		for player := range 10 {
			for taken(player) {
				received[player]++
			}
			// The queue is full until the lane has moved the held events out of it.
			testenv.Eventually(t, "another player to be served", func() bool { return r.push(wolf(99)) == applied })
			if player < 3 { // more may fill the room for held events, and then no event is taken on receipt
				testenv.Eventually(t, "another player's event to be received", func() bool { return taken(98) })
			}
		}
		service.up.Store(true)
		for player, want := range received {
			testenv.Eventually(t, "the held events", func() bool {
				req := call.Request{Op: call.Quest, Player: wolf(player).Player, Quest: new(uint32(1))}
				return r.code(req) == "" && ask[client.Quest](r, req).Tasks[0].Progress == want
			})
		}
	})
}
