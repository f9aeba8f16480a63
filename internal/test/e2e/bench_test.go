package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/tools/bench"
)

func benchOn(t *testing.T, server *harness.Server, rewards string, flags ...string) harness.Result {
	t.Helper()
	common := []string{"bench", "--json", "--http", server.HTTP, "--tcp", server.TCP, "--rewards", rewards}
	return harness.Run(t, append(common, flags...)...)
}

func TestBenchPlaysGamesAndChecksTheirRewards(t *testing.T) {
	t.Parallel()
	rewards := testenv.FreeAddr(t)
	server := harness.Serve(t, "--redis", testenv.Redis(t).URL, "--reward-url", "http://"+rewards+"/")
	for _, run := range []struct {
		flags              []string
		operations, quests int
		pays               bool
	}{
		{[]string{"--workload", "midnight", "--duration", "2s", "--rate", "100"}, 5, 2, true},
		// Enough events for each player to climb the pass.
		{[]string{"--workload", "game", "--events", "1001", "--dormant", "7", "--seed", "3"}, 1001, 307, true},
		{[]string{"--workload", "veteran", "--events", "50", "--finished", "30", "--rate", "1000"}, 50, 41, false},
	} {
		ran := benchOn(t, server, rewards, append(run.flags, "--players", "5")...)
		want(t, ran, 0)
		var got bench.Result
		if err := json.Unmarshal([]byte(ran.Stdout), &got); err != nil {
			t.Fatal(err)
		}
		if !got.Verified || got.ReadBack != 5 || got.PerSecond <= 0 || got.Latency.P99 <= 0 ||
			got.Operations != run.operations || got.Quests != run.quests || got.Grants > 0 != run.pays {
			t.Errorf("%v: %s", run.flags, ran.Stdout)
		}
	}
	// This has as many quests as the veterans' catalog, and must still replace it.
	want(t, benchOn(t, server, rewards, "--quests", "41", "--players", "5", "--duration", "20ms"), 0)
}

// tamperer passes rewards on to addr, having changed those of the first delivery.
func tamperer(t *testing.T, addr string, change func([]client.Grant) []client.Grant) string {
	var changed atomic.Bool
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body map[string][]client.Grant
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		if !changed.Swap(true) {
			body["grants"] = change(body["grants"])
		}
		text, _ := json.Marshal(body)
		answer, err := http.Post("http://"+addr+"/", "application/json", bytes.NewReader(text))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		answer.Body.Close()
	}))
	t.Cleanup(relay.Close)
	return relay.URL
}

func TestBenchNoticesWrongRewards(t *testing.T) {
	t.Parallel()
	type grants = []client.Grant
	for name, c := range map[string]struct {
		change   func(grants) grants
		patience string
		code     int
		says     string
	}{
		"one lost":         {func(g grants) grants { return g[1:] }, "2s", 1, "but earned"},
		"a wrong amount":   {func(g grants) grants { g[0].Amount++; return g }, "30s", 1, "but earned"},
		"one paid twice":   {func(g grants) grants { g = append(g, g[0]); g[0].ID += "x"; return g }, "30s", 1, "but earned"},
		"repeats of an id": {func(g grants) grants { return slices.Repeat(g, 2) }, "30s", 0, `"verified":true`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rewards := testenv.FreeAddr(t)
			server := harness.Serve(t, "--data", t.TempDir(), "--reward-url", tamperer(t, rewards, c.change))
			want(t, benchOn(t, server, rewards, "--workload", "game", "--players", "2", "--warm", "0", "--events", "200",
				"--patience", c.patience), c.code, c.says)
		})
	}
}

func TestBenchNamesTheMissingRewardURL(t *testing.T) {
	t.Parallel()
	rewards := testenv.FreeAddr(t)
	server := harness.Serve(t, "--data", t.TempDir())
	ran := benchOn(t, server, rewards, "--workload", "veteran", "--players", "1", "--finished", "1", "--patience", "50ms")
	want(t, ran, 1, "--reward-url http://"+rewards+"/")
}
