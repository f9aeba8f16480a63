package ops_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestAGameMovesFromTheEmbeddedStoreToRedis(t *testing.T) {
	t.Parallel()
	data, redis, file := t.TempDir(), testenv.Redis(t).URL, filepath.Join(t.TempDir(), "game.jsonl.gz")
	d := serve(t, game, "--data", data)
	players := slices.Concat(d.crowd(300)[:10], []string{"007", "7", "a/b", "{a}", "a%2Fb", "玩家", "a", "A", "a "})
	for _, player := range players[10:] {
		d.Do(http.MethodPut, harness.Player(player)+"/profile", `{"platform":"ios"}`).Want(http.StatusOK)
		d.Send(event(player, `"attr":"login"`) + event(player, `"attr":"raid"`) + event(player, `"attr":"level","value":9007199254740993`))
		d.win(player, 3)
	}
	d.claim("7").Want(http.StatusOK)
	acknowledged := d.Grants("7")[0]
	d.ackAll("7")
	d.run(0, "list", "import", "vips", harness.File(t, "vips.txt", "p1\np2\n"))
	d.run(0, "quest", "pause", "2")
	testenv.Eventually(t, "the team's sum", func() bool { return d.Quest("a", 3).Tasks[0].Progress == 9 })
	wouldPay := func() string { return d.run(0, "player", "complete", "p5", "1", "--claim", "--dry-run") }

	picture := func() (all []string) {
		for _, path := range []string{"/v1/admin/catalog", "/v1/admin/lists", "/v1/admin/quests/modes"} {
			all = append(all, d.Do(http.MethodGet, path, "").Want(http.StatusOK).Body)
		}
		for _, player := range players {
			for _, path := range []string{"/quests", "/boxes", "/profile", "/history?kind=transition,grant"} {
				all = append(all, d.Do(http.MethodGet, harness.Player(player)+path, "").Unstamped())
			}
			all = append(all, d.stored(player))
		}
		return append(all, wouldPay())
	}
	for _, player := range players { // an export waits for the history, which a page does not
		d.Do(http.MethodPost, admin(player)+"/export", "").Want(http.StatusOK)
	}
	before := picture()
	d.wantText(run(t, 1, "store", "export", file, "--data", data), "in use")
	d.Stop()

	d.wantText(run(t, 0, "store", "export", file, "--data", data), "players: 309, pending grants: 8, timers: 9, event ids: 300, shared sums: 1")
	d.wantText(run(t, 1, "store", "export", file, "--data", data), "exists already")
	d.wantText(run(t, 0, "store", "import", file, "--redis", redis, "--partitions", "16"), "players: 309")
	d.wantText(run(t, 1, "store", "import", file, "--redis", redis, "--partitions", "16"), "has been used")

	d.Server = harness.Serve(t, "--redis", redis, "--data", data)
	for i, after := range picture() {
		if after != before[i] {
			t.Errorf("before the move: %s\nafter it: %s", before[i], after)
		}
	}
	if tally := d.Send(event("p299", `"id":"b-1",`+win)); tally.Duplicate != 1 {
		t.Errorf("an event from before the move, sent again: %+v", tally)
	}
	d.claim("7").Want(http.StatusConflict)
	d.run(0, "player", "reissue", "7", acknowledged.ID)
	if pending := d.Grants("7"); !slices.Contains(pending, acknowledged) {
		t.Errorf("%+v came back as %+v", acknowledged, pending)
	}
	d.Send(event("a", `"attr":"raid"`))
	testenv.Eventually(t, "the team's sum to go on", func() bool { return d.Quest("a", 3).Tasks[0].Progress == 10 })
}
