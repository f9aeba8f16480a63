package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/tools/simulate"
)

const gemsForWins = `
attributes: {battle: {key: [2, 0, 1]}, login: {key: [1, 0, 1]}}
quests:
  - id: 1
    audience: {profile: {platform: ios}}
    tasks:
      - id: 1
        complete: {when: {count: battle, where: {result: win}, at_least: 2}}
        claim: {when: auto, do: [{grant: gem, amount: 10}]}
        loop: {when: auto}
`

// taping is a running `questd record`.
type taping struct {
	*harness.Process
	t    *testing.T
	path string
}

func startTaping(t *testing.T, nodes int, flags ...string) taping {
	t.Helper()
	path := filepath.Join(t.TempDir(), "live.jsonl")
	r := taping{harness.Command{Args: append([]string{"record", path, "--sample", "1"}, flags...)}.Start(t), t, path}
	r.await("@recording", nodes)
	return r
}

func (r taping) count(part string) int {
	text, _ := os.ReadFile(r.path) // it may not be there yet
	return strings.Count(string(text), part)
}

func (r taping) await(part string, n int) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprintf("%d of %s in the recording", n, part), func() bool { return r.count(part) >= n })
}

func simulated(t *testing.T, args ...string) (report simulate.Report) {
	t.Helper()
	result := harness.Run(t, append([]string{"simulate", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Status != 0 {
		t.Fatalf("simulate gave %+v", result)
	}
	return report
}

func TestRecordingFeedsSimulate(t *testing.T) {
	live := harness.File(t, "live.yaml", gemsForWins)
	a := harness.Serve(t, "--data", t.TempDir(), "--catalog", live)
	b := harness.Serve(t, "--data", t.TempDir(), "--catalog", live)
	players := []string{"007", "7", "a/b", "{a}", "a", "A", "a ", "玩家", strings.Repeat("x", 128)}
	profile := func(s *harness.Server, player, platform string) {
		s.Do(http.MethodPut, harness.Player(player)+"/profile", `{"platform":"`+platform+`"}`).Want(http.StatusOK)
	}
	for _, player := range players {
		profile(a, player, "ios") // before the recording, which must look them up
	}
	r := startTaping(t, 2, "--http", a.HTTP, "--also", b.HTTP)

	// The nth player wins n+1 times, for 0+1+1+2+2+3+3+4+4 = 20 rewards. Each win is sent twice.
	for n, player := range players {
		for i := range 2 * (n + 1) {
			a.Send(fmt.Sprintf(`{"id":"%d","player":%q,"attr":"battle","tags":{"result":"win"}}`, i/2, player))
		}
	}
	a.Send(`{"player":"7","attr":"@profile","tags":{"platform":"forged"}}`)
	a.Send(`{"player":"7","attr":"battle","time":"2999-01-01T00:00:00Z"}`)

	// On the other node, over TCP, one more reward, and a login that the live catalog ignores.
	tcp, err := client.Dial(t.Context(), b.TCP, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	profile(b, "tcp", "ios")
	win := client.Event{Player: "tcp", Key: &client.Key{2, 0, 1}, Tags: []client.Tag{client.Text("result", "win")}}
	if _, err := tcp.Push(t.Context(), win, win, client.Event{Player: "tcp", Key: &client.Key{1, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	r.await(`"attr":"battle"`, 90)
	r.await(`"key"`, 3)
	if result := r.Stop(); result.Status != 0 || result.Stderr != "Recorded 93 events, and dropped 0.\n" || r.count("forged") > 0 {
		t.Errorf("record gave %+v", result)
	}

	paid := b.Grants("tcp")[0].Amount
	for _, player := range players {
		for _, grant := range a.Grants(player) {
			paid += grant.Amount
		}
	}
	next := harness.File(t, "next.yaml", strings.Replace(gemsForWins, "amount: 10", "amount: 20", 1)+
		"  - {id: 2, tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {do: [{grant: hat, amount: 1}]}}]}\n")
	page := filepath.Join(t.TempDir(), "page.html")
	report := simulated(t, next, "--baseline", live, "--events", r.path, "--html", page)
	changes, _ := json.Marshal(report.Changes)
	const want = `[{"item":"gem","before":210,"after":420,"ratio":2},{"item":"hat","before":0,"after":1,"ratio":null}]`
	if paid != 210 || report.Players != 10 || string(changes) != want {
		t.Errorf("the servers paid %d; the simulation of %d players says %s", paid, report.Players, changes)
	}
	if text, err := os.ReadFile(page); err != nil || !strings.Contains(string(text), "210 → 420") {
		t.Errorf("the page lacks the change: %v", err)
	}
}

func TestRecordingEnds(t *testing.T) {
	s := serveGame(t, "--data", t.TempDir())
	const login = `{"player":"p","attr":"login"}` + "\n"

	r := startTaping(t, 1, "--http", s.HTTP, "--limit", "3", "--no-profiles")
	s.Do(http.MethodPut, "/v1/players/p/profile", `{"name":"private"}`).Want(http.StatusOK)
	s.Send(strings.Repeat(login, 5))
	if result := r.Wait(); result.Status != 0 || r.count("login") != 3 || r.count("private") > 0 {
		t.Errorf("at its limit: %+v, with %d events", result, r.count("login"))
	}
	if result := harness.Run(t, "record", r.path, "--http", s.HTTP); result.Status != 1 || r.count("login") != 3 {
		t.Errorf("over an old recording: %+v", result)
	}
	if result := harness.Run(t, "record", "-", "--http", s.HTTP, "--for", "50ms"); result.Status != 0 || !strings.Contains(result.Stdout, `"end":true`) {
		t.Errorf("after its span: %+v", result)
	}
	for _, query := range []string{"sample=0", "sample=5", "sample=NaN", "for=soon", "for=9999h"} {
		s.Do(http.MethodPost, "/v1/admin/recordings?"+query, "").Problem(http.StatusBadRequest, fault.InvalidRequest)
	}

	r = startTaping(t, 1, "--http", s.HTTP)
	s.Send(login)
	r.await("login", 1)
	s.Kill()
	s = s.Restart()
	r.await("@recording", 3) // the first start, the gap, and the second start
	s.Send(login)
	r.await("login", 2)
	if result := r.Stop(); result.Status != 1 || !strings.Contains(result.Stderr, "the recording has 1 gap") {
		t.Errorf("through a restart: %+v", result)
	}
	if report := simulated(t, harness.File(t, "c.yaml", gemsForWins), "--events", r.path); len(report.Notes) != 3 || !strings.Contains(report.Notes[1], "gap") {
		t.Errorf("the notes are %q", report.Notes)
	}
}

func TestSimulateFlags(t *testing.T) {
	listed := harness.File(t, "c.yaml", strings.Replace(gemsForWins, "profile: {platform: ios}", "list: vip", 1))
	events := harness.File(t, "e.csv", "player,attr,result\n007,battle,win\n007,battle,win\n,battle,win\n7,battle,win\n7,battle,win\n")
	report := simulated(t, listed, "--events", events, "--skip-bad", "--sample", "0.1", "--list", "vip="+harness.File(t, "vip.txt", "007\n"))
	if items := report.Results[0].Items; len(items) != 1 || items[0].Total != 10 || items[0].Estimate != 100 {
		t.Errorf("one listed player was paid %+v", items)
	}

	printed := harness.File(t, "b.yaml", harness.Run(t, "simulate", listed, "--print-behaviour", "--players", "5").Stdout)
	if report := simulated(t, listed, "--behaviour", printed, "--days", "2"); report.Players != 5 || report.End.Sub(report.Start).Hours() != 48 {
		t.Errorf("%s, want 5 players for 2 days", report.Summary())
	}
	for _, c := range []struct {
		status int
		says   string
		args   []string
	}{
		{1, "e.csv: line 4", []string{"--events", events}},
		{1, "missing.yaml", []string{"--baseline", "missing.yaml"}},
		{2, "made-up players", []string{"--events", events, "--players", "3"}},
		{2, "--sample", []string{"--sample", "10"}},
	} {
		if result := harness.Run(t, append([]string{"simulate", listed}, c.args...)...); result.Status != c.status || !strings.Contains(result.Stderr, c.says) {
			t.Errorf("%v gave %+v", c.args, result)
		}
	}
}
