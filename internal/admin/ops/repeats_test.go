package ops_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// looping pays each time that it is completed.
const looping = `
attributes: {battle: {}}
quests:
  - id: 1
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 3}}
        claim: {when: manual, do: [{grant: gold, amount: 100}]}
        loop: {when: auto}
`

func TestAChangeUnderOneKeyIsMadeOnceByAnyNodeAndAfterARestart(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	first, second := serve(t, looping, "--redis", url), serve(t, looping, "--redis", url)
	first.win("gone", 1)
	changes := []order{
		{nil, http.MethodPost, jobs, `{"action":"complete","quest":1,"task":1,"claim":true,"players":["ann"]}`},
		{nil, http.MethodPost, admin("bo") + "/actions", `{"action":"complete","quest":1,"task":1,"claim":true}`},
		{nil, http.MethodPut, "/v1/admin/catalog", looping + "        name: Renamed\n"},
		{nil, http.MethodPost, "/v1/admin/catalog/rollback?to=1", ""},
		{nil, http.MethodDelete, admin("gone"), ""},
	}
	var answers []string
	for _, change := range changes {
		answers = append(answers, first.Do(change.method, change.path, change.body, "Idempotency-Key", change.path).Want(http.StatusOK).Body)
	}
	first.awaitJob(1, "the job to end", ended)
	first.win("gone", 2)
	first.Kill()
	first.Server = first.Restart()

	for _, node := range []desk{second, first} {
		for i, change := range changes {
			again := node.Do(change.method, change.path, change.body, "Idempotency-Key", change.path).Want(http.StatusOK)
			if i > 0 && again.Body != answers[i] || i == 0 && harness.Decode[ops.Job](again).ID != 1 {
				t.Errorf("%s answered %s, and then %s", change.path, answers[i], again.Body)
			}
		}
	}
	second.wantPending("ann", "100 gold")
	second.wantPending("bo", "100 gold")
	second.WantProgress("gone", 1, 2)
	second.Do(http.MethodGet, "/v1/admin/catalog?version=4", "").Want(http.StatusNotFound)
	second.Do(http.MethodPut, "/v1/admin/catalog", looping, "Idempotency-Key", "/v1/admin/catalog").Problem(http.StatusBadRequest, fault.InvalidRequest)
}

func TestAJobThatRanLatelyIsNotStartedAgainUnasked(t *testing.T) {
	t.Parallel()
	d := serve(t, looping)
	job := func(status int, players string, flags ...string) string {
		return d.run(status, append([]string{"job", "complete", "1/1", "--claim", "--players-file", harness.File(t, "ids", players)}, flags...)...)
	}
	job(0, "ann\nbo\n", "--dry-run")
	job(0, "ann\nbo\n")
	d.wantText(job(1, "bo\nann\nbo\n"), "Job 2, started at", "for the same players", "--yes")
	d.wantText(job(0, "ann\nbo\n", "--dry-run"), "Warning: Job 2")
	d.wantPending("ann", "100 gold")

	d.wantText(job(1, "ann\nbo\nforgotten\n"), "Job 2, started at", "in both may be paid again", "--yes")
	d.run(0, "list", "import", "hit", harness.File(t, "ids", "ann\nbo\n"))
	d.wantText(d.run(1, "job", "complete", "1/1", "--claim", "--list", "hit"), "in both may be paid again")
	d.wantPending("ann", "100 gold")
	job(0, "ann\nbo\n", "--yes")
	d.wantPending("ann", "200 gold")

	once := serve(t, strings.Replace(looping, "loop: {when: auto}", "name: Once", 1))
	for _, players := range []string{"ann\n", "ann\nbo\n"} {
		once.run(0, "job", "complete", "1/1", "--claim", "--players-file", harness.File(t, "ids", players))
	}
	once.wantPending("ann", "100 gold")
}
