package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// Each quest pays under ids that depend on something besides its count: a day, a deal or a draw.
const chancy = `
attributes: {battle: {}}
quests:
  - id: 1
    window: {from_event: battle, days: 7}
    tasks:
      - {id: 1, complete: {when: {count: battle, at_least: 2}}, claim: {when: auto, do: [{grant: welcome}]}}
  - id: 2
    model: pool
    pick: 2
    reset: day
    tasks:
      - {id: 1, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{grant: a}]}}
      - {id: 2, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{grant: b}]}}
      - {id: 3, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{grant: c}]}}
      - {id: 4, complete: {when: {count: battle, at_least: 1}}, claim: {when: auto, do: [{grant: d}]}}
  - id: 3
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 1}}
        claim: {when: auto, do: [{random: [{weight: 1, do: [{grant: gem}]}, {weight: 1, do: [{grant: ore}]}]}]}
        loop: {when: auto}
`

func copyFolder(t *testing.T, from, to string) {
	t.Helper()
	if err := os.RemoveAll(to); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func mustSucceed(t *testing.T, args ...string) {
	t.Helper()
	if result := harness.Run(t, args...); result.Status != 0 {
		t.Fatalf("%v: %+v", args, result)
	}
}

// It follows "Backups" in docs/operate/production.md.
func TestAfterARestoreTheResentEventsPayEachRewardOnce(t *testing.T) {
	t.Run("embedded", func(t *testing.T) {
		data, backup := t.TempDir(), t.TempDir()
		followRunbook(t, []string{"--data", data},
			func() { copyFolder(t, data, backup) }, func() { copyFolder(t, backup, data) })
	})
	t.Run("redis", func(t *testing.T) {
		redis, backup := testenv.Redis(t, "--appendfsync", "always"), t.TempDir()
		files := filepath.Join(redis.Admin().ConfigGet(t.Context(), "dir").Val()["dir"], "appendonlydir")
		replace := func(from, to string) {
			redis.Kill()
			copyFolder(t, from, to)
			redis.Start()
		}
		followRunbook(t, []string{"--redis", redis.URL, "--data", t.TempDir()}, func() { replace(files, backup) }, func() {
			replace(backup, files)
			mustSucceed(t, "store", "accept", "--redis", redis.URL)
		})
	})
}

func followRunbook(t *testing.T, flags []string, backUp, restore func()) {
	const players = 12
	// A day begins between the events and their resending. Half of the players are new since the backup.
	now := time.Now().UTC()
	text := fmt.Sprintf("day_starts: %q\n%s", now.Add(-10*time.Hour).Format("15:04"), chancy)
	flags = append(flags, "--catalog", harness.File(t, "c.yaml", text))
	battles := func(hoursAgo, players int) string {
		var lines strings.Builder
		at := now.Add(-time.Duration(hoursAgo) * time.Hour).Format(time.RFC3339)
		for p := range players {
			fmt.Fprintf(&lines, `{"id": "b%d", "player": "p%d", "attr": "battle", "time": %q}`+"\n", hoursAgo, p, at)
		}
		return lines.String()
	}
	grants := func(s *harness.Server) map[string]string {
		items := map[string]string{}
		for p := range players {
			for _, grant := range s.Grants(fmt.Sprint("p", p)) {
				items[grant.ID] = fmt.Sprint(grant.Player, " ", grant.Amount, " ", grant.Item)
			}
		}
		return items
	}

	s := harness.Serve(t, flags...)
	s.Send(battles(22, players/2))
	s.Stop()
	backUp()
	s = s.Restart()
	since := battles(20, players) + battles(18, players) + battles(2, players)
	s.Send(since)
	paid := grants(s)
	if want := players*(1+2*2+3) + players/2; len(paid) != want {
		t.Fatalf("%d rewards were paid before the restore, want %d", len(paid), want)
	}

	s.Stop()
	restore()
	mustSucceed(t, append([]string{"doctor"}, flags...)...)
	s = s.Restart()
	if left := grants(s); len(left) != players/2*3 {
		t.Fatalf("the restored store has %d grants, want %d", len(left), players/2*3)
	}
	for p := 0; p < players; p += 2 { // some are back before their events are
		harness.Get[client.Lobby](s.API, harness.Player(fmt.Sprint("p", p))+"/quests")
	}
	tally := s.Send(battles(22, players/2) + since)
	if tally.Applied != 3*players || tally.Duplicate != players/2 {
		t.Errorf("the resent events: %+v", tally)
	}
	if again := grants(s); !maps.Equal(again, paid) {
		t.Errorf("before the restore:\n%v\nafter it:\n%v", paid, again)
	}
}
