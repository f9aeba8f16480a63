package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// hours is a clock that a test moves.
type hours struct{ atomic.Int64 }

func hour(n int64) time.Time { return time.Date(2027, 1, 1, int(n), 0, 0, 0, time.UTC) }

func (h *hours) open(t *testing.T, docs store.Docs) *Registry {
	t.Helper()
	r, err := Open(t.Context(), Options{Docs: docs, Now: func() time.Time { return hour(h.Load()) }})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// targets makes quests 1, 2 and so on, and leaves out those whose target is 0.
func targets(each ...int) []catalog.File {
	var list []string
	for i, n := range each {
		if n > 0 {
			list = append(list, fmt.Sprintf("id: %d, %s", i+1, strings.Replace(hunt, "3", fmt.Sprint(n), 1)))
		}
	}
	return quests(list...)
}

func wantLive(t *testing.T, r *Registry, version int64, files []catalog.File) {
	t.Helper()
	if err := r.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	if live := r.live.Load().source; live.Version != version || string(live.Files[0].Data) != string(files[0].Data) {
		t.Fatalf("version %d is live, want %d:\n%s", live.Version, version, live.Files[0].Data)
	}
}

func later(at int64, files []catalog.File) Schedule {
	return Schedule{Publish: Publish{Files: files}, At: hour(at)}
}

func schedule(t *testing.T, r *Registry, req Schedule) *Report {
	t.Helper()
	report, err := r.Schedule(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func makeAllDue(t *testing.T, r *Registry) {
	t.Helper()
	for {
		if ended, err := r.makeDue(t.Context()); err != nil {
			t.Fatal(err)
		} else if ended == nil {
			return
		}
	}
}

// wantListed takes "ID STATE", with "!" after it for one that has a problem.
func wantListed(t *testing.T, r *Registry, want ...string) {
	t.Helper()
	list, err := r.Scheduled(t.Context())
	var got []string
	for _, s := range list {
		got = append(got, fmt.Sprint(s.ID, " ", s.State, strings.Repeat("!", min(len(s.Problem), 1))))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("want %q, got %#v, %v", want, list, err)
	}
}

func wantRefusal(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !hasCode(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("want %s with %q, got %v", code, words, err)
	}
}

func TestSeveralWaitAndEachIsMadeOnceBySomeNode(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		var clock hours
		first := clock.open(t, s)
		publish(t, first, Publish{Files: targets(1, 1, 1)})
		schedule(t, first, later(5, targets(1, 1, 1, 4)))
		schedule(t, first, later(3, targets(2, 1, 1)))
		schedule(t, first, later(3, targets(2, 1, 1))) // its answer was lost
		schedule(t, first, later(9, targets(1, 1, 0)))
		publish(t, first, Publish{Files: targets(1, 7, 1)})
		clock.Store(2)
		makeAllDue(t, first)
		wantListed(t, first, "2 waiting", "1 waiting", "3 waiting")

		// No node ran at either time.
		clock.Store(6)
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan Scheduled, 10)
		var nodes sync.WaitGroup
		for range 3 {
			r := clock.open(t, s)
			nodes.Go(func() { r.RunSchedule(ctx, func(_ context.Context, s Scheduled) { ended <- s }) })
		}
		eventually(t, func() bool { return len(ended) >= 2 })
		wantLive(t, first, 4, targets(2, 7, 1, 4))
		clock.Store(9)
		eventually(t, func() bool { return len(ended) >= 3 })
		stop()
		nodes.Wait()
		wantLive(t, first, 5, targets(2, 7, 0, 4))
		wantListed(t, first, "3 made", "1 made", "2 made")
		if len(ended) != 3 {
			t.Errorf("the nodes told of %d publishes", len(ended))
		}
	})
}

func TestAConflictIsToldFirstAndThenFailsWhole(t *testing.T) {
	var clock hours
	r := clock.open(t, volatile(t))
	publish(t, r, Publish{Files: targets(1, 1)})
	publish(t, r, Publish{Files: targets(2, 1)})
	schedule(t, r, later(3, targets(3, 3)))

	const fails = "scheduled publish 1 (2027-01-01T03:00:00Z) would then fail: it changes quest 1,"
	if report := publish(t, r, Publish{Files: targets(4, 1), DryRun: true}); len(report.Conflicts) != 1 {
		t.Errorf("the dry run says %q", report.Conflicts)
	}
	_, err := r.Publish(t.Context(), Publish{Files: targets(4, 1)})
	wantRefusal(t, err, fault.WrongState, fails)
	_, err = r.Rollback(t.Context(), Rollback{To: 1})
	wantRefusal(t, err, fault.WrongState, fails)
	_, err = r.Schedule(t.Context(), later(2, targets(4, 1)))
	wantRefusal(t, err, fault.WrongState, fails)
	_, err = r.Schedule(t.Context(), later(4, targets(4, 1)))
	wantRefusal(t, err, fault.WrongState, "--after 1")
	if early := publish(t, r, Publish{Files: targets(3, 1), DryRun: true}); early.Conflicts != nil ||
		!strings.Contains(fmt.Sprint(early.Warnings), "does early what scheduled publish 1") {
		t.Errorf("%+v", early)
	}
	wantListed(t, r, "1 waiting")

	publish(t, r, Publish{Files: targets(4, 1), Force: true})
	wantListed(t, r, "1 waiting!")
	publish(t, r, Publish{Files: targets(4, 1, 1)}) // it is doomed already, and holds up nobody
	clock.Store(3)
	makeAllDue(t, r)
	wantListed(t, r, "1 failed!")
	wantLive(t, r, 4, targets(4, 1, 1))
}

