package engine_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
	"github.com/questd/questd/internal/test/testenv"
)

var unavailable = ending{call.Refused, fault.Unavailable}

// cursed is whatever an engine calls, and panics for the player "cursed".
type cursed struct{}

func curse(player string) {
	if player == "cursed" {
		panic("a curse")
	}
}

func (cursed) Wants(player string) bool { curse(player); return false }

func (cursed) Changed(call.Change) {}

func (cursed) Values(_ context.Context, player string, _ []*def.Attr) map[string]int64 {
	curse(player)
	return nil
}

func (cursed) Settled(int, call.Outcome, *fault.Error) { panic("a curse") }

// wantOnlyTheCursedToFail sends a wolf for each of many players at once, so that they share batches.
func wantOnlyTheCursedToFail(r *rig) {
	r.t.Helper()
	var sending sync.WaitGroup
	for i := range 20 {
		sending.Go(func() { r.mustPush(event.Event{Player: "cursed", Attr: "wolf"}, unavailable) })
		sending.Go(func() { r.mustPush(event.Event{Player: strconv.Itoa(i), Attr: "wolf"}, applied) })
	}
	sending.Wait()
	for i := range 20 {
		r.wantProgress(strconv.Itoa(i), 1)
	}
}

func TestAPanicInARunFailsOnlyThatPlayer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{Lanes: 1, Observer: cursed{}})
		wantOnlyTheCursedToFail(r)
		r.wantProgress("cursed", 0)
	})
}

func TestAPanicInABatchFailsOnlyThePlayerWhoCausesIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{Lanes: 1})
		r.store.onLoad.Store(new(func(reads []*store.Read) {
			if slices.ContainsFunc(reads, func(read *store.Read) bool { return read.Player == "cursed" }) {
				panic("a curse")
			}
		}))
		wantOnlyTheCursedToFail(r)
	})
}

func TestAPanicInACommitCountsAReceivedEventOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{})
		r.store.onCommit.Store(new(func([]*store.Write, func()) { panic("a curse") }))
		if outcome, err := r.Push(&wolf, nil, 0); outcome != call.Queued {
			t.Fatal(outcome, err)
		}
		answers := func() bool { return r.code(call.Request{Op: call.Quests, Player: "p"}) == "" }
		testenv.Eventually(t, "an answer", answers)
		r.wantProgress("p", 1)
	})
}

func TestAPanicOffTheLaneOrInAListenerStopsNothing(t *testing.T) {
	const remote = `
attributes: {wolf: {}, score: {source: stats}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1000}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {value: score, at_least: 5}}}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, remote, engine.Options{Sources: cursed{}})
		if outcome, err := r.Push(&wolf, cursed{}, 0); outcome != call.Queued {
			t.Fatal(outcome, err)
		}
		r.wantProgress("p", 1)
		if !ask[client.Quest](r, call.Request{Op: call.Quest, Player: "cursed", Quest: new(uint32(2))}).Stale {
			t.Error("a value that could not be read is not shown as stale")
		}
	})
}
