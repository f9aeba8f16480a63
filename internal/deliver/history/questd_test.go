package history_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/admin/funnel"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// A battle makes six rows: complete, claim, the quest's finish, two grants and a message.
const game = `
attributes: {battle: {}, walk: {}}
quests:
  - id: 1
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 1}}
        claim: {when: auto, do: [{grant: gold, amount: 5}, {message: well-done}]}
    finish: {do: [{grant: chest, amount: 1}]}
  - id: 2
    tasks: [{id: 1, complete: {when: {count: walk, at_least: 1000}}}]
`

// table is questd on a rig's MySQL, and the players who have had their battle.
type table struct {
	*harness.Server
	r       *rig
	players []string
}

func (r *rig) serve(flags ...string) *table {
	flags = append(flags, "--catalog", harness.File(r.t, "game.yaml", game), "--data", r.opts.Dir, "--mysql", r.opts.DSNs[0])
	g := &table{Server: harness.Serve(r.t, flags...), r: r}
	g.await("shards_down", 0)
	return g
}

func (g *table) metric(name string) float64 {
	return metricIn(g.r.t, g.Do(http.MethodGet, "/metrics", "").Body, "questd_history_"+name)
}

func (g *table) await(name string, want float64) {
	testenv.Eventually(g.r.t, fmt.Sprint(name, " to be ", want), func() bool { return g.metric(name) == want })
}

// battle takes its answer or none, since questd may be killed at any moment.
func (g *table) battle() {
	g.players = append(g.players, fmt.Sprintf("p%02d", len(g.players)))
	_, _ = g.Try(http.MethodPost, "/v1/events", fmt.Sprintf(`{"player": %q, "attr": "battle"}`, g.players[len(g.players)-1]))
}

// killAt has a battle, and kills questd when its rows reach the step.
func (g *table) killAt(traps interface{ Store(*trap) }, step string) {
	kill := &trap{text: step, answered: true, then: g.Kill}
	g.battle()
	traps.Store(kill)
	g.battle() // in case the first was written already
	kill.await(g.r.t)
	g.Server = g.Restart()
}

// settled compares MySQL with the store, without a read through questd, which would fetch rows from the outbox.
func (g *table) settled() {
	g.r.t.Helper()
	var want, got []string
	for _, player := range g.players {
		g.Send(fmt.Sprintf(`{"player": %q, "attr": "battle"}`, player)) // changes nothing, unless the first was cut off
		for _, grant := range g.Grants(player) {
			want = append(want, player+" grant "+grant.ID)
		}
		want = append(want, player+" message well-done", player+" transition complete", player+" transition claim", player+" transition finish")
	}
	testenv.Eventually(g.r.t, "every row", func() bool {
		got = g.r.column(`SELECT CONCAT(player, ' ', kind, ' ', COALESCE(template, ref, reason)) FROM questd_history`)
		return len(got) >= len(want)
	})
	g.await("spool_bytes", 0)
	g.await("lag_seconds", 0)
	if slices.Sort(want); !slices.Equal(got, want) || len(want) != 6*len(g.players) {
		g.r.t.Fatalf("got  %q\nwant %q", got, want)
	}
	if got := g.r.column(`SELECT player FROM questd_quest_states WHERE state = 'done' AND JSON_VALUE(tasks, '$."1"') = 'done'`); !slices.Equal(got, g.players) {
		g.r.t.Fatalf("states of %q", got)
	}
	var total funnel.Stages
	players := int64(len(g.players))
	testenv.Eventually(g.r.t, "every step", func() bool {
		total = harness.Get[funnel.Funnel](g.API, "/v1/admin/quests/1/funnel").Total
		return total.Done >= players
	})
	if total.Started != players || total.Done != players || total.Tasks[0].Paid[0].Amount != 5*players {
		g.r.t.Fatalf("the funnel of %d players is %+v", players, total)
	}
	if fed := strings.Count(g.Do(http.MethodGet, "/v1/admin/history", "").Body, "\n"); fed != len(want) {
		g.r.t.Fatalf("the feed has %d of %d rows", fed, len(want))
	}
}