func TestAScheduleThatWouldBeRefusedIsAConflictToo(t *testing.T) {
	var clock hours
	r := clock.open(t, volatile(t))
	publish(t, r, Publish{Files: targets(1, 1)})
	schedule(t, r, later(1, quests("id: 1, "+hunt, "id: 2, "+strings.Replace(hunt, "3", "1", 1), "id: 3, requires: [2], "+hunt)))
	_, err := r.Publish(t.Context(), Publish{Files: targets(1)})
	wantRefusal(t, err, fault.WrongState, "would not be valid: quest 3:")

	schedule(t, r, later(2, targets(1, 1, 0, 4)))
	publish(t, r, Publish{Files: targets(1, 1, 0, 4)})
	_, err = r.Publish(t.Context(), Publish{Files: targets(1, 1)})
	wantRefusal(t, err, fault.WrongState, "quest 4 was removed")
	publish(t, r, Publish{Files: targets(1), Force: true})
	clock.Store(2)
	makeAllDue(t, r)
	wantListed(t, r, "2 failed!", "1 failed!")
	wantLive(t, r, 3, targets(1))
}

func TestAnEventIsScheduledWithItsEnd(t *testing.T) {
	var clock hours
	r := clock.open(t, volatile(t))
	schedule(t, r, later(1, targets(1, 1))) // into an empty store
	clock.Store(1)
	makeAllDue(t, r)
	schedule(t, r, later(2, targets(2, 1)))
	end := later(3, targets(1, 1))
	_, err := r.Schedule(t.Context(), end)
	wantRefusal(t, err, fault.InvalidRequest, "--after 2")
	end.After = 2
	wantLine(t, schedule(t, r, end), "at least 2 → ")
	publish(t, r, Publish{Files: targets(1, 5)})
	clock.Store(2)
	makeAllDue(t, r)
	wantLive(t, r, 3, targets(2, 5))
	clock.Store(3)
	makeAllDue(t, r)
	wantLive(t, r, 4, targets(1, 5))
	_, err = r.Schedule(t.Context(), later(3, targets(9)))
	wantRefusal(t, err, fault.InvalidRequest, "has passed")
}

// At each of its writes, the node that makes a publish dies, or another cancels the publish.
func TestAScheduledPublishIsMadeWholeOrNotAtAll(t *testing.T) {
	for _, dies := range []bool{true, false} {
		for write := 1; ; write++ {
			var clock hours
			s := volatile(t)
			other := clock.open(t, s)
			publish(t, other, Publish{Files: targets(1, 1)})
			schedule(t, other, later(1, targets(2, 2)))
			clock.Store(1)
			writes := 0
			_, err := clock.open(t, &hooked{Docs: s, before: func(store.Doc) (err error) {
				if writes++; writes == write && dies {
					err = errors.New("killed")
				} else if writes == write {
					_, err = other.Cancel(t.Context(), 1)
				}
				return err
			}}).makeDue(t.Context())
			if writes < write {
				_, err = other.Cancel(t.Context(), 1)
				wantRefusal(t, err, fault.WrongState, "has been made")
				break
			}
			if (err != nil) != dies {
				t.Fatalf("write %d: %v", write, err)
			}
			wantLive(t, other, 1, targets(1, 1))
			makeAllDue(t, other)
			if dies {
				wantListed(t, other, "1 made")
				wantLive(t, other, 2, targets(2, 2))
			} else {
				wantListed(t, other, "1 cancelled")
				wantLive(t, other, 1, targets(1, 1))
			}
		}
	}
}

func TestAPublishFromAnOlderVersionKeepsWhatCameSince(t *testing.T) {
	r := open(t, volatile(t))
	publish(t, r, Publish{Files: targets(1, 1, 1)})
	publish(t, r, Publish{Files: targets(2, 1, 1, 4)})
	ours := Publish{Files: targets(1, 2, 1), Base: new(int64(1))}
	if report := publish(t, r, ours); !report.Merged || len(report.Changes) != 1 {
		t.Errorf("%+v", report)
	}
	publish(t, r, ours)
	wantLive(t, r, 3, targets(2, 2, 1, 4))

	ours.Files = targets(3, 1, 3)
	_, err := r.Publish(t.Context(), ours)
	wantRefusal(t, err, fault.WrongState, "changed quest 1 since version 1")
	ours.Force = true
	publish(t, r, ours)
	wantLive(t, r, 4, targets(3, 2, 3, 4))
}

func TestANewQuestIsIntroduced(t *testing.T) {
	report, err := Compare(targets(1), quests("id: 1, "+hunt, `id: 2, window: {from: 2027-01-08, until: 2027-01-11}, tasks: [
    {id: 1, complete: {when: {count: wolf, at_least: 5}}, claim: {do: [{grant: gem, amount: 50}]}}]`), hour(0))
	if err != nil {
		t.Fatal(err)
	}
	for _, words := range []string{"from 2027-01-08", "until 2027-01-11", "wolf at least 5", "gem 50"} {
		wantLine(t, report, words)
	}
}

func TestTheTimeOfAPublishNeedsAZone(t *testing.T) {
	for _, text := range []string{
		"2027-01-01T05:00:00Z", "2027-01-01T06:00+01:00", "2027-01-01 06:00 Europe/Berlin", "2027-01-01 05:00 UTC", "+5h",
	} {
		if at, err := ParseTime(text, hour(0)); err != nil || !at.Equal(hour(5)) {
			t.Errorf("%s: %v, %v", text, at, err)
		}
	}
	for _, text := range []string{"2027-01-01 05:00", "2027-01-01", "2027-01-01 05:00 Local", "2027-07-01 05:00 EST", "5h", "+soon", ""} {
		if _, err := ParseTime(text, hour(0)); !hasCode(err, fault.InvalidRequest) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
