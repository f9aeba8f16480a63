package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// Quest 1 counts every battle, quest 2 pays for each fifth by itself, and quest 3 waits for a claim.
const game = `
attributes: {battle: {key: [2, 0, 1]}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1000000}}}]}
  - id: 2
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 5}}
        claim: {when: auto, do: [{grant: gold, amount: 10}]}
        loop: {when: auto}
  - id: 3
    tasks:
      - id: 1
        complete: {when: {count: battle, where: {result: win}, at_least: 2}}
        claim: {do: [{grant: gem, amount: 1}]}
`

func serveGame(t *testing.T, flags ...string) *harness.Server {
	t.Helper()
	return harness.Serve(t, append([]string{"--catalog", harness.File(t, "game.yaml", game)}, flags...)...)
}

const players = 40

// round is one battle of every player.
func round(n int) string {
	var lines strings.Builder
	for p := range players {
		fmt.Fprintf(&lines, `{"id": "b%d", "player": "%d", "attr": "battle"}`+"\n", n, p)
	}
	return lines.String()
}

// load posts round after round from four callers until the server goes. It returns once `least` rounds
// have been answered; wait then gives the number of rounds begun, and of those answered.
func load(t *testing.T, server *harness.Server, least int64) (wait func() (begun, answered int64)) {
	var begun, answered atomic.Int64
	var callers sync.WaitGroup
	t.Cleanup(func() { server.Kill(); callers.Wait() })
	for range 4 {
		callers.Go(func() {
			for {
				reply, err := server.Try(http.MethodPost, "/v1/events", round(int(begun.Add(1))))
				if err != nil || reply.Status >= http.StatusMultipleChoices {
					return
				}
				answered.Add(1)
			}
		})
	}
	testenv.Eventually(t, "the load to build up", func() bool { return answered.Load() >= least })
	return func() (int64, int64) {
		callers.Wait()
		return begun.Load(), answered.Load()
	}
}

func TestKilledUnderLoadEveryEventCountsOnce(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		server := serveGame(t, store...)
		wait := load(t, server, 20)
		before := server.Grants("0")
		server.Kill()
		rounds, answered := wait()

		server = server.Restart()
		for p := range players {
			if got := server.Quest(fmt.Sprint(p), 1).Tasks[0].Progress; got < answered {
				t.Fatalf("player %d has %d battles, but %d were answered as applied", p, got, answered)
			}
		}
		var all strings.Builder
		for n := range int(rounds) {
			all.WriteString(round(n + 1))
		}
		if sent := harness.Run(t, "send", harness.File(t, "all.jsonl", all.String()), "--http", server.HTTP); sent.Status != 0 {
			t.Fatalf("%+v", sent)
		}

		ids := map[string]bool{}
		for p := range players {
			server.WantProgress(fmt.Sprint(p), 1, rounds)
			grants := server.Grants(fmt.Sprint(p))
			if int64(len(grants)) != rounds/5 {
				t.Errorf("player %d has %d grants for %d battles", p, len(grants), rounds)
			}
			for _, grant := range grants {
				if ids[grant.ID] {
					t.Errorf("two rewards share the id %s", grant.ID)
				}
				ids[grant.ID] = true
			}
		}
		if len(before) == 0 {
			t.Error("nothing was granted before the kill")
		}
		for _, grant := range before {
			if !ids[grant.ID] {
				t.Errorf("grant %s is gone, or has a new id", grant.ID)
			}
		}
	})
}

func TestSIGTERMLosesNoReceivedEvent(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		server := serveGame(t, store...)
		const rounds = 100 * scale
		var all strings.Builder
		for n := range rounds {
			all.WriteString(round(n))
		}
		server.Do(http.MethodPost, "/v1/events?ack=received", all.String()).Want(http.StatusAccepted)
		if stopped := server.Stop(); stopped.Status != 0 {
			t.Fatalf("%+v", stopped)
		}
		server = server.Restart()
		for p := range players {
			server.WantProgress(fmt.Sprint(p), 1, rounds)
		}
	})
}

func TestSIGTERMWaitsForAStoreThatIsAway(t *testing.T) {
	redis := testenv.Redis(t)
	server := serveGame(t, "--redis", redis.URL)
	redis.Pause() // so that the events are sure to be uncommitted at the signal
	server.Do(http.MethodPost, "/v1/events?ack=received", round(1)).Want(http.StatusAccepted)
	server.Signal(syscall.SIGTERM)
	testenv.Eventually(t, "intake to stop", func() bool {
		_, err := server.Try(http.MethodGet, "/healthz", "")
		return err != nil
	})
	redis.Resume()
	want(t, server.Wait(), 0)
	server = server.Restart()
	for p := range players {
		server.WantProgress(fmt.Sprint(p), 1, 1)
	}
}

func TestADrainingNodeIsUnreadyButServes(t *testing.T) {
	server := serveGame(t, "--data", t.TempDir(), "--drain-delay", "10m")
	server.Do(http.MethodGet, "/readyz", "").Want(http.StatusOK)
	server.Signal(syscall.SIGTERM)
	testenv.Eventually(t, "the drain", func() bool { return strings.Contains(server.Stderr(), "draining") })
	server.Do(http.MethodGet, "/readyz", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	if tally := server.Send(round(1)); tally.Applied != players {
		t.Errorf("%+v", tally)
	}
}

func TestSixteenRacingClaimsPayOnce(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		nodes := []*harness.Server{serveGame(t, store...)}
		if store[0] == "--redis" { // one node's lane would serialise the claims without the store's help
			nodes = append(nodes, serveGame(t, store...))
		}
		nodes[0].Send(strings.Repeat(`{"player": "ann", "attr": "battle", "tags": {"result": "win"}}`+"\n", 2))

		replies := make([]harness.Reply, 16)
		var claims sync.WaitGroup
		for i := range replies {
			claims.Go(func() {
				var err error
				if replies[i], err = nodes[i%len(nodes)].Try(http.MethodPost, "/v1/players/ann/quests/3/tasks/1/claim", ""); err != nil {
					t.Error(err)
				}
			})
		}
		if claims.Wait(); t.Failed() {
			return
		}
		var paid []client.Grant
		for _, reply := range replies {
			if reply.Status == http.StatusOK {
				paid = append(paid, harness.Decode[client.Result](reply).Grants...)
			} else {
				reply.Problem(http.StatusConflict, fault.WrongState)
			}
		}
		if pending := nodes[0].Grants("ann"); len(paid) != 1 || len(pending) != 1 || pending[0].ID != paid[0].ID {
			t.Errorf("paid %v, pending %v; want one and the same grant", paid, pending)
		}
	})
}
