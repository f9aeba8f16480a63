package router

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/netio"
)

var quiet = slog.New(slog.DiscardHandler)

// stage is a fleet of scripted nodes behind real ports, for the moments that real nodes pass too quickly.
type stage struct {
	t       *testing.T
	mu      sync.Mutex
	members []fleet.Member
	taken   []taken
	held    []func()
	crashes []func()
	hold    bool
	refuse  func(ev *event.Event) *fault.Error
}

type taken struct {
	node string
	event.Event
}

type scripted struct {
	*stage
	name string
}

func (s scripted) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refuse != nil {
		if refusal := s.refuse(ev); refusal != nil {
			return call.Refused, refusal
		}
	}
	s.taken = append(s.taken, taken{s.name, ev.Clone()})
	if ev.Attr == "late" {
		to.Settled(slot, call.Late, nil)
		return call.Queued, nil
	}
	if !s.hold {
		return call.Applied, nil
	}
	s.held = append(s.held, func() { to.Settled(slot, call.Applied, nil) })
	return call.Queued, nil
}

func (s scripted) Submit(_ *call.Request, done func(call.Answer)) {
	done(call.Answer{Body: []byte("{}")})
}

func (s *stage) Heartbeat(context.Context, string, []byte, time.Duration) (records [][]byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		record, _ := json.Marshal(m)
		records = append(records, append([]byte(`{"format":1,`), record[1:]...))
	}
	return records, nil
}

func (s *stage) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *stage) seen() []taken {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.taken)
}

// add returns what crashes the node.
func (s *stage) add(name string, credits int) (crash func()) {
	server, err := netio.Listen(netio.Options{Addr: anyLoopbackPort, Service: scripted{s, name}, Credits: credits, Log: quiet})
	if err != nil {
		s.t.Fatal(err)
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }))
	crash = func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		_ = server.Shutdown(now)
		web.Close()
	}
	if s.crashes = append(s.crashes, crash); len(s.crashes) == 1 {
		s.t.Cleanup(func() { // after the routers have drained, also into nodes that joined later
			for _, crash := range s.crashes {
				crash()
			}
		})
	}
	s.with(func() {
		s.members = append(s.members, fleet.Member{
			ID: name, Name: name, State: fleet.Ready, TCP: server.Addr().String(), HTTP: web.Listener.Addr().String(),
			Duties: []fleet.Duty{fleet.Players}, Partitions: 64,
		})
	})
	return crash
}

func (s *stage) route(config Config) *Router {
	r, err := Start(s.t.Context(), config, s, quiet)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		if err := r.Shutdown(context.Background()); err != nil {
			s.t.Error(err)
		}
	})
	return r
}

func (s *stage) dial(r *Router) *client.Client {
	c, err := client.Dial(s.t.Context(), r.TCPAddr(), client.Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = c.Close() })
	return c
}

type endings chan *fault.Error

func (e endings) Settled(_ int, _ call.Outcome, err *fault.Error) { e <- err }

func push(t *testing.T, r *Router, to call.Receiver, player, id string) {
	t.Helper()
	if _, refusal := r.Push(&event.Event{Player: player, Attr: "battle", ID: id}, to, 0); refusal != nil {
		t.Fatal(refusal)
	}
}

func (s *stage) await(count int) []taken {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprint(count, " events at the nodes"), func() bool { return len(s.seen()) >= count })
	return s.seen()
}

func TestALateEventIsToldThroughTheRouter(t *testing.T) {
	s := &stage{t: t}
	s.add("node", 0)
	api := harness.API{T: t, HTTP: s.route(Config{}).HTTPAddr()}
	body := api.Do("POST", "/v1/events", `[{"player":"a","attr":"late"},{"player":"a","attr":"win"}]`).Want(200).Body
	if !strings.Contains(body, `"applied":2,"late":1,`) {
		t.Errorf("the answer is %s", body)
	}
}

