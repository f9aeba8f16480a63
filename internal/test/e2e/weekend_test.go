package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const weekendTemplate = `  - each: weekends.csv
    id: ${id}
    name: ${title}
    window: {from: "${opens}", until: "${closes}"}
    tasks: [{id: 1, complete: {when: {count: win, at_least: "${wins}"}}, claim: {do: [{grant: gem, amount: "${gems}"}]}}]
`

// weekendSheet is as a spreadsheet saves it in Germany.
const weekendSheet = "\ufeffID;Title;Opens;Closes;Wins;Gems\r\n" +
	"7;Weekend: double gems;2040-01-07 00:00;2040-01-09 00:00;2;50\r\n;;;;;\r\n"

func TestAWeekendGoesFromASpreadsheetToItsFunnel(t *testing.T) {
	t.Parallel()
	today, next := seasonWith(t), filepath.Dir(harness.File(t, "game.yaml", season+weekendTemplate))
	if err := os.WriteFile(filepath.Join(next, "weekends.csv"), []byte(weekendSheet), 0o600); err != nil {
		t.Fatal(err)
	}
	wins := func(server *harness.Server, player string, n int) {
		server.Send(strings.Repeat(`{"player": "`+player+`", "attr": "win"}`+"\n", n))
	}
	claim := func(server *harness.Server, player string) {
		server.Do(http.MethodPost, harness.Player(player)+"/quests/7/tasks/1/claim", "").Want(http.StatusOK)
	}

	rehearsal := harness.Serve(t, "--test-clock", "--data", t.TempDir(), "--catalog", next)
	wantOutput(t, 0, "It is 2040-01-07T10:00", "clock", "2040-01-07 11:00 Europe/Berlin", "--http", rehearsal.HTTP)
	wins(rehearsal, "tester", 2)
	claim(rehearsal, "tester")

	wantOutput(t, 0, "is valid", "check", next, "--strict")
	wantOutput(t, 0, "the reward grant gem 50", "diff", today, next, "--fail-on-loss")

	// The live store has a test clock only because a test cannot wait for the weekend.
	live := harness.Serve(t, "--test-clock", "--redis", testenv.Redis(t).URL, "--data", t.TempDir(), "--catalog", today)
	run := func(text string, args ...string) {
		t.Helper()
		wantOutput(t, 0, text, append(args, "--http", live.HTTP)...)
	}
	run("Scheduled publish 1 waits", "publish", next, "--at", "2040-01-06 18:00 Europe/Berlin")
	run("Sat 2040-01-07 01:00  opens       7 Weekend: double gems", "calendar", "--from", "2040-01-06", "--zone", "Europe/Berlin")
	run("It is 2040-01-07", "clock", "2040-01-07T10:00:00Z")
	testenv.Eventually(t, "the publish", func() bool {
		return live.Do(http.MethodGet, "/v1/admin/catalog/quests/7", "").Status == http.StatusOK
	})
	wins(live, "ann", 2)
	wins(live, "bo", 2)
	wins(live, "cy", 1)
	claim(live, "ann")
	testenv.Eventually(t, "3 started, 2 completed and 1 done, for 50 gems", func() bool {
		table := strings.Join(strings.Fields(harness.Run(t, "funnel", "7", "--http", live.HTTP).Stdout), " ")
		return strings.Contains(table, "2040-01-07 3 2 1 ") && strings.Contains(table, `50 "gem"`)
	})
}
