package ops_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func (d desk) startJob(body string) ops.Job {
	d.t.Helper()
	return harness.Decode[ops.Job](d.Do(http.MethodPost, jobs, body).Want(http.StatusOK))
}

func (d desk) owedTotal(query string) ops.OwedTotal {
	d.t.Helper()
	return harness.Get[ops.OwedTotal](d.API, "/v1/admin/owed/total?"+query)
}

// Each job is in the middle of its first page when the node is killed.
func TestTotalsAreExactAfterAKill(t *testing.T) {
	t.Parallel()
	d := serve(t, game, "--data", t.TempDir())
	players := append(d.crowd(7), "stranger")
	doomed := []string{"x1", "x2", "x3", "x4"}
	for _, player := range doomed {
		d.win(player, 1)
	}
	given := string(jsonout.Must(players))
	erase := d.startJob(`{"action":"erase","per_second":4,"players":` + string(jsonout.Must(doomed)) + `}`)
	resumed := d.startJob(`{"action":"complete","quest":1,"claim":true,"per_second":8,"players":` + given + `}`)
	cancelled := d.startJob(`{"action":"complete","quest":4,"per_second":4,"players":` + given + `}`)
	testenv.Eventually(t, "each job to begin", func() bool {
		items := d.owedTotal("").Items
		return items["gold"] > 0 && items["sword"] > 0 && d.Do(http.MethodGet, admin("x1"), "").Status == http.StatusNotFound
	})
	d.Kill()
	d.Server = d.Restart()
	d.Do(http.MethodPost, fmt.Sprint(jobs, "/", cancelled.ID, "/cancel"), "").Want(http.StatusOK)

	job := d.awaitJob(resumed.ID, "the job to end", ended)
	if job.Changed != 8 || job.Repeated != 0 || job.Paid["gold"] != 800 || d.owedTotal("").Items["gold"] != 800 {
		t.Errorf("the job that was resumed: %+v", job.JobTally)
	}
	if job := d.awaitJob(erase.ID, "the erase to end", ended); job.Changed != 4 || job.Unchanged != 0 {
		t.Errorf("the erase: %+v", job.JobTally)
	}
	d.awaitJob(cancelled.ID, "the cancelled job's totals to match its grants", func(job ops.Job) bool {
		swords := d.owedTotal("").Items["sword"]
		return job.Paid["sword"] == swords && int64(job.Changed) == swords
	})
}

func TestPastedIDsAreReadAsAListIsAndADryRunNamesThem(t *testing.T) {
	t.Parallel()
	d := serve(t, game)
	d.crowd(2)
	body := func(text string) string {
		return `{"action":"complete","quest":1,"claim":true,"dry_run":true,"players_text":` + string(jsonout.Must(text)) + `}`
	}
	job := d.awaitJob(d.startJob(body("Player ID,Name\r\n\"p0\",Ann\r\n p1 ,Bo\r\np9,Typo\r\n")).ID, "the dry run", ended)
	unknown := slices.DeleteFunc(slices.Clone(job.Examples), func(e ops.JobExample) bool { return !e.Unknown })
	if job.Total != 3 || job.Unknown != 1 || len(job.Examples) != 3 || len(unknown) != 1 || unknown[0].Player != "p9" {
		t.Errorf("the dry run: %+v", job)
	}
	d.wantText(d.run(0, "job", "show", "1"), "Nothing was stored for 1 id", `"p0": 1 chest, 100 gold`, `"p9": 1 chest, 100 gold (nothing stored)`)
	d.wantText(d.Do(http.MethodPost, jobs, body("p0, p1")).Want(http.StatusBadRequest).Body, "line 1", "several columns")

	// Neither dry run makes the mistyped id a player.
	d.wantText(d.run(0, "player", "erase", "p9", "--dry-run"), "Nothing was stored")
	d.wantText(d.run(0, "player", "erase", "p9"), "Nothing was stored")
	d.run(0, "player", "erase", "p0")
	if left := d.awaitJob(1, "the dry run", ended).Examples; len(left) != 1 || left[0].Player != "p1" {
		t.Errorf("after the erases the job names %+v", left)
	}
}

