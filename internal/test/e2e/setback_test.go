package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnEmptiedRedisIsNeverANewPlayer(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	busy, idle := serveCounting(t, redis.URL), serveCounting(t, redis.URL)
	busy.Send(oneBattle)
	must(t, redis.Admin().FlushAll(t.Context()).Err())
	// At once, before any watch has seen it.
	busy.Do(http.MethodGet, "/v1/players/ann/quests", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	idle.Do(http.MethodPost, "/v1/events", oneBattle).Problem(http.StatusServiceUnavailable, fault.Unavailable)
	awaitHalt(t, busy, "emptied")
	awaitHalt(t, idle, "emptied")

	acceptStore(t, redis.URL, busy, idle)
	idle.Send(oneBattle)
	busy.WantProgress("ann", 1, 1)
}

func TestARedisRestoredFromAnOlderFile(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	server := serveCounting(t, redis.URL)
	server.Send(oneBattle)
	restore := redis.Backup()
	restore()
	testenv.Eventually(t, "a restore that lost nothing to pass", func() bool {
		return server.Do(http.MethodGet, "/readyz", "").Status == http.StatusOK
	})
	server.Send(oneBattle)
	postMessage := func() (number int64) {
		id, err := redis.Admin().Do(t.Context(), "xadd", "qd:{0}:outbox:messages", "0-*", "l", "").Text()
		must(t, err)
		number, err = strconv.ParseInt(strings.TrimPrefix(id, "0-"), 10, 64)
		must(t, err)
		return number
	}
	lost := postMessage()

	restore()
	server.Do(http.MethodGet, "/v1/players/ann/quests", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	awaitHalt(t, server, "lacks writes")
	testenv.Eventually(t, "the doctor to know", func() bool {
		return strings.Contains(harness.Run(t, "doctor", "--redis", redis.URL).Stdout, "lacks writes")
	})
	late := serveCounting(t, redis.URL)
	awaitHalt(t, late, "lacks writes")

	acceptStore(t, redis.URL, server, late)
	server.WantProgress("ann", 1, 1)
	if next := postMessage(); next <= lost {
		t.Errorf("an outbox entry has number %d, and a lost one had %d", next, lost)
	}
}

func TestADataFolderKnowsItsStore(t *testing.T) {
	t.Parallel()
	redis, folder, away := testenv.Redis(t), t.TempDir(), t.TempDir()
	serveCounting(t, redis.URL, "--data", folder).Stop()
	serveCounting(t, redis.URL, "--data", away).Stop()
	must(t, redis.Admin().FlushAll(t.Context()).Err())

	if result := harness.Run(t, "doctor", "--redis", redis.URL, "--data", folder); result.Status != 1 {
		t.Errorf("the doctor passes it: %+v", result)
	}
	server := serveCounting(t, redis.URL, "--data", folder)
	awaitHalt(t, server, "knew another store")
	acceptStore(t, redis.URL, server)
	server.Send(oneBattle)
	server.Stop()
	serveCounting(t, redis.URL, "--data", away).WantProgress("ann", 1, 1)
	// Another prefix is another address.
	serveCounting(t, redis.URL, "--data", folder, "--redis-prefix", "other").Send(oneBattle)
}