func TestTheOldOwnerFinishesBeforeTheNewOneStarts(t *testing.T) {
	s := &stage{t: t, hold: true}
	s.add("old", 0)
	r := s.route(Config{})
	push(t, r, nil, "ann", "1")
	s.await(1)

	s.add("new", 0)
	s.with(func() { s.members[0].State, s.hold = fleet.Leaving, false })
	testenv.Eventually(t, "the new owner", func() bool { n, _, _ := r.table.Load().owner("ann"); return n.Name == "new" })
	push(t, r, nil, "ann", "2")
	answered := make(chan int, 1)
	r.Submit(&call.Request{Op: call.Quests, Player: "ann"}, func(call.Answer) { answered <- len(s.seen()) })
	push(t, r, nil, "bob", "3") // would be behind ann's second, had that been sent
	if got := s.await(2)[1]; got.Player != "bob" || got.node != "new" {
		t.Fatalf("while the old owner was busy, %s got %s's event", got.node, got.Player)
	}
	s.held[0]()
	if got := s.await(3)[2]; got.ID != "2" || got.node != "new" {
		t.Errorf("%s got the event %s", got.node, got.ID)
	}
	if before := <-answered; before != 3 {
		t.Error("a request overtook its player's event")
	}
}

func TestOrderSurvivesBusyNodesWithFewCredits(t *testing.T) {
	for _, credits := range []int{1, 7, 0} {
		tries := 0
		s := &stage{t: t, refuse: func(*event.Event) *fault.Error {
			if tries++; tries%13 == 0 {
				return fault.New(fault.Busy, "full")
			}
			return nil
		}}
		s.add("a", credits)
		s.add("b", credits)
		r := s.route(Config{})
		const count = 600
		for i := range count {
			push(t, r, nil, strconv.Itoa(i%10), strconv.Itoa(i))
		}
		last := map[string]int{}
		for _, got := range s.await(count) {
			id, _ := strconv.Atoi(got.ID)
			if before, known := last[got.Player]; known && id != before+10 {
				t.Fatalf("with %d credits, player %s had %d after %d", credits, got.Player, id, before)
			}
			last[got.Player] = id
		}
	}
}

func TestOnlyEventsWithAnIDAreSentAgainAfterACrash(t *testing.T) {
	s := &stage{t: t, hold: true}
	crash := s.add("old", 0)
	r := s.route(Config{})
	withID, without := make(endings, 1), make(endings, 1)
	push(t, r, withID, "ann", "1")
	push(t, r, without, "bob", "")
	push(t, r, nil, "eve", "")
	first := s.await(3)
	s.add("new", 0)
	s.with(func() { s.hold = false })
	testenv.Eventually(t, "the new node", func() bool { return r.table.Load().usable() == 2 })
	crash()

	if err := <-withID; err != nil {
		t.Errorf("the event with an id: %v", err)
	}
	if err := <-without; err == nil || err.Code != fault.Unavailable {
		t.Errorf("the event without: %v", err)
	}
	for _, again := range s.await(5)[3:] {
		if !slices.ContainsFunc(first, func(e taken) bool { return e.Player == again.Player && e.ID == again.ID }) ||
			again.ID == "" || again.MadeID != (again.Player == "eve") {
			t.Errorf("sent again: %+v", again)
		}
	}
}

