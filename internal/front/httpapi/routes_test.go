package httpapi_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/tools/apiclient"
)

const game = `
attributes: {battle: {key: [2, 0, 1]}, win: {}}
boxes: {piggy: {item: gem, cap: 50}}
quests:
  - {id: 1, class: long, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1000000}}}]}
  - id: 2
    tasks:
      - id: 1
        complete: {when: {count: win, at_least: 1}}
        claim:
          do: [{deposit: piggy, amount: 5}]
          options: [{name: sword, do: [{grant: sword, amount: 1}]}, {name: bow, do: [{grant: bow, amount: 1}]}]
      - {id: 2, complete: {when: {count: win, at_least: 1}}, claim: {do: [{grant: gold, amount: 9007199254740993}]}}
      - {id: 3, accept: {when: manual}, abandon: {when: manual}, complete: {when: {count: win, at_least: 9}}}
`

const battle = `{"player": "ann", "attr": "battle"}`

func start(t *testing.T, config node.Config) (harness.API, *node.Node) {
	t.Helper()
	config.Data = t.TempDir()
	if config.CatalogFiles == nil {
		config.CatalogFiles = []catalog.File{{Name: "game.yaml", Data: []byte(game)}}
	}
	server, err := node.Start(t.Context(), config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return harness.API{T: t, HTTP: server.HTTPAddr()}, server
}

func TestErrorsAreProblems(t *testing.T) {
	api, _ := start(t, node.Config{})
	const claim = "POST /v1/players/ann/quests/2/tasks/2/claim"
	for _, c := range []struct {
		request, body string
		status        int
		code          fault.Code
	}{
		{"GET /nowhere", "", 404, fault.NotFound},
		{"GET /v1/players//quests", "", 404, fault.NotFound},
		{"GET /v1/players/ann/quests/9", "", 404, fault.NotFound},
		{"GET /v1/events", "", 405, fault.InvalidRequest},
		{"GET /v1/players/ann/quests/one", "", 400, fault.InvalidRequest},
		{"GET /v1/players/ann/quests/4294967297", "", 400, fault.InvalidRequest},
		{"GET /v1/players/%FF/quests", "", 400, fault.InvalidRequest},
		{"GET /v1/players/" + strings.Repeat("x", 129) + "/stream", "", 400, fault.InvalidRequest},
		{"POST /v1/events?ack=maybe", battle, 400, fault.InvalidRequest},
		{"POST /v1/events", "", 400, fault.InvalidRequest},
		{"POST /v1/events", `{"player": `, 400, fault.InvalidRequest},
		{"POST /v1/events", "player,attr\nann,battle\n", 400, fault.InvalidRequest},
		{"POST /v1/events", "[" + battle + ",", 400, fault.InvalidRequest},
		{"POST /v1/events", "[" + battle + ", {oops}]", 400, fault.InvalidRequest},
		{"POST /v1/events", "[" + battle + strings.Repeat(",0", 100_000) + "]", 413, fault.LimitExceeded},
		{claim, "", 409, fault.WrongState},
		{claim, `{"opton": "bow"}`, 400, fault.InvalidRequest},
		{claim, `{"run": "1"}`, 400, fault.InvalidRequest},
		{claim, `{} {}`, 400, fault.InvalidRequest},
		{"POST /v1/players/ann/boxes/piggy/open", "", 409, fault.ConditionUnmet},
		{"POST /v1/players/ann/grants/ack", "{}", 400, fault.InvalidRequest},
		{"PUT /v1/players/ann/profile", "", 400, fault.InvalidRequest},
		{"PUT /v1/players/ann/profile", `{"a": {"b": 1}}`, 400, fault.InvalidRequest},
		{"PUT /v1/admin/catalog?dryrun=true", game, 400, fault.InvalidRequest},
		{"PUT /v1/admin/catalog", "", 422, fault.InvalidCatalog},
		{"POST /v1/admin/catalog/rollback", "", 400, fault.InvalidRequest},
		{"GET /v1/admin/catalog?version=9", "", 404, fault.NotFound},
		{"GET /v1/admin/players?cursor=x", "", 400, fault.InvalidRequest},
	} {
		t.Run(fmt.Sprintf("%.50s %.20s", c.request, c.body), func(t *testing.T) {
			method, path, _ := strings.Cut(c.request, " ")
			harness.API{T: t, HTTP: api.HTTP}.Do(method, path, c.body).Problem(c.status, c.code)
		})
	}
	api.Do("POST", "/v1/events", battle+strings.Repeat(" ", 16<<20), "Expect", "100-continue").Problem(413, fault.LimitExceeded)
	api.WantProgress("ann", 1, 0)
	if allow := api.Do("POST", "/v1/players/a%2Fb/profile", "").Header.Get("Allow"); allow != "GET, PUT, PATCH" {
		t.Errorf("Allow: %s", allow)
	}
}

func TestPlayerIDsStayApart(t *testing.T) {
	api, _ := start(t, node.Config{})
	ids := []string{"a", "a/b", "a%2Fb", "a%252Fb", "/", "//", ".", "..", "%2E%2E", "{a}", "玩家", "a b", "a+b", "?#", "%", "quests"}
	for i, id := range ids {
		api.Send(strings.Repeat(fmt.Sprintf(`{"player": %q, "attr": "battle"}`+"\n", id), i+1))
	}
	for i, id := range ids {
		api.WantProgress(id, 1, int64(i+1))
		// PathEscape leaves dots as they are.
		if quest := harness.Get[client.Quest](api, "/v1/players/"+url.PathEscape(id)+"/quests/1"); quest.Tasks[0].Progress != int64(i+1) {
			t.Errorf("%q shows %d", id, quest.Tasks[0].Progress)
		}
	}
}

func TestEvents(t *testing.T) {
	api, _ := start(t, node.Config{QueueDepth: 16})
	if body := api.Do("POST", "/v1/events", battle).Want(200).Body; body != `{"applied":1,"late":0,"ignored":0,"duplicate":0,"rejected":[]}`+"\n" {
		t.Errorf("answer: %s", body)
	}
	if tally := api.Send(`{"attr": "battle"}`); len(tally.Rejected) != 1 {
		t.Errorf("a lone bad event: %+v", tally)
	}

	withID := `{"id": "x", "player": "ann", "key": [2, 0, 1]}`
	tally := api.Send(strings.Join([]string{withID, `{"player": "ann", "at`, withID, `{"player": 7, "attr": "rain"}`, `{}`, battle}, "\n"))
	if tally.Applied != 2 || tally.Duplicate != 1 || tally.Ignored != 1 || len(tally.Rejected) != 2 ||
		tally.Rejected[0].Index != 1 || tally.Rejected[1].Index != 4 || tally.Rejected[1].Code != fault.InvalidRequest {
		t.Errorf("mixed lines: %+v", tally)
	}
	api.WantProgress("ann", 1, 3)

	many := "[" + strings.Repeat(battle+",", 499) + battle + "]"
	if tally := api.Send(many, "Idempotency-Key", "k"); tally.Applied != 500 {
		t.Errorf("a batch far above the queue's depth: %+v", tally)
	}
	if tally := api.Send(many, "Idempotency-Key", "k"); tally.Duplicate != 500 {
		t.Errorf("its repeat: %+v", tally)
	}
	if tally := harness.Decode[httpapi.Tally](api.Do("POST", "/v1/events?ack=received", many).Want(202)); tally.Queued != 500 {
		t.Errorf("received: %+v", tally)
	}
	testenv.Eventually(t, "the received events", func() bool { return api.Quest("ann", 1).Tasks[0].Progress == 1003 })
}

func TestAPlayersRoutes(t *testing.T) {
	api, _ := start(t, node.Config{})
	const ann = "/v1/players/ann"
	has := func(method, path, body, want string, header ...string) string {
		t.Helper()
		reply := api.Do(method, path, body, header...).Want(200)
		if !strings.Contains(reply.Body, want) {
			t.Errorf("%s %s: want %s in %s", method, path, want, reply.Body)
		}
		return reply.Body
	}
	if lobby := harness.Get[client.Lobby](api, ann+"/quests?class=long"); len(lobby.Quests) != 1 {
		t.Errorf("filtered lobby: %+v", lobby)
	}
	has("POST", ann+"/quests/2/tasks/3/accept", "", `"grants":[]`)
	has("POST", ann+"/quests/2/tasks/3/abandon", "", `"abandoned"`)
	api.Send(`{"player": "ann", "attr": "win"}`)

	api.Do("POST", ann+"/quests/2/tasks/1/claim", `{"option": "bow", "run": 2}`).Problem(409, fault.WrongState)
	claim := func() string {
		return has("POST", ann+"/quests/2/tasks/1/claim", "\ufeff"+`{"option": "bow", "run": 1}`, `"item":"bow"`, "Idempotency-Key", "c")
	}
	if first, second := claim(), claim(); first != second {
		t.Errorf("a repeat got %s after %s", second, first)
	}
	has("POST", ann+"/claim-all?quest=1", "", `{"grants":[]}`)
	has("POST", ann+"/claim-all", "", `"amount":9007199254740993`)
	has("GET", ann+"/boxes", "", `"amount":5`)
	has("POST", ann+"/boxes/piggy/open", "", `"item":"gem"`)

	grants := api.Grants("ann")
	if all := harness.Get[struct{ Grants []client.Grant }](api, "/v1/grants").Grants; len(grants) != 3 || !slices.Equal(all, grants) {
		t.Fatalf("ann's grants %v, everyone's %v", grants, all)
	}
	has("POST", ann+"/grants/ack", fmt.Sprintf(`{"ids": [%q, "unknown"]}`, grants[0].ID), `"acknowledged":1`)

	has("PUT", ann+"/profile", `{"platform": "ios", "vip": true}`, `"vip":true`)
	has("PATCH", ann+"/profile", `{"vip": null, "age": 3}`, `{"age":3,"platform":"ios"}`)
	has("GET", ann+"/profile", "", `{"age":3,"platform":"ios"}`)
	has("GET", "/v1/admin/players/ann", "", "ios")
	has("DELETE", "/v1/admin/players/ann", "", `{"changed":true,"warnings":[{"code":"pending_grants"`)
	has("GET", ann+"/profile", "", "{}")
	has("GET", "/v1/grants", "", `{"grants":[]}`)
	has("GET", "/metrics", "", "questd_")
	has("GET", "/readyz", "", "ok")
	has("GET", "/openapi.json", "", `"#/components/schemas/Quest"`)
}

func TestPublish(t *testing.T) {
	api, _ := start(t, node.Config{})
	const path = "/v1/admin/catalog"
	next := strings.Replace(game, "1000000", "5", 1)
	live := api.Do("GET", path, "").Want(200)
	if etag := live.Header.Get("ETag"); etag != `"1"` {
		t.Fatalf("ETag %s", etag)
	}
	broken := strings.NewReplacer("count: battle", "count: batle", "cap:", "cop:").Replace(game)
	if problem := api.Do("PUT", path, broken).Problem(422, fault.InvalidCatalog); len(problem.Errors) < 2 || problem.Errors[0].Line == 0 {
		t.Errorf("%+v", problem)
	}
	api.Do("PUT", path+"?dry_run=true", next).Want(200)
	api.Do("PUT", path, next, "If-Match", `"1"`).Want(200)
	api.Do("PUT", path, game, "If-Match", `"1"`).Problem(412, fault.WrongState)
	api.Do("PUT", path, game, "If-Match", `"stale"`).Problem(412, fault.WrongState)
	if target := api.Quest("ann", 1).Tasks[0].Target; target != 5 {
		t.Errorf("target %d", target)
	}
	// What GET gave can be published as it is.
	api.Do("PUT", path, live.Body, "If-Match", "2").Want(200)
	if target := api.Quest("ann", 1).Tasks[0].Target; target != 1000000 {
		t.Errorf("target %d", target)
	}
}

func TestStreamShowsProgressAndEndsOnShutdown(t *testing.T) {
	api, server := start(t, node.Config{})
	response, err := http.Get("http://" + api.HTTP + "/v1/players/ann/stream")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := response.Header.Get("Content-Type"); got != "text/event-stream" {
		t.Fatalf("Content-Type %s", got)
	}
	api.Send(battle)
	stream := bufio.NewReader(response.Body)
	var line string
	for !strings.HasPrefix(line, "data: ") {
		if line, err = stream.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	var notice client.Notice
	if err := json.Unmarshal([]byte(line[len("data: "):]), &notice); err != nil || len(notice.Quests) != 1 || notice.Quests[0].Tasks[0].Progress != 1 {
		t.Errorf("%s (%v)", line, err)
	}
	if err := server.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := io.ReadAll(stream); err != nil {
		t.Errorf("the stream was cut off: %v", err)
	}
}

func TestBackfillOfEveryone(t *testing.T) {
	var mu sync.Mutex
	score := 0
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Players []struct{ Player string } }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		mu.Lock()
		defer mu.Unlock()
		values := map[string]map[string]int{}
		for _, p := range asked.Players {
			values[p.Player] = map[string]int{"score": score}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"values": values})
	}))
	defer service.Close()
	api, _ := start(t, node.Config{Source: map[string]string{"scores": service.URL}, CatalogFiles: []catalog.File{{Name: "game.yaml", Data: []byte(`
attributes: {battle: {}, score: {source: scores}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 9}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {value: score, at_least: 10}}, claim: {when: auto, do: [{grant: gold, amount: 1}]}}]}
`)}}})
	const players = 1100 // more than a page of players, and of grants
	var events strings.Builder
	for p := range players {
		fmt.Fprintf(&events, `{"player": %d, "attr": "battle"}`+"\n", p)
	}
	api.Send(events.String())
	mu.Lock()
	score = 10
	mu.Unlock()

	server := apiclient.New(api.HTTP)
	if done, err := server.Backfill(t.Context(), "score", server.Players(t.Context()), 5000, func(int) {}); done != players || err != nil {
		t.Fatalf("%d done, %v", done, err)
	}
	paid := map[string]bool{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := harness.Get[struct {
			Grants []client.Grant
			Next   string
		}](api, "/v1/grants?cursor="+url.QueryEscape(cursor))
		for _, grant := range page.Grants {
			paid[grant.Player] = true
		}
		cursor = page.Next
	}
	if len(paid) != players {
		t.Errorf("%d players were paid", len(paid))
	}
	api.Do("POST", "/v1/admin/backfill", `{"attr": "scroe", "players": ["1"]}`).Problem(400, fault.InvalidRequest)
}

