package engine_test

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
	"github.com/questd/questd/internal/test/testenv"
)

const hunt = `
attributes: {wolf: {}, pay: {}, idle: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1000}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {largest: pay, where: {delta: {at_least: 50}}, at_least: 50}}, claim: {do: [{grant: gem}]}}]}
`

var wolf = event.Event{Player: "p", Attr: "wolf"}

func TestAnEventThatNothingWatchesCostsNoAllocationAndNoIO(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{})
		events := []event.Event{{ID: "a", Attr: "idle"}, {Attr: "unknown"}, {HasKey: true}, {Attr: "pay", HasDelta: true, Delta: 49}}
		for _, ev := range events {
			ev.Player = "p"
			r.mustPush(ev, ending{outcome: call.Ignored})
			if n := testing.AllocsPerRun(200, func() { _, _ = r.Push(&ev, nil, 0) }); n != 0 {
				t.Errorf("%+v costs %v allocations", ev, n)
			}
		}
		if n := r.store.calls.Load(); n != 0 {
			t.Errorf("%d calls to the store", n)
		}
	})
}

func TestAQueryOfAFreshPlayerStoresNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{})
		if n := len(ask[client.Lobby](r, call.Request{Op: call.Quests, Player: "p"}).Quests); n != 2 || r.store.calls.Load() != 1 {
			t.Errorf("%d quests in %d round trips", n, r.store.calls.Load())
		}
		if code := r.code(call.Request{Op: call.Dump, Player: "p"}); code != fault.NotFound {
			t.Errorf("the dump answers %q", code)
		}
	})
}

// A Lock that was resent can arrive late, and give the token a lock that it had lost.
func TestALockThatCameBackDoesNotLetAStaleCommitThrough(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})
		a.store.contended.Store(true)
		a.store.onCommit.Store(new(func(writes []*store.Write, commit func()) {
			b.mustPush(wolf, applied) // once a's lock has expired
			s.Lock(t.Context(), *a.store.token.Load(), []*store.Lock{{Player: "p", Partition: writes[0].Partition}})
			commit()
		}))
		a.mustPush(wolf, applied)
		a.wantProgress("p", 2)
	})
}

func TestAWriterWhoWasOvertakenRunsAgain(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})
		a.store.contended.Store(true)
		a.store.onLock.Store(new(func() { b.mustPush(wolf, applied) }))
		a.mustPush(wolf, applied)
		a.wantProgress("p", 2)

		// Past its lock's expiry: b can only commit once a's lock has gone.
		a.store.onCommit.Store(new(func(_ []*store.Write, commit func()) {
			b.mustPush(wolf, applied)
			commit()
		}))
		a.mustPush(wolf, applied)
		a.wantProgress("p", 4)
	})
}

func TestALostReplyAppliesAReceivedEventOnce(t *testing.T) {
	for _, ran := range []bool{true, false} {
		t.Run("ran="+strconv.FormatBool(ran), func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, s store.Store) {
				r := newRig(t, storetest.WithReceipts(s), hunt, engine.Options{})
				r.store.onCommit.Store(new(func(writes []*store.Write, commit func()) {
					if ran {
						commit()
					}
					writes[0].Result, writes[0].Err = store.Unknown, errors.New("connection reset")
				}))
				if outcome, err := r.Push(&wolf, nil, 0); outcome != call.Queued {
					t.Fatal(err)
				}
				r.close()
				newRig(t, s, hunt, engine.Options{}).wantProgress("p", 1)
			})
		})
	}
}

func TestAFailedReadIsNotANewPlayerAndLosesNoReceivedEvent(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		newRig(t, s, hunt, engine.Options{}).mustPush(wolf, applied)
		r := newRig(t, s, hunt, engine.Options{})
		r.store.onLoad.Store(new(func(reads []*store.Read) {
			for _, read := range reads {
				read.Rev, read.Fields, read.Err = 0, nil, errors.New("down")
			}
		}))
		if outcome, err := r.Push(&wolf, nil, 0); outcome != call.Queued {
			t.Fatal(err)
		}
		r.mustPush(wolf, ending{call.Refused, fault.Unavailable})
		r.store.onLoad.Store(nil)
		r.wantProgress("p", 2)
	})
}

func TestARecordThatCannotBeDecodedIsKeptAndBlocksOnlyItsPlayer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{})
		write := &store.Write{
			Player: "p", Partition: store.PartitionOf("p", s.Info().Partitions), Fence: store.Unchanged, Rev: 1, ActiveMs: 1,
			Fields: []store.Field{{Name: record.HeaderField, Value: []byte("{}")}, {Name: "1", Value: []byte("{oops")}},
		}
		s.Commit(t.Context(), "damage", 1, []*store.Write{write})
		r.mustPush(wolf, ending{call.Refused, fault.Unavailable})
		r.mustPush(event.Event{Player: "q", Attr: "wolf"}, applied)
		if dump := ask[struct{ Undecodable map[string][]byte }](r, call.Request{Op: call.Dump, Player: "p"}); string(dump.Undecodable["1"]) != "{oops" {
			t.Errorf("the record is now %q", dump.Undecodable)
		}
		ask[struct{}](r, call.Request{Op: call.Erase, Player: "p"})
		r.mustPush(wolf, applied)
	})
}

func TestRivalEnginesCountEachIDOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		const players, each = 5, 40
		rigs := []*rig{newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})}
		ended := make(endings, len(rigs)*players*each)
		var senders sync.WaitGroup
		for _, r := range rigs {
			senders.Go(func() {
				for i := range players * each {
					if outcome, err := r.Push(&event.Event{ID: strconv.Itoa(i), Player: strconv.Itoa(i % players), Attr: "wolf"}, ended, 0); outcome != call.Queued {
						ended.Settled(0, outcome, err)
					}
				}
			})
		}
		senders.Wait()
		counts := map[ending]int{}
		for range cap(ended) {
			counts[<-ended]++
		}
		if counts[applied] != players*each || counts[ending{outcome: call.Duplicate}] != 2*players*each {
			t.Errorf("events ended as %v", counts)
		}
		for player := range players {
			rigs[0].wantProgress(strconv.Itoa(player), each)
		}
	})
}

func TestAnIdempotencyKeyGetsTheSameAnswerOnAnyNodeForADay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})
		a.mustPush(event.Event{Player: "p", Attr: "pay", HasDelta: true, Delta: 50}, applied)
		claim := call.Request{Op: call.Claim, Player: "p", Quest: new(uint32(2)), Task: 1, Key: "k"}
		first := ask[client.Result](a, claim)
		b.wait(23 * time.Hour)
		if again := ask[client.Result](b, claim); len(first.Grants) != 1 || !reflect.DeepEqual(first, again) {
			t.Errorf("first %+v, then %+v", first, again)
		}
		if code := b.code(call.Request{Op: call.ClaimAll, Player: "p", Key: "k"}); code != fault.InvalidRequest {
			t.Errorf("another request under the key: %q", code)
		}
		if b.wait(2 * time.Hour); b.code(claim) != fault.WrongState || len(b.pending("p")) != 1 {
			t.Errorf("after a day: %q, and %d grants", b.code(claim), len(b.pending("p")))
		}
	})
}

func TestANodeThatIsBehindCatchesUpBeforeItTouchesAPlayer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := newRig(t, s, hunt, engine.Options{}), newRig(t, s, hunt, engine.Options{})
		a.publish("{attributes: {wolf: {}}, quests: [{id: 1, epoch: 2, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}]}")
		a.mustPush(wolf, applied)
		b.mustPush(wolf, applied)
		a.wantProgress("p", 2)
	})
}

func TestAHugeCarryIsPaidWholeWithinTheCapOnPendingGrants(t *testing.T) {
	const tiers = `{attributes: {xp: {}}, quests: [{id: 1, reset: day, tasks: [{id: 1, complete: {when: {gain: xp, at_least: 1}},
      claim: {when: auto, do: [{grant: star}]}, loop: {when: auto, carry: true}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, tiers, engine.Options{MaxPending: 5000})
		r.mustPush(event.Event{Player: "p", Attr: "xp", HasDelta: true, Delta: 7000}, applied)
		ids := map[string]bool{}
		for r.wait(48 * time.Hour); len(r.pending("p")) > 0; r.wait(time.Second) {
			ack := call.Request{Op: call.AckGrants, Player: "p"}
			for _, grant := range r.pending("p") {
				ids[grant.ID], ack.IDs = true, append(ack.IDs, grant.ID)
			}
			if code := r.code(call.Request{Op: call.Quests, Player: "p"}); code != "" || len(ack.IDs) > 5000 {
				t.Fatalf("with %d pending, the lobby answers %q", len(ack.IDs), code)
			}
			ask[struct{}](r, ack)
		}
		if len(ids) != 7000 {
			t.Errorf("%d of 7000 were paid", len(ids))
		}
	})
}

func TestAtTheCapOnIDsTheAnswerIsBusyAndNoneIsForgotten(t *testing.T) {
	storetest.EachWith(t, storetest.Options{Limits: store.Limits{IDs: 3}}, func(t *testing.T, s store.Store) {
		r := newRig(t, s, hunt, engine.Options{})
		with := func(id string) event.Event { return event.Event{ID: id, Player: "p", Attr: "wolf"} }
		for _, id := range []string{"a", "b", "c"} {
			r.mustPush(with(id), applied)
		}
		r.mustPush(with("d"), ending{call.Refused, fault.Busy})
		r.mustPush(with("a"), ending{outcome: call.Duplicate})
		r.wait(25 * time.Hour)
		r.mustPush(with("d"), applied)
		r.wantProgress("p", 4)
	})
}

func TestRunFiresTimersAndCarriesSharesByItself(t *testing.T) {
	const guild = `{attributes: {hit: {}}, quests: [{id: 1, model: team, reset: day, tasks: [{id: 1,
      complete: {when: {count: hit, at_least: 2}}, claim: {do: [{grant: cup}]}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, guild, engine.Options{})
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { r.Run(ctx) })
		defer running.Wait()
		defer stop()
		r.mustPush(event.Event{Player: "p", Attr: "hit"}, applied)
		r.mustPush(event.Event{Player: "q", Attr: "hit"}, applied)
		testenv.Eventually(t, "the team's sum", func() bool {
			return ask[client.Quest](r, call.Request{Op: call.Quest, Player: "watcher", Quest: new(uint32(1))}).Tasks[0].Progress == 2
		})
		r.nowMs.Add((15 * time.Hour).Milliseconds())
		testenv.Eventually(t, "both rewards", func() bool { return len(r.pending("p"))+len(r.pending("q")) == 2 })
	})
}