func TestEventsAndRequestsGoWhereTheyAreAimed(t *testing.T) {
	s := &stage{t: t}
	for _, name := range []string{"a", "b", "c"} {
		s.add(name, 0)
	}
	first, second := s.route(Config{KeyTag: "team"}), s.route(Config{KeyTag: "team"})
	api := harness.API{T: t, HTTP: first.HTTPAddr(), Scripted: true}
	nodesOf := func(r *Router, tags ...client.Tag) (nodes []string) {
		s.with(func() { s.taken = nil })
		for c, p := s.dial(r), 0; p < 30; p++ {
			if _, err := c.Push(t.Context(), client.Event{Player: strconv.Itoa(p), Attr: "battle", Tags: tags}); err != nil {
				t.Fatal(err)
			}
		}
		for _, got := range s.seen() {
			if nodes = append(nodes, got.node); slices.ContainsFunc(got.Tags, func(tag event.Tag) bool { return tag.Name[0] == '@' }) {
				t.Errorf("the node got the tags %v", got.Tags)
			}
		}
		return nodes
	}
	distinct := func(nodes []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(nodes))), " ")
	}
	over := func(path string, header ...string) string {
		return api.Do(http.MethodGet, path, "", header...).Want(http.StatusOK).Header.Get(nodeHeader)
	}

	byPlayer := nodesOf(first)
	if distinct(byPlayer) != "a b c" || !slices.Equal(byPlayer, nodesOf(second)) {
		t.Errorf("by player: %v, and the other router %v", byPlayer, nodesOf(second))
	}
	for p, want := range byPlayer {
		if got := over(harness.Player(strconv.Itoa(p)) + "/quests"); got != want {
			t.Errorf("player %d: HTTP goes to %s and TCP to %s", p, got, want)
		}
	}
	for _, key := range []string{"red", "blue", "green", "7"} {
		want := over("/v1/players/1/quests", keyHeader, key)
		if team, keyed := distinct(nodesOf(first, client.Text("team", key))), distinct(nodesOf(second, client.Text(keyTag, key))); team != want || keyed != want {
			t.Errorf("the key %s goes to %q, as a team to %q, and over HTTP to %q", key, keyed, team, want)
		}
	}
	if got := distinct(nodesOf(first, client.Text(nodeTag, "b"))); got != "b" || over("/metrics", nodeHeader, "c") != "c" {
		t.Errorf("a named node's events went to %q", got)
	}
	api.Do(http.MethodGet, "/healthz", "", nodeHeader, "z").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	for _, uri := range []string{"/v1/players/a%2Fb/quests?class=a;b", "/v1/players/%2E%2E/quests", "/v1/players/a%252Fb/quests"} {
		if got := api.Do(http.MethodGet, uri, "").Body; got != uri {
			t.Errorf("%s arrived as %s", uri, got)
		}
	}
}

func TestWithNoNodeTheRouterSaysSo(t *testing.T) {
	s := &stage{t: t}
	api := harness.API{T: t, HTTP: s.route(Config{}).HTTPAddr()}
	api.Do(http.MethodGet, "/healthz", "").Want(http.StatusOK)
	for _, reply := range []harness.Reply{
		api.Do(http.MethodGet, "/readyz", ""), api.Do(http.MethodGet, "/v1/players/1/quests", ""),
		api.Do(http.MethodPost, "/v1/events", `{"player": "1", "attr": "battle"}`),
	} {
		if detail := reply.Problem(http.StatusServiceUnavailable, fault.Unavailable).Detail; !strings.Contains(detail, "no node has registered") {
			t.Error(detail)
		}
	}
	s.add("a", 0)
	testenv.Eventually(t, "the router to be ready", func() bool { return api.Do(http.MethodGet, "/readyz", "").Status == http.StatusOK })
}

func TestOnePlayerCannotFillTheRouter(t *testing.T) {
	s := &stage{t: t, hold: true}
	s.add("a", 0)
	r := s.route(Config{})
	for range maxPerPlayer {
		push(t, r, nil, "ann", "")
	}
	if _, refusal := r.Push(&event.Event{Player: "ann", Attr: "battle"}, nil, 0); refusal == nil || refusal.Code != fault.Busy {
		t.Errorf("past the limit: %v", refusal)
	}
	push(t, r, nil, "bob", "")
	s.with(func() {
		s.hold = false
		for _, release := range s.held {
			release()
		}
	})
	s.await(maxPerPlayer + 1)
}

func TestASettingIsAnsweredOnceItHasHadTimeToSpread(t *testing.T) {
	s := &stage{t: t}
	s.add("a", 0)
	s.add("b", 0)
	api := harness.API{T: t, HTTP: s.route(Config{}).HTTPAddr(), Scripted: true}
	began := time.Now()
	if api.Do(http.MethodPut, "/v1/admin/lists/vip", "ann").Want(http.StatusOK); time.Since(began) < spreadTime {
		t.Error("the answer came before the other node could know")
	}
	for request, want := range map[string]bool{
		"PUT /v1/admin/catalog": true, "PUT /v1/admin/switches/prefilter": true,
		"GET /v1/admin/catalog": false, "DELETE /v1/admin/players/catalog": false, "PUT /v1/players/lists/profile": false,
	} {
		if method, path, _ := strings.Cut(request, " "); spreads(&http.Request{Method: method, URL: &url.URL{Opaque: path}}) != want {
			t.Errorf("%s waits: %v", request, !want)
		}
	}
}
