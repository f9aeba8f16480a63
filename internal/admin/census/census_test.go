package census

import (
	"context"
	"log/slog"
	"maps"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

const game = `{attributes: {wolf: {}, pay: {}, score: {source: s}}, quests: [
  {id: 1, reset: day, tasks: [{id: 1, complete: {when: {gain: wolf, at_least: 2}}},
                              {id: 7, complete: {when: {gain: wolf, at_least: 3}}, claim: {when: auto}}], need: 1},
  {id: 2, requires: [1], tasks: [{id: 1, complete: {when: {count: pay, at_least: 1}}}]},
  {id: 3, window: {from_event: pay, days: 1}, tasks: [{id: 1, complete: {when: {count: pay, at_least: 5}}}]},
  {id: 4, tasks: [{id: 1, complete: {when: {value: score, at_least: 5}}}]},
  {id: 5, model: team, tasks: [{id: 1, complete: {when: {count: pay, at_least: 99}}}]}]}`

var morning = time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)

type settled struct {
	sync.WaitGroup
	t *testing.T
}

func (s *settled) Settled(_ int, _ call.Outcome, err *fault.Error) {
	if err != nil {
		s.t.Error(err)
	}
	s.Done()
}

func publish(t *testing.T, catalogs *registry.Registry, text string) {
	t.Helper()
	if _, err := catalogs.Publish(t.Context(), registry.Publish{Files: []catalog.File{{Name: "c.yaml", Data: []byte(text)}}}); err != nil {
		t.Fatal(err)
	}
}

func played(t *testing.T, s store.Store, events ...event.Event) *Census {
	t.Helper()
	return playedIn(t, s, game, events...)
}

func playedIn(t *testing.T, s store.Store, game string, events ...event.Event) *Census {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	catalogs, err := registry.Open(t.Context(), registry.Options{Docs: s, AnySource: true, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	publish(t, catalogs, game)
	e := engine.New(engine.Options{Store: s, Catalogs: catalogs, Log: log, Now: func() time.Time { return morning }})
	defer e.Close(context.Background())
	all := &settled{t: t}
	for i := range events {
		all.Add(1)
		if outcome, err := e.Push(&events[i], all, 0); outcome != call.Queued {
			t.Fatal(outcome, err)
		}
	}
	all.Wait()
	return New(s, catalogs, nil)
}

func (c *Census) mustCount(t *testing.T, limit int, at time.Time) *QuestStats {
	t.Helper()
	stats, err := c.count(t.Context(), c.catalogs.Live().Catalog(), limit, at)
	if err != nil {
		t.Fatal(err)
	}
	return stats
}

type counts = map[string]int64

func wantStates(t *testing.T, got, want counts) {
	t.Helper()
	got = maps.Clone(got)
	if maps.DeleteFunc(got, func(_ string, n int64) bool { return n == 0 }); !maps.Equal(got, want) {
		t.Errorf("states %v, want %v", got, want)
	}
}

func wolves(player string, n int64) event.Event {
	return event.Event{Player: player, Attr: "wolf", Delta: n, HasDelta: true}
}

func TestASmallStoreIsCountedExactlyAsQueriesWouldShowIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		c := played(t, s, wolves("7", 1), wolves("007", 2), wolves("狼", 3), event.Event{Player: "a/b", Attr: "pay"})
		stats := c.mustCount(t, 4, morning)
		if stats.Estimate || stats.Players != 4 || stats.Sampled != 4 || stats.Quests[0].Started != 3 {
			t.Errorf("%+v", stats)
		}
		wantStates(t, stats.Quests[0].States, counts{"active": 3, "done": 1})
		wantStates(t, stats.Quests[0].Tasks[0].States, counts{"active": 2, "claimable": 2})
		wantStates(t, stats.Quests[0].Tasks[1].States, counts{"active": 3, "done": 1})
		wantStates(t, stats.Quests[1].States, counts{"locked": 3, "active": 1})
		wantStates(t, stats.Quests[2].States, counts{"hidden": 3, "active": 1})
		wantStates(t, stats.Quests[3].Tasks[0].States, counts{"active": 4})
		wantStates(t, stats.Quests[4].Tasks[0].States, counts{"active": 4})

		// Nobody has come back, but the reset has claimed for one more, and the window has closed.
		later := c.mustCount(t, 4, morning.Add(48*time.Hour))
		wantStates(t, later.Quests[0].Tasks[0].States, counts{"active": 4})
		wantStates(t, later.Quests[1].States, counts{"locked": 2, "active": 2})
		wantStates(t, later.Quests[2].States, counts{"hidden": 3, "expired": 1})
		wantStates(t, c.mustCount(t, 4, morning).Quests[0].Tasks[0].States, counts{"active": 2, "claimable": 2}) // counting stored nothing

		if _, err := c.Quests(t.Context()); err != nil {
			t.Fatal(err)
		}
		publish(t, c.catalogs, `{attributes: {wolf: {}}, quests: [{id: 9, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1}}}]}]}`)
		damage := &store.Write{
			Player: "7", Partition: store.PartitionOf("7", s.Info().Partitions), Fence: store.Unchanged,
			OldRev: morning.UnixMilli(), Rev: morning.UnixMilli() + 1, Fields: []store.Field{{Name: "1", Value: []byte("{nonsense")}},
		}
		s.Commit(t.Context(), "damage", morning.UnixMilli(), []*store.Write{damage})
		stats, err := c.Quests(t.Context())
		if err != nil || stats.Catalog != 2 || stats.Unreadable != 1 || stats.Players != 4 {
			t.Fatalf("after a publish: %+v, %v", stats, err)
		}
		wantStates(t, stats.Quests[0].States, counts{"active": 3})
	})
}

func TestASampleIsLabelledAndDoesNotFavourOldPlayers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		var events []event.Event
		for i := range 800 {
			events = append(events, wolves(strconv.Itoa(1000+i), 3-int64(i/400)*2)) // the first half is done
		}
		stats := played(t, s, events...).mustCount(t, 200, morning)
		// 120 is five standard errors.
		if done := stats.Quests[0].States["done"]; !stats.Estimate || stats.Players != 800 || stats.Sampled != 200 || done < 280 || done > 520 {
			t.Errorf("%d done in %+v", done, stats)
		}
	})
}

func TestAPausedQuestKeepsItsCounts(t *testing.T) {
	const hunt = `{attributes: {wolf: {}}, quests: [{id: 1, tasks: [{id: 1, complete: {when: {gain: wolf, at_least: 3}}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		c := playedIn(t, s, hunt, wolves("ann", 3), wolves("bo", 1))
		if err := c.catalogs.SetMode(t.Context(), 1, def.Paused); err != nil {
			t.Fatal(err)
		}
		wantStates(t, c.mustCount(t, 10, morning).Quests[0].Tasks[0].States, counts{"active": 1, "claimable": 1})
	})
}