func TestWhatReachesFurtherIsSaidFirstAndTheAuditSaysWhatWasDone(t *testing.T) {
	t.Parallel()
	d := serve(t, `
attributes: {raid: {}, battle: {}, wins: {count: battle}}
quests:
  - {id: 1, model: team, tasks: [{id: 1, complete: {when: {count: raid, at_least: 1000}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {value: wins, at_least: 10}}, claim: {when: auto, do: [{grant: gold, amount: 5}]}}]}
  - {id: 3, tasks: [{id: 1, complete: {when: {value: wins, at_least: 50}}}]}
`)
	d.wantText(d.run(1, "player", "set-progress", "ann", "1/1", "40"), "is a team's", "from 0 to 40, which adds 40", "--yes")
	d.wantText(d.run(1, "player", "set-progress", "ann", "2/1", "20"), "statistic wins, which other quests read too: [3]")
	d.wantText(d.run(1, "job", "set-progress", "1/1", "40", "--everyone"), "is a team's", "--yes")
	d.Do(http.MethodGet, admin("ann"), "").Want(http.StatusNotFound)
	d.run(0, "player", "set-progress", "ann", "2/1", "20", "--yes")
	d.WantProgress("ann", 3, 20)

	d.wantText(d.run(0, "player", "erase", "ann", "--dry-run"), "Warning: The erase drops pending grants", "5 gold")
	d.run(0, "player", "reset", "ann", "2", "--rewards", "again")
	many := make([]string, 500)
	for i := range many {
		many[i] = fmt.Sprint("player-", i)
	}
	d.startJob(`{"action":"complete","quest":3,"claim":true,"dry_run":true,"players":` + string(jsonout.Must(many)) + `}`)
	d.run(0, "quest", "pause", "3")
	want := []string{
		"Make quest 3 paused", "Dry run: job 1: complete and claim quest 3, for 500 players", "Reset quest 2 so that it pays again",
		"Dry run: erase", "Set task 2/1 to 20", "A job: set task 1/1 to 40, for everyone", "Dry run: set task 2/1 to 20",
	}
	var got []string
	testenv.Eventually(t, "the audit's rows", func() bool {
		got = nil
		for _, row := range harness.Get[history.AuditPage](d.API, "/v1/admin/audit").Entries {
			got = append(got, row.Summary)
		}
		return len(got) > len(want)
	})
	if !slices.Equal(got[:len(want)], want) {
		t.Errorf("the audit says %q", got)
	}
}

func TestRefusedGrantsAreFoundAddedUpAndRetried(t *testing.T) {
	t.Parallel()
	harness.EachStore(t, func(t *testing.T, store []string) {
		t.Parallel()
		var mended atomic.Bool
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if !mended.Load() {
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(http.StatusUnprocessableEntity)
			}
		}))
		t.Cleanup(receiver.Close)
		d := serve(t, game, append(store, "--reward-url", receiver.URL)...)
		d.run(0, "player", "complete", "Ann", "1", "--claim")
		d.run(0, "player", "complete", "bo", "4")
		testenv.Eventually(t, "both to be refused", func() bool { return d.owedTotal("failing=true").Players == 2 })

		owed := harness.Get[ops.OwedPlayer](d.API, admin("Ann")+"/owed")
		d.wantText(fmt.Sprint(owed.Pending, " ", owed.Refusal), "2 ", "422")
		if none := harness.Get[ops.OwedPlayer](d.API, admin("cy")+"/owed"); none.Pending != 0 || !none.Due.IsZero() {
			t.Errorf("a stranger is owed %+v", none)
		}
		d.wantText(d.run(0, "owed", "--total"), "3 grants of 2 players", "1 chest, 100 gold, 1 sword")
		if got := explain.Amounts(d.owedTotal("search=ann").Items); got != "1 chest, 100 gold" {
			t.Errorf("a search by id finds %s", got)
		}

		mended.Store(true)
		d.wantText(d.run(0, "owed", "--retry", "--dry-run"), "Would be due now: 3 grants")
		d.wantText(d.run(0, "owed", "--retry", "--search", "SWORD"), "Due now: 1 grant of 1 player")
		testenv.Eventually(t, "the sword to be delivered", func() bool { return len(d.Grants("bo")) == 0 })
		d.wantPending("Ann", "1 chest, 100 gold")
	})
}
