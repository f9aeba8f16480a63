package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// want checks the exit status, and that each text was printed on either stream.
func want(t *testing.T, got harness.Result, status int, texts ...string) {
	t.Helper()
	if got.Status != status {
		t.Fatalf("want status %d, got %+v", status, got)
	}
	for _, text := range texts {
		if !strings.Contains(got.Stdout+got.Stderr, text) {
			t.Fatalf("want %q in %+v", text, got)
		}
	}
}

func TestSend(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		server := serveGame(t, store...)
		send := func(name, text string) harness.Result {
			return harness.Run(t, "send", harness.File(t, name, text), "--http", server.HTTP)
		}

		csv := "\ufeffPlayer,Attr,result\r\n" + strings.Repeat("ann,battle,win\r\n", 5) + "ann,weather,\r\n"
		want(t, send("battles.csv", csv), 0, "5 applied, 1 ignored, 0 duplicate, 0 rejected", `no such attribute: ["weather"]`)
		if state := server.Quest("ann", 3).Tasks[0].State; state != "claimable" {
			t.Errorf("task 3/1 is %s", state)
		}
		if grants := server.Grants("ann"); len(grants) != 1 || grants[0].Item != "gold" {
			t.Errorf("grants: %v", grants)
		}
		// Without ids, a second run is new events.
		want(t, send("battles.csv", csv), 0, "5 applied")
		server.WantProgress("ann", 1, 10)

		// Only an id of the sender's own makes an old event too old.
		yesterday := time.Now().Add(-25 * time.Hour).Format(time.RFC3339)
		mixed := fmt.Sprintf(`{"player": "bo", "attr": "battle", "time": %[1]q}
{"player": "bo", "attr":

{"player": "bo", "attr": "battle", "time": %[1]q, "id": "old"}
{"player": "bo", "attr": "battle"}
`, yesterday)
		want(t, send("mixed.jsonl", mixed), 1, "line 2: invalid_request", "line 4: too_old", "2 applied, 0 ignored, 0 duplicate, 2 rejected")
		server.WantProgress("bo", 1, 2)

		piped := harness.Command{
			Args: []string{"send", "-"}, Env: []string{"QUESTD_HTTP=" + server.HTTP},
			Stdin: strings.Repeat(`{"player": "cy", "attr": "battle"}`+"\n", 4500),
		}
		want(t, piped.Start(t).Wait(), 0, "4500 applied")
		server.WantProgress("cy", 1, 4500)
	})
}

func TestSendRidesOutACrash(t *testing.T) {
	server := serveGame(t, "--data", t.TempDir())
	const each = 400 * scale
	var csv strings.Builder
	csv.WriteString("player,attr\n")
	for n := range each * players {
		fmt.Fprintf(&csv, "%d,battle\n", n%players)
	}
	sending := harness.Command{Args: []string{"send", harness.File(t, "many.csv", csv.String()), "--http", server.HTTP}}.Start(t)
	testenv.Eventually(t, "the second batch", func() bool {
		reply := server.Do(http.MethodGet, harness.Player("0")+"/quests/1", "") // it may time out behind a batch
		return reply.Status == http.StatusOK && harness.Decode[client.Quest](reply).Tasks[0].Progress > 50
	})
	server.Kill()
	server = server.Restart()
	want(t, sending.Wait(), 0, "0 rejected")
	for p := range players {
		server.WantProgress(fmt.Sprint(p), 1, each)
	}
}
