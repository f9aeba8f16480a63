package fleet_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// Quest 1 counts battles, 2 pays for each fifth, and 3 counts everybody's. 4 makes a run of each
// "open" that a "shut" follows, so it falls behind if two such events change places. 5 pays by a timer.
const game = `
attributes: {battle: {}, open: {}, shut: {}, login: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 100000000}}}]}
  - id: 2
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 5}}
        claim: {when: auto, do: [{grant: gold, amount: 10}]}
        loop: {when: auto}
  - {id: 3, model: team, tasks: [{id: 1, complete: {when: {count: battle, at_least: 100000000}}}]}
  - id: 4
    tasks:
      - id: 1
        accept: {when: {count: open, at_least: 1}}
        complete: {when: {count: shut, at_least: 1}}
        claim: {when: auto}
        loop: {when: auto}
  - id: 5
    tasks:
      - id: 1
        accept: {when: {count: login, at_least: 1}, do: [{message: welcome}]}
        complete: {when: {after: 2s}}
        claim: {when: auto, do: [{grant: gift, amount: 1}]}
`

func serve(t *testing.T, redis string, flags ...string) *harness.Server {
	t.Helper()
	return harness.Serve(t, append([]string{"--catalog", harness.File(t, "game.yaml", game), "--redis", redis}, flags...)...)
}

// serveThree starts the nodes a, b and c.
func serveThree(t *testing.T, redis string, flags ...string) (nodes []*harness.Server) {
	t.Helper()
	for _, name := range []string{"a", "b", "c"} {
		nodes = append(nodes, serve(t, redis, append([]string{"--node-name", name}, flags...)...))
	}
	return nodes
}

func awaitNodes(t *testing.T, via *harness.Server, count int) (nodes []fleet.Node) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(count, " live nodes"), func() bool {
		reply := via.Do(http.MethodGet, "/v1/admin/nodes", "")
		nodes = harness.Decode[httpapi.NodeList](reply).Nodes
		return reply.Status == http.StatusOK && len(nodes) == count
	})
	return nodes
}

