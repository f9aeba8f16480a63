package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const weekendGame = `
attributes: {race: {}}
quests:
  - id: 1
    window: {from: 2040-01-06 18:00, every: 7d, lasts: 2d}
    tasks: [{id: 1, complete: {when: {count: race, at_least: 1}}, claim: {do: [{grant: cup}]}}]
`

func TestATestClockMovesWindowsTimersAndEventsOnEveryNode(t *testing.T) {
	t.Parallel()
	harness.EachStore(t, func(t *testing.T, store []string) {
		flags := slices.Concat(store, []string{"--test-clock", "--catalog", harness.File(t, "game.yaml", weekendGame)})
		first := harness.Serve(t, flags...)
		other := first
		if slices.Contains(store, "--redis") {
			other = harness.Serve(t, flags...)
		}
		other.Do("GET", "/v1/players/ann/quests/1", "").Problem(404, fault.NotFound)

		if result := harness.Run(t, "clock", "2040-01-06T18:00:00Z", "--http", first.HTTP); result.Status != 0 {
			t.Fatalf("%+v", result)
		}
		other.Send(`{"player": "ann", "attr": "race"}`)
		reply := other.Do("GET", "/v1/players/ann/quests/1", "")
		if harness.Decode[client.Quest](reply).Tasks[0].State != "claimable" || !strings.Contains(reply.Header.Get("Date"), "2040") {
			t.Fatalf("%+v", reply)
		}

		for range 2 {
			other.Do("POST", "/v1/admin/clock", `{"by": "+3d"}`, "Idempotency-Key", "once").Want(200)
		}
		first.Do("POST", "/v1/admin/clock", `{"to": "2040-01-07T00:00:00Z"}`).Problem(400, fault.InvalidRequest)
		first.Stop()
		first = first.Restart()
		testenv.Eventually(t, "the unclaimed reward", func() bool { return len(first.Grants("ann")) == 1 })
		if paid := first.Grants("ann")[0].Time; !paid.Equal(time.Date(2040, 1, 8, 18, 0, 0, 0, time.UTC)) {
			t.Errorf("it was paid at %v", paid)
		}
		if now := harness.Get[httpapi.ClockReading](first.API, "/v1/admin/clock").Now; now.Format(time.DateOnly) != "2040-01-09" {
			t.Errorf("it is %v", now)
		}
	})
}

func TestAJumpMakesEachScheduledPublishAtItsOwnTime(t *testing.T) {
	t.Parallel()
	paying := func(gems int) string {
		return harness.File(t, "game.yaml", fmt.Sprintf(`
attributes: {race: {}}
quests:
  - {id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: race, at_least: 1}}, claim: {do: [{grant: gem, amount: %d}]}}]}
`, gems))
	}
	harness.EachStore(t, func(t *testing.T, store []string) {
		server := harness.Serve(t, slices.Concat(store, []string{"--test-clock", "--catalog", paying(10)})...)
		run := func(text string, args ...string) {
			t.Helper()
			wantOutput(t, 0, text, append(args, "--http", server.HTTP)...)
		}
		run("It is 2040-01-06", "clock", "2040-01-06T10:00Z")
		server.Send(`{"player": "ann", "attr": "race"}`)
		run("Scheduled publish 1", "publish", paying(20), "--at", "2040-01-06T18:00Z")
		run("Scheduled publish 2", "publish", paying(10), "--at", "2040-01-08T05:00Z", "--after", "1")

		run("It is 2040-01-09T10:0", "clock", "+3d")
		testenv.Eventually(t, "the unclaimed reward", func() bool { return len(server.Grants("ann")) == 1 })
		if grants := server.Grants("ann"); grants[0].Amount != 20 {
			t.Errorf("the midnight between the two paid %+v", grants)
		}
		for _, made := range harness.Get[httpapi.ScheduledList](server.API, "/v1/admin/catalog/scheduled").Scheduled {
			if made.Ended.Before(made.At) || made.Ended.After(made.At.Add(time.Hour)) {
				t.Errorf("%s ended at %v", made, made.Ended)
			}
		}
	})
}

func TestOnlyAStoreThatWasCreatedWithATestClockHasOne(t *testing.T) {
	t.Parallel()
	refused := func(words string, args ...string) {
		t.Helper()
		if result := harness.Run(t, args...); result.Status != 1 || !strings.Contains(result.Stdout+result.Stderr, words) {
			t.Errorf("%v: want %q, got %+v", args, words, result)
		}
	}
	plain, rehearsal, game := t.TempDir(), t.TempDir(), harness.File(t, "game.yaml", weekendGame)
	server := harness.Serve(t, "--data", plain)
	server.Do("POST", "/v1/admin/clock", `{"by": "1d"}`).Problem(409, fault.WrongState)
	server.Stop()
	harness.Serve(t, "--data", rehearsal, "--test-clock", "--catalog", game).Stop()

	for _, command := range []string{"serve", "doctor"} {
		refused("created without it", command, "--http=127.0.0.1:0", "--tcp=127.0.0.1:0", "--data", plain, "--test-clock")
		refused("this is a test store", command, "--http=127.0.0.1:0", "--tcp=127.0.0.1:0", "--data", rehearsal)
	}
	export := filepath.Join(t.TempDir(), "game.jsonl.gz")
	harness.Run(t, "store", "export", export, "--data", rehearsal)
	refused("give --test-clock", "store", "import", export, "--data", t.TempDir())
	refused("created without it", "store", "import", export, "--data", plain, "--test-clock")
}