func testQuestdKilled(t *testing.T, r *rig) {
	p := r.addShardBehind()
	g := r.serve()
	g.battle()
	g.Kill() // with the rows in the outbox
	g.Server = g.Restart()
	for _, step := range writeSteps {
		g.killAt(&p.trap, step)
	}
	g.settled()

	// It starts and serves with MySQL down, and is killed while it adds to the spool.
	g.Kill()
	p.down.Store(true)
	g.Server = g.Restart()
	g.battle()
	g.WantProgress(g.players[len(g.players)-1], 1, 1)
	g.Do(http.MethodGet, "/readyz", "").Want(http.StatusOK)
	for _, path := range []string{"/v1/players/p00/history", "/v1/admin/audit", "/v1/admin/players/p00"} {
		g.Do(http.MethodGet, path, "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	}
	g.Do(http.MethodDelete, "/v1/admin/players/leaver", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	testenv.Eventually(t, "rows in the spool", func() bool { return g.metric("spool_bytes") > 0 && g.metric("lag_seconds") == 0 })
	g.Kill()
	segments, err := filepath.Glob(filepath.Join(r.opts.Dir, "spool", "*", "*.spool"))
	must(t, err)
	data, err := os.ReadFile(segments[0])
	must(t, err)
	must(t, os.WriteFile(segments[0], append(data, `0badc0de {"store":"`...), 0o600))

	// And again while it empties the spool.
	g.Server = g.Restart()
	kill := &trap{text: "COMMIT", answered: true, then: g.Kill}
	p.trap.Store(kill)
	p.down.Store(false)
	kill.await(t)
	g.Server = g.Restart()
	g.settled()
	if aside := r.column(`SELECT record FROM questd_history_aside`); aside != nil {
		t.Fatalf("set aside: %q", aside)
	}
}

func testQuestdKilledAroundKafka(t *testing.T, r *rig) {
	p, b := r.addShardBehind(), newBroker(t)
	g := r.serve("--kafka", b.addr())
	g.await("kafka_up", 1)
	g.killAt(&b.trap, "Produce")
	g.await("kafka_up", 1)
	g.killAt(&p.trap, "INSERT INTO questd_quest_states")
	g.await("kafka_up", 1)
	g.killAt(&b.trap, "OffsetCommit")
	g.settled()
}

func testRoutesAndCommands(t *testing.T, r *rig) {
	s := harness.Serve(t, "--catalog", harness.File(t, "game.yaml", game), "--redis", r.redis.URL, "--redis-prefix", "routes", "--data", r.opts.Dir)
	const player = "a/b 玩家"
	path := harness.Player(player) + "/history"
	s.Send(`[{"player": "a/b 玩家", "attr": "battle"}, {"player": "walker", "attr": "walk"}]`)
	testenv.Eventually(t, "the rows", func() bool { return len(harness.Get[history.EntryPage](s.API, path).Entries) > 0 })
	for query, want := range map[string]int{
		"": 6, "?kind=grant,message": 3, "?kind=grant&kind=message": 3, "?quest=1&task=1": 4, "?item=chest": 1, "?quest=2": 0,
		"?limit=4&order=oldest": 4, "?since=2001-01-01&until=2999-01-01T00:00:00+08:00": 6, "?until=2001-01-01": 0,
	} {
		if got := harness.Get[history.EntryPage](s.API, path+query).Entries; len(got) != want {
			t.Errorf("%s gave %+v", query, got)
		}
	}
	for _, query := range []string{"kind=grants", "limit=0", "limit=1001", "cursor=x", "since=today", "order=up", "quest=4294967297", "quest=x"} {
		s.Do(http.MethodGet, path+"?"+query, "").Problem(http.StatusBadRequest, fault.InvalidRequest)
	}
	if got := s.Do(http.MethodGet, "/v1/players/walker/history", "").Body; got != `{"entries":[]}`+"\n" {
		t.Errorf("mere progress gave %s", got)
	}

	run := func(status int, args ...string) string {
		t.Helper()
		result := harness.Run(t, append(args, "--http", s.HTTP)...)
		if result.Status != status {
			t.Fatalf("%v: %+v", args, result)
		}
		return result.Stdout
	}
	if got := run(0, "history", "show", player, "--kind", "transition", "--since", "2001-01-01", "--limit", "2"); strings.Count(got, `"kind":"transition"`) != 2 {
		t.Errorf("show printed %s", got)
	}
	r.exec(`CREATE TRIGGER no_gold BEFORE INSERT ON questd_history WHEN new.player = 'bob' AND new.item = 'gold' BEGIN SELECT RAISE(ABORT, 'no gold'); END`)
	s.Send(`{"player": "bob", "attr": "battle"}`)
	testenv.Eventually(t, "a row to be set aside", func() bool { return r.column(`SELECT id FROM questd_history_aside`) != nil })
	if got := run(0, "history", "aside") + run(1, "history", "replay"); !strings.Contains(got, "no gold") || !strings.Contains(got, "1 still set aside") {
		t.Errorf("printed %s", got)
	}
	r.exec(`DROP TRIGGER no_gold`)
	if got := run(0, "history", "replay", "--reason", "mended"); got != "1 written, 0 still set aside\n" {
		t.Errorf("replay printed %s", got)
	}
	testenv.Eventually(t, "the replay in the audit", func() bool {
		got := run(0, "audit", "--limit", "1")
		return strings.Contains(got, `"what":"replay-history"`) && strings.Contains(got, `"reason":"mended"`)
	})
	r.exec(`INSERT INTO questd_history_aside VALUES ('` + strings.Repeat("a", 32) + `', NULL, '2027-03-01 10:00:00.000', 'damaged', 'x')`)
	run(0, "history", "discard", strings.Repeat("a", 32))
	if got := run(0, "history", "aside") + run(0, "audit", "--player", "bob"); got != "" {
		t.Errorf("printed %s", got)
	}

	admin := strings.Replace(harness.Player(player), "/v1/", "/v1/admin/", 1)
	if got := s.Do(http.MethodGet, admin, "").Want(http.StatusOK).Body; !strings.Contains(got, "well-done") {
		t.Errorf("the export lacks the history: %s", got)
	}
	s.Do(http.MethodDelete, admin, "").Want(http.StatusOK)
	s.Do(http.MethodGet, admin, "").Problem(http.StatusNotFound, fault.NotFound)
	if got := harness.Get[history.EntryPage](s.API, path).Entries; len(got) > 0 {
		t.Errorf("after the erase: %+v", got)
	}
}

func TestBadFlagsNameTheCause(t *testing.T) {
	for cause, flags := range map[string][]string{
		"--history-keep must be days or hours": {"--history-keep", "6m"},
		"--history-shard needs --mysql":        {"--history-shard", "u:hunter2@tcp(127.0.0.1:1)/game"},
		"--history-topic needs":                {"--history-topic", "rows"},
		"--history-workers must be":            {"--history-workers", "65"},
		"the DSN must look like":               {"--mysql", "u:hunter2@127.0.0.1:1/game"},
	} {
		result := harness.Run(t, append([]string{"serve", "--http", "127.0.0.1:0", "--tcp", "127.0.0.1:0"}, flags...)...)
		if result.Status == 0 || !strings.Contains(result.Stderr, cause) || strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("%v: %+v", flags, result)
		}
	}
}
