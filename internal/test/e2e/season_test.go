package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const season = `attributes: {win: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: win, at_least: 1}}, claim: {do: [{grant: gem, amount: 10}]}}]}
  - {id: 2, window: {until: 2100-01-01}, tasks: [{id: 1, complete: {when: {count: win, at_least: 2}}}]}
`

func seasonWith(t *testing.T, pairs ...string) string {
	return harness.File(t, "game.yaml", strings.NewReplacer(pairs...).Replace(season))
}

func wantOutput(t *testing.T, status int, text string, args ...string) {
	t.Helper()
	if got := harness.Run(t, args...); got.Status != status || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Fatalf("%q: want status %d and %q, got %+v", args, status, text, got)
	}
}

func TestAScheduledPublishOutlastsACrashAndAnExport(t *testing.T) {
	t.Parallel()
	data, moved, export := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "export")
	server := harness.Serve(t, "--data", data, "--catalog", seasonWith(t))
	run := func(status int, text string, args ...string) {
		t.Helper()
		wantOutput(t, status, text, append(args, "--http", server.HTTP)...)
	}
	run(0, "Scheduled publish 1 waits", "publish", seasonWith(t, "at_least: 2", "at_least: 3"), "--at", "+1d")
	run(1, "scheduled publish 1", "publish", seasonWith(t, "at_least: 2", "at_least: 4"))
	run(0, "Scheduled publish 2 waits", "publish", seasonWith(t, "10}", "20}"), "--at", "+2s", "--note", "double")
	server.Kill()
	wantOutput(t, 0, "", "store", "export", export, "--data", data)
	wantOutput(t, 0, "", "store", "import", export, "--data", moved)

	server = harness.Serve(t, "--data", moved)
	testenv.Eventually(t, "the publish", func() bool { return server.Quest("ann", 1).Tasks[0].Rewards[0].Amount == 20 })
	run(0, "made version 2", "scheduled")
	run(0, `scheduled publish 2 "double"`, "versions")
	run(0, "is cancelled", "scheduled", "cancel", "1")
	run(1, "has been made", "scheduled", "cancel", "2")
	run(0, "cancel-scheduled", "audit")
	run(0, "Version 3 is live", "rollback", "1", "--reason", "too much")
	run(0, `rollback to 1 "too much"`, "versions")
	run(0, "meanwhile is kept", "publish", seasonWith(t, "10}", "20}", "at_least: 2", "at_least: 5"), "--base", "2")
	if amount := server.Quest("ann", 1).Tasks[0].Rewards[0].Amount; amount != 10 {
		t.Errorf("the merge undid the rollback: the reward is %d", amount)
	}
}

func TestAReviewNeedsNoServer(t *testing.T) {
	t.Parallel()
	old, shortened := seasonWith(t), seasonWith(t, "2100", "2090")
	wantOutput(t, 0, "mean the same", "diff", old, old, "--fail-on-loss")
	wantOutput(t, 0, "deadlines move", "diff", old, shortened, "--fail-on-loss")
	wantOutput(t, 0, "! quest 2: ends now", "diff", old, shortened, "--at", "2095-01-01T00:00Z")
	wantOutput(t, 1, "players lose", "diff", old, shortened, "--at", "2095-01-01T00:00Z", "--fail-on-loss")
	wantOutput(t, 2, "no time with a zone", "diff", old, old, "--at", "2095-01-01")
	const stillborn = "quests:\n  - {id: 3, window: {until: 2020-01-01}, tasks: [{id: 1, complete: {when: {count: win, at_least: 1}}}]}"
	wantOutput(t, 0, "can never open", "diff", old, seasonWith(t, "quests:", stillborn), "--fail-on-loss")

	doubtful := seasonWith(t, "at_least: 2", "at_least: 2, where: {n: {at_least: 2, at_most: 1}}")
	wantOutput(t, 0, "is valid", "check", old, "--strict")
	wantOutput(t, 0, "1 warning", "check", doubtful)
	wantOutput(t, 1, "never matches", "check", doubtful, "--strict")
}
