package engine_test

import (
	"strconv"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

const acceptFirst = `{attributes: {wolf: {}}, quests: [{id: 1, tasks: [
  {id: 1, accept: {when: manual}, complete: {when: {count: wolf, at_least: 9}}},
  {id: 2, complete: {when: {count: wolf, at_least: 2}}}]}]}`

func TestACachedEventTakesOneRoundTrip(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{})
		r.mustPush(wolf, applied)
		before := r.store.calls.Load()
		r.mustPush(wolf, applied)
		if n := r.store.calls.Load() - before; n != 1 {
			t.Errorf("it took %d", n)
		}
	})
}

func TestAStaleCacheNeverHidesAnotherNodesChange(t *testing.T) {
	for name, id := range map[string]string{"without an id": "", "with an id": "e"} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, s store.Store) {
				a, b := newRig(t, s, acceptFirst, engine.Options{}), newRig(t, s, acceptFirst, engine.Options{})
				a.mustPush(wolf, applied)
				a.mustPush(wolf, applied)
				// By a's cache, the next event changes nothing.
				ask[client.Result](b, call.Request{Op: call.Accept, Player: "p", Quest: new(uint32(1)), Task: 1})
				a.mustPush(event.Event{ID: id, Player: "p", Attr: "wolf"}, applied)
				b.mustPush(wolf, applied)
				a.mustPush(wolf, applied)
				a.wantProgress("p", 3)
				b.wantProgress("p", 3)
			})
		})
	}
}

func TestAStaleCacheRefusesNoClaim(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})
		a.mustPush(wolf, applied)
		b.mustPush(event.Event{Player: "p", Attr: "pay", HasDelta: true, Delta: 50}, applied)
		claim := call.Request{Op: call.Claim, Player: "p", Quest: new(uint32(2)), Task: 1}
		if first, second := a.code(claim), b.code(claim); first != "" || second != fault.WrongState {
			t.Errorf("the claim was answered %q, and its repeat %q", first, second)
		}
	})
}

// The clocks stand still, so a revision that came only from the clock would come twice.
func TestACacheDoesNotMistakeAPlayerWhoCameBackForTheErasedOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})
		a.mustPush(wolf, applied)
		ask[struct{}](b, call.Request{Op: call.Erase, Player: "p"})
		b.mustPush(event.Event{Player: "p", Attr: "pay", HasDelta: true, Delta: 50}, applied)
		a.wantProgress("p", 0)
	})
}

func TestAQuestThatWasFinishedCountsAgainAfterAResetOrAPublish(t *testing.T) {
	game := func(epoch string) string {
		return `{attributes: {wolf: {}}, quests: [{id: 1, epoch: ` + epoch + `,
		  tasks: [{id: 1, complete: {when: {count: wolf, at_least: 2}}, claim: {when: auto}}]}]}`
	}
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, game("1"), engine.Options{}), newRig(t, s, game("1"), engine.Options{})
		reset := call.Request{Op: call.Operate, Player: "p", Operation: &call.Operation{
			Action: call.Reset, Quest: new(uint32(1)), RewardsAgain: new(true),
		}}
		for _, startAgain := range []func(){
			func() { ask[struct{}](a, reset) },
			func() { ask[struct{}](b, reset) },
			func() { a.publish(game("2")) },
		} {
			for range 4 {
				a.mustPush(wolf, applied)
			}
			startAgain()
			a.mustPush(wolf, applied)
			a.wantProgress("p", 1)
		}
	})
}

func TestPlayersWhoDoNotFitTheCacheAreServedAllTheSame(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{Lanes: 1, CacheBytes: 1000})
		for i := range 30 {
			r.mustPush(event.Event{Player: strconv.Itoa(i % 10), Attr: "wolf"}, applied)
		}
		for i := range 10 {
			r.wantProgress(strconv.Itoa(i), 3)
		}
	})
}