func dial(t *testing.T, addr string, opts client.Options) *client.Client {
	t.Helper()
	c, err := client.Dial(t.Context(), addr, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// everyone is one event for each player.
func everyone(attr, id string) (events []client.Event) {
	for p := range players {
		events = append(events, client.Event{ID: id, Player: strconv.Itoa(p), Attr: attr})
	}
	return events
}

// load runs rounds in the background. All its senders run the same ones, each at its own pace.
// It runs flat out during an await and just after, when the next fault strikes. Otherwise it leaves the processor to
// the servers that are starting or electing.
type load struct {
	t        *testing.T
	senders  sync.WaitGroup
	mu       sync.Mutex
	begun    int
	stopping bool
	answered []*atomic.Int64 // rounds, by sender
	busyAt   atomic.Int64    // when await last looked, in Unix milliseconds
}

// busyFor is how long the load stays at full speed after an await.
const busyFor = 300 * time.Millisecond

func newLoad(t *testing.T) *load {
	l := &load{t: t}
	t.Cleanup(func() { l.stop() })
	return l
}

func (l *load) add(send func(ctx context.Context, round int) error) {
	answered := new(atomic.Int64)
	l.answered = append(l.answered, answered)
	l.senders.Go(func() {
		for round := 0; l.begin(round); round++ {
			if err := send(l.t.Context(), round); err != nil {
				if l.t.Context().Err() == nil {
					l.t.Errorf("round %d: %v", round, err)
				}
				return
			}
			answered.Add(1)
			l.rest()
		}
	})
}

func (l *load) rest() {
	l.mu.Lock()
	stopping := l.stopping
	l.mu.Unlock()
	if !stopping && time.Since(time.UnixMilli(l.busyAt.Load())) > busyFor {
		time.Sleep(restFor)
	}
}

func (l *load) addBattles(addr string) {
	c := dial(l.t, addr, client.Options{})
	l.add(func(ctx context.Context, round int) error {
		_, err := c.Push(ctx, everyone("battle", fmt.Sprint("b", round))...)
		return err
	})
}

func (l *load) begin(round int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopping {
		l.begun = max(l.begun, round+1)
	}
	return round < l.begun
}

// await waits until each of these senders has had a few more rounds answered.
func (l *load) await(senders ...int) {
	l.t.Helper()
	for _, sender := range senders {
		want := l.answered[sender].Load() + 5
		testenv.Eventually(l.t, "the load to get on", func() bool {
			l.busyAt.Store(time.Now().UnixMilli())
			return l.answered[sender].Load() >= want || l.t.Failed()
		})
	}
	if l.t.Failed() {
		l.t.FailNow()
	}
}

// stop lets every sender finish the rounds that any has begun, and returns their number.
func (l *load) stop() int64 {
	l.mu.Lock()
	l.stopping = true
	l.mu.Unlock()
	l.senders.Wait()
	return int64(l.begun)
}

// receiver is the game's end of the reward and message URLs.
type receiver struct {
	URL      string
	mu       sync.Mutex
	ids      map[string]map[string]bool // by what earned the reward
	messaged map[string]bool
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{ids: map[string]map[string]bool{}, messaged: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body struct {
			Grants   []client.Grant
			Messages []client.Message
		}
		if json.NewDecoder(request.Body).Decode(&body) != nil {
			w.WriteHeader(http.StatusServiceUnavailable) // its node was killed
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, g := range body.Grants {
			reward := fmt.Sprint(g.Player, " ", g.Item, " ", g.Run)
			if r.ids[reward] == nil {
				r.ids[reward] = map[string]bool{}
			}
			r.ids[reward][g.ID] = true
		}
		for _, m := range body.Messages {
			r.messaged[m.Player] = true
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *receiver) counts() (rewards, ids, messaged int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := map[string]bool{}
	for _, some := range r.ids {
		for id := range some {
			all[id] = true
		}
	}
	return len(r.ids), len(all), len(r.messaged)
}

// progress reads through the Go client, which waits out a store that is still recovering.
func progress(t *testing.T, c *client.Client, player int, quest uint32) client.Task {
	t.Helper()
	q, err := c.Quest(t.Context(), strconv.Itoa(player), quest)
	if err != nil {
		t.Fatal(err)
	}
	return q.Tasks[0]
}

// wantExact checks every count and the team's sum, and that each reward is there under one id, delivered or pending.
func wantExact(t *testing.T, via *harness.Server, rounds int64, delivered *receiver) {
	t.Helper()
	c := dial(t, via.TCP, client.Options{})
	ids := map[string]map[string]bool{}
	note := func(reward, id string) {
		if ids[reward] == nil {
			ids[reward] = map[string]bool{}
		}
		ids[reward][id] = true
	}
	for p := range players {
		if got := progress(t, c, p, 1).Progress; got != rounds {
			t.Errorf("player %d has %d battles, want %d", p, got, rounds)
		}
		pending, err := c.Grants(t.Context(), strconv.Itoa(p))
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range pending {
			note(fmt.Sprint(g.Player, " ", g.Item, " ", g.Run), g.ID)
		}
	}
	// A grant reaches the receiver before it stops being pending, so this order misses none.
	if delivered != nil {
		delivered.mu.Lock()
		for reward, some := range delivered.ids {
			for id := range some {
				note(reward, id)
			}
		}
		delivered.mu.Unlock()
	}
	if want := players * int(rounds/5); len(ids) != want {
		t.Errorf("%d rewards, want %d", len(ids), want)
	}
	for reward, some := range ids {
		if len(some) != 1 {
			t.Errorf("the reward %q has the ids %v", reward, some)
		}
	}
	var sum int64
	testenv.Eventually(t, "the team's sum", func() bool { sum = progress(t, c, 0, 3).Progress; return sum >= players*rounds })
	if sum != players*rounds {
		t.Errorf("the team has %d battles, want %d", sum, players*rounds)
	}
	t.Logf("%d events and %d rewards, all exact", players*rounds, len(ids))
}
