package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/tools/bench"
)

const brokenGame = `
attributes: {battle: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: batle, at_least: 1}}}]}
  - {id: 2, colour: red, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]}
`

func TestExitStatus(t *testing.T) {
	good, broken := harness.File(t, "game.yaml", game), harness.File(t, "broken.yaml", brokenGame)
	scenario := func(expect string) string {
		return harness.File(t, "s.yaml", "catalog: "+good+`
start: 2027-03-01T10:00:00Z
steps:
  - event: {attr: battle}
  - expect: {2/1: `+expect+"}\n")
	}
	folder := filepath.Dir(scenario("active 1/5"))
	if err := os.Link(good, filepath.Join(folder, "quests.yaml")); err != nil { // no scenario, so passed over
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		args   []string
		status int
		texts  []string
	}{
		"help":               {[]string{"--help"}, 0, []string{"serve", "bench"}},
		"version":            {[]string{"--version"}, 0, []string{"questd "}},
		"schema":             {[]string{"schema"}, 0, []string{`"$schema"`}},
		"no command":         {nil, 2, nil},
		"unknown command":    {[]string{"frobnicate"}, 2, nil},
		"unknown flag":       {[]string{"check", good, "--nope"}, 2, []string{"--nope"}},
		"missing argument":   {[]string{"check"}, 2, nil},
		"bad value":          {[]string{"bench", "--players", "0"}, 2, []string{"--players"}},
		"negative":           {[]string{"serve", "--lanes=-1"}, 2, []string{"--lanes"}},
		"unknown config key": {[]string{"check", good, "--config", harness.File(t, "c.yaml", "htpp: x")}, 2, []string{"htpp"}},
		"valid catalog":      {[]string{"check", good}, 0, []string{"3 quests"}},
		"broken catalog":     {[]string{"check", broken}, 1, []string{"broken.yaml:4", "batle", "broken.yaml:5", "colour"}},
		"missing catalog":    {[]string{"check", "nowhere.yaml"}, 1, []string{"nowhere.yaml"}},
		"right expectation":  {[]string{"test", folder}, 0, []string{"1 scenario passed"}},
		"wrong expectation":  {[]string{"test", scenario("active 4/5")}, 1, []string{"active 4/5", "active 1/5"}},
		"no match":           {[]string{"test", "*.yaml"}, 1, []string{"matches no"}},
		"empty folder":       {[]string{"test", t.TempDir()}, 1, []string{"matches no"}},
		"no server":          {[]string{"versions", "--http", testenv.FreeAddr(t)}, 1, []string{"--http"}},
	} {
		t.Run(name, func(t *testing.T) { want(t, harness.Run(t, c.args...), c.status, c.texts...) })
	}
}

func TestDemoPrintsCurlLinesThatWork(t *testing.T) {
	demo := harness.Listen(t, "demo")
	testenv.Eventually(t, "the welcome", func() bool { return strings.Contains(demo.Stdout(), "Ctrl-C") })
	lines := regexp.MustCompile(`(?m)^ *curl .*$`).FindAllString(demo.Stdout(), -1)
	answers := []string{`"applied":3`, `"state":"claimable"`, `"item":"gold"`}
	if len(lines) != len(answers) {
		t.Fatalf("curl lines: %q", lines)
	}
	for i, line := range lines {
		if out, err := exec.Command("sh", "-c", line).CombinedOutput(); err != nil || !strings.Contains(string(out), answers[i]) {
			t.Fatalf("%s\nprinted %s (%v), want %s", line, out, err, answers[i])
		}
	}
	testenv.Eventually(t, "a bot to sign up", func() bool {
		return demo.Do(http.MethodGet, "/v1/players/bot-1/quests/2101", "").Status == http.StatusOK
	})
	want(t, demo.Stop(), 0)
}

