package ops_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const jobs = "/v1/admin/jobs"

// crowd gives each of n players one win.
func (d desk) crowd(n int) (players []string) {
	d.t.Helper()
	var events strings.Builder
	for i := range n {
		players = append(players, fmt.Sprint("p", i))
		events.WriteString(event(players[i], `"id":"b-1",`+win))
	}
	d.Send(events.String())
	return players
}

func (d desk) awaitJob(id int64, what string, holds func(ops.Job) bool) (job ops.Job) {
	d.t.Helper()
	testenv.Eventually(d.t, what, func() bool {
		job = harness.Get[ops.Job](d.API, fmt.Sprint(jobs, "/", id))
		return holds(job)
	})
	return job
}

func (d desk) runJob(body string, args ...string) ops.Job {
	d.t.Helper()
	return d.awaitJob(ask[ops.Job](d, order{append([]string{"job"}, args...), http.MethodPost, jobs, body}).ID, "the job to end", ended)
}

func ended(job ops.Job) bool { return job.State != ops.Running }

// A reset with rewards again is the action that does harm if it applies twice: it would wipe the wins in between.
func TestAJobResumesAfterAKillAndAppliesOnce(t *testing.T) {
	eachStore(t, game, func(t *testing.T, d desk) {
		players := d.crowd(120)
		const reset = `{"action":"reset","quest":1,"rewards_again":true,"everyone":true,`
		if dry := d.runJob(reset + `"dry_run":true}`); dry.Changed != len(players) {
			t.Errorf("the dry run: %+v", dry)
		}
		d.WantProgress(players[0], 1, 1)

		start := func() int64 {
			return harness.Decode[ops.Job](d.Do(http.MethodPost, jobs, reset+`"per_second":40}`, "Idempotency-Key", "k").Want(http.StatusOK)).ID
		}
		id := start()
		saved := d.awaitJob(id, "a page", func(job ops.Job) bool { return job.Changed > 0 })
		isReset := func(player string) bool { return d.Quest(player, 1).Tasks[0].Progress == 0 }
		var early []string
		testenv.Eventually(t, "the job to get past its saved place", func() bool {
			early = nil
			for _, player := range players {
				if isReset(player) {
					early = append(early, player)
				}
			}
			return len(early) > saved.Changed
		})
		var wins strings.Builder
		for _, player := range early {
			wins.WriteString(strings.Repeat(event(player, win), 2))
		}
		d.Send(wins.String())
		d.Kill()
		d.Server = d.Restart()
		if start() != id {
			t.Error("the same key started a second job")
		}

		job := d.awaitJob(id, "the job to end", ended)
		if t.Logf("%d were reset before the kill; %+v", len(early), job.JobTally); job.State != ops.Done || job.Changed != len(players) {
			t.Errorf("the job: %+v", job)
		}
		want := map[string]int64{}
		for _, player := range early {
			want[player] = 2
		}
		for _, player := range players {
			d.WantProgress(player, 1, want[player])
		}
	})
}

func TestAJobReachesGivenPlayersOrAListAndCanBeCancelled(t *testing.T) {
	eachStore(t, game, func(t *testing.T, d desk) {
		players := d.crowd(30)
		started := 0
		d.eachWay(func(d desk, player string) {
			player = strings.TrimSpace(player)
			file := harness.File(d.t, "players.csv", "\ufeffName;Player ID\r\nAnn;"+player+"\r\n;\r\nBo;007"+player+"\r\nAnn;"+player+"\r\n")
			given := fmt.Sprintf(`"players":[%q,%q,%[1]q]`, player, "007"+player)
			dry := d.runJob(`{"action":"complete","quest":1,"claim":true,"dry_run":true,`+given+`}`, "complete", "1", "--claim", "--players-file", file, "--dry-run")
			d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
			job := d.runJob(`{"action":"complete","quest":1,"claim":true,`+given+`}`, "complete", "1", "--claim", "--players-file", file)
			if dry.Paid["gold"] != 200 || job.Paid["gold"] != 200 || job.Changed != 2 {
				d.t.Errorf("the dry run: %+v\nthe job: %+v", dry, job)
			}
			d.wantPending(player, "1 chest, 100 gold")

			if job := d.runJob(`{"action":"erase",`+given+`}`, "erase", "--players-file", file); job.Changed != 2 {
				d.t.Errorf("the erase: %+v", job)
			}
			d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
			d.refused(order{[]string{"job", "erase", "--everyone"}, http.MethodPost, jobs, `{"action":"erase","everyone":true}`}, http.StatusBadRequest, "cannot erase everyone")
			started += 3
			d.wantAudited(started, "start-job", jobs)
		})

		d.run(0, "list", "import", "vips", harness.File(t, "vips.txt", "p1\np2\n"))
		d.wantText(d.run(0, "job", "set-progress", "1/1", "2", "--list", "vips"), "done, 100%", "2 changed")
		d.WantProgress("p2", 1, 2)
		d.WantProgress("p3", 1, 1)
		d.wantText(d.run(0, "job", "complete", "5", "--list", "vips"), "2 refused", "p1: wrong_state")

		d.wantText(d.run(0, "job", "complete", "1", "--everyone", "--per-second", "1", "--detach"), "Job 9,")
		d.wantText(d.run(0, "job", "cancel", "9"), "cancelled")
		d.wantText(d.run(0, "job", "show"), "complete 1 for everyone", "erase for 2 players")
		if job := d.awaitJob(9, "the job to end", ended); job.Changed == len(players) {
			t.Errorf("the cancelled job: %+v", job)
		}
	})
}