func TestAStoreThatHangsIsUnavailable(t *testing.T) {
	redis := testenv.Redis(t)
	api, _ := start(t, node.Config{Redis: redis.URL})
	redis.Pause()
	requests := [][3]string{
		{"POST", "/v1/events", `{"player": "bo", "attr": "battle"}`},
		{"GET", "/v1/players/ann/quests"}, {"POST", "/v1/players/ann/claim-all"}, {"GET", "/v1/players/ann/grants"},
		{"GET", "/v1/grants"}, {"GET", "/v1/admin/players"}, {"GET", "/v1/admin/catalog"}, {"GET", "/v1/admin/catalog/versions"},
		{"PUT", "/v1/admin/catalog", game}, {"PUT", "/v1/admin/lists/vip", "ann"}, {"GET", "/readyz"},
	}
	replies := make([]harness.Reply, len(requests))
	var asking sync.WaitGroup
	for i, r := range requests {
		asking.Go(func() {
			var err error
			if replies[i], err = api.Try(r[0], r[1], r[2]); err != nil {
				t.Error(err)
			}
		})
	}
	asking.Wait()
	api.Do("GET", "/healthz", "").Want(200)
	redis.Resume()
	if t.Failed() {
		return
	}
	for _, reply := range replies {
		reply.Problem(503, fault.Unavailable)
	}
	testenv.Eventually(t, "readiness", func() bool { return api.Do("GET", "/readyz", "").Status == 200 })
}
