package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/questd/questd/internal/fault"
	"github.com/questd/questd/internal/harness"
	"github.com/questd/questd/internal/redisstore"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/testenv"
)

const (
	countingGame = `{attributes: {battle: {}},
  quests: [{id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1000}}}]}]}`
	oneBattle = `{"player": "ann", "attr": "battle"}`
)

func serveCounting(t *testing.T, url string, flags ...string) *harness.Server {
	t.Helper()
	return harness.Serve(t, append(flags, "--redis", url, "--catalog", harness.File(t, "game.yaml", countingGame))...)
}

// awaitHalt waits until /readyz gives the reason, and checks that players get nothing.
func awaitHalt(t *testing.T, server *harness.Server, reason string) {
	t.Helper()
	testenv.Eventually(t, "/readyz to say "+reason, func() bool {
		reply := server.Do(http.MethodGet, "/readyz", "")
		return reply.Status == http.StatusServiceUnavailable &&
			strings.Contains(reply.Body, reason) && strings.Contains(reply.Body, "questd store accept")
	})
	server.Do(http.MethodGet, "/v1/players/ann/quests", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	for _, path := range []string{"/v1/events", "/v1/events?ack=received"} {
		server.Do(http.MethodPost, path, oneBattle).Problem(http.StatusServiceUnavailable, fault.Unavailable)
	}
}

func acceptStore(t *testing.T, url string, servers ...*harness.Server) {
	t.Helper()
	if result := harness.Run(t, "store", "accept", "--redis", url); result.Status != 0 {
		t.Fatalf("store accept: %+v", result)
	}
	for _, server := range servers {
		testenv.Eventually(t, "the node to serve again", func() bool {
			reply, err := server.Try(http.MethodGet, "/readyz", "")
			return err == nil && reply.Status == http.StatusOK
		})
	}
}

func TestASetbackHaltsTheFleetUntilItIsAccepted(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	running := serveCounting(t, url)
	running.Send(oneBattle)
	shared, err := redisstore.Open(t.Context(), redisstore.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	setback := store.Setback{ID: "archive:7", Reason: "the archive is behind"}
	if accepted, err := shared.WentBack(t.Context(), setback); accepted || err != nil {
		t.Fatalf("accepted: %v, error: %v", accepted, err)
	}
	late := serveCounting(t, url)
	awaitHalt(t, running, setback.Reason)
	awaitHalt(t, late, setback.Reason)

	acceptStore(t, url, running, late)
	if accepted, err := shared.WentBack(t.Context(), setback); !accepted || err != nil {
		t.Fatalf("after the accept, accepted: %v, error: %v", accepted, err)
	}
	late.Send(oneBattle)
	running.WantProgress("ann", 1, 2)
}