func TestStartLeavesTheStoredCatalogAlone(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		server := serveGame(t, store...)
		server.Do(http.MethodPut, "/v1/admin/catalog", strings.Replace(game, "1000000", "77", 1)).Want(http.StatusOK)
		want(t, server.Stop(), 0)

		start := func(args ...string) harness.Result {
			return harness.Run(t, append(append(args, "--http", "127.0.0.1:0", "--tcp", "127.0.0.1:0"), store...)...)
		}
		want(t, start("serve", "--catalog", harness.File(t, "broken.yaml", brokenGame)), 1, "batle", "colour")
		want(t, start("demo"), 1, "catalog of its own")

		// Nor does the first catalog, still on the command line, undo the later publish.
		if target := server.Restart().Quest("ann", 1).Tasks[0].Target; target != 77 {
			t.Errorf("the target is %d", target)
		}
	})
}

func TestOperatorCommands(t *testing.T) {
	server := serveGame(t, "--data", t.TempDir())
	run := func(args ...string) harness.Result { return harness.Run(t, append(args, "--http", server.HTTP)...) }
	next := filepath.Dir(harness.File(t, "next.yaml", strings.Replace(game, "{id: 1, tasks", "{id: 1, audience: {list: vip}, tasks", 1)))

	want(t, run("list", "import", "vip", harness.File(t, "vip.txt", "ann\nbo\n")), 0, "2 players")
	want(t, run("list", "show"), 0, "vip")
	want(t, run("publish", next, "--dry-run"), 0, "vip", "version 1 stays live")
	server.Quest("cy", 1)
	want(t, run("publish", next, "--if-match", "7"), 1, "wrong_state")
	want(t, run("publish", harness.File(t, "broken.yaml", brokenGame)), 1, "broken.yaml:4", "broken.yaml:5")
	want(t, run("publish", next, "--if-match", "1", "--note", "for friends"), 0, "Version 2 is live")
	server.Quest("ann", 1)
	server.Do(http.MethodGet, "/v1/players/cy/quests/1", "").Problem(http.StatusNotFound, fault.NotFound)

	want(t, run("rollback", "1"), 0, "Version 3 is live")
	server.Quest("cy", 1)
	want(t, run("versions"), 0, "3 (live)", "rollback to 1", "for friends")
	want(t, run("list", "delete", "vip"), 0)
	want(t, run("list", "show", "vip"), 1, "no list")
	want(t, run("bench", "--tcp", server.TCP), 1, "catalog of its own")
}

func TestBenchRunsEachWorkloadOnOneServer(t *testing.T) {
	server := harness.Serve(t, "--redis", testenv.Redis(t).URL, "--credits", "256")
	// The number of quests falls and rises, so removed ids must come back.
	for _, run := range [][2]string{{"write", "8"}, {"write", "8"}, {"firehose", "4"}, {"filter", "4"}, {"lobby", "8"}} {
		ran := harness.Run(t, "bench", "--workload", run[0], "--quests", run[1], "--players", "50",
			"--duration", "100ms", "--json", "--http", server.HTTP, "--tcp", server.TCP)
		want(t, ran, 0)
		var result bench.Result
		if err := json.Unmarshal([]byte(ran.Stdout), &result); err != nil || !result.Verified || result.PerSecond <= 0 || result.ReadBack == 0 {
			t.Errorf("%s: %s (%v)", run[0], ran.Stdout, err)
		}
	}
}

func TestBenchNoticesLostEvents(t *testing.T) {
	// Events go to one server and are read back from another, as if they had been lost.
	// With no catalog at all, the first run would resend its events for half a minute.
	written := harness.Serve(t, "--data", t.TempDir(), "--catalog", harness.File(t, "empty.yaml", "quests: []"))
	read := harness.Serve(t, "--data", t.TempDir())
	run := func(workload, httpAddr, tcpAddr string) harness.Result {
		return harness.Run(t, "bench", "--workload", workload, "--quests", "3", "--players", "20", "--conns", "1",
			"--duration", "20ms", "--json", "--http", httpAddr, "--tcp", tcpAddr)
	}
	want(t, run("write", read.HTTP, written.TCP), 1, `"verified":false`, "0 events were applied")
	want(t, run("write", written.HTTP, written.TCP), 0, `"verified":true`)
	want(t, run("write", read.HTTP, written.TCP), 1, `"verified":false`, "shows 0")
	want(t, run("lobby", read.HTTP, written.TCP), 1, `"verified":false`, "shows 0")
}
