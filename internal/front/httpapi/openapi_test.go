package httpapi_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	tourToken = "an-operators-token-for-the-tour-0123456789"
	tourGame  = `
attributes: {win: {}, score: {source: scores}}
boxes: {piggy: {item: gem, cap: 50}}
quests:
  - id: 1
    name: Winner
    reset: day
    tasks:
      - id: 1
        complete: {when: {count: win, at_least: 1}}
        claim: {do: [{deposit: piggy, amount: 5}, {grant: gold, amount: 1}, {message: thanks}]}
      - {id: 2, accept: {when: manual}, abandon: {when: manual}, complete: {when: {count: win, at_least: 9}}}
  - {id: 2, tasks: [{id: 1, complete: {when: {value: score, at_least: 5}}}]}
  - id: 3
    model: pool
    pick: 1
    rerolls: 1
    reset: day
    tasks:
      - {id: 1, complete: {when: {count: win, at_least: 50}}}
      - {id: 2, complete: {when: {count: win, at_least: 60}}}
`
	win = `{"player": "ann", "attr": "win"}`
)

// tour has a request that succeeds for each route, in order: "METHOD PATH BODY".
var tour = []string{
	"GET /healthz", "GET /readyz", "GET /metrics", "GET /openapi.json", "GET /catalog.schema.json", "GET /v1/whoami",
	"GET /debug/pprof/goroutine",
	"PUT /v1/admin/players/ann/trace",
	`PUT /v1/players/ann/profile {"level": 3}`, `PATCH /v1/players/ann/profile {"os": "ios"}`, "GET /v1/players/ann/profile",
	`POST /v1/admin/profiles/warm {"players": ["ann"]}`,
	"POST /v1/admin/players/ann/explain " + win,
	"POST /v1/events " + win, "POST /v1/events?ack=received " + win, "POST /v1/events [" + win + `, {"attr": "win"}]`,
	"GET /v1/players/ann/quests", "GET /v1/players/ann/badges", "GET /v1/players/ann/quests/1", "POST /v1/players/ann/token",
	"POST /v1/players/ann/quests/1/tasks/2/accept", "POST /v1/players/ann/quests/1/tasks/2/abandon",
	"POST /v1/players/ann/quests/1/tasks/1/claim", "POST /v1/players/ann/claim-all",
	"GET /v1/players/ann/boxes", "POST /v1/players/ann/boxes/piggy/open",
	"GET /v1/admin/owed/total", "GET /v1/admin/players/ann/owed", `POST /v1/admin/owed/retry {"dry_run": true}`,
	"GET /v1/players/ann/grants", "GET /v1/grants", "GET /v1/admin/owed", `POST /v1/players/ann/grants/ack {"ids": ["x"]}`,
	"GET /v1/admin/players/ann/messages", "GET /v1/admin/messages",
	`POST /v1/admin/players/ann/messages/discard {"ids": ["x"]}`, "DELETE /v1/admin/messages/recording",
	"POST /v1/admin/players/ann/explain",
	`POST /v1/admin/players/ann/actions {"action": "reset", "quest": 1, "rewards_again": true}`,
	"GET /v1/admin/players/ann/trace", "GET /v1/admin/traces", "DELETE /v1/admin/players/ann/trace",
	`POST /v1/admin/backfill {"attr": "score", "players": ["ann"]}`,
	"POST /v1/admin/progress player,quest,task,progress\nbob,1,2,3\n",
	`POST /v1/admin/jobs {"action": "complete", "quest": 1, "players": ["bob", "cy", "di"], "per_second": 1}`,
	"GET /v1/admin/jobs", "GET /v1/admin/jobs/1", "POST /v1/admin/jobs/1/cancel",
	"PUT /v1/admin/lists/vip ann\nbob\n", "GET /v1/admin/lists", "DELETE /v1/admin/lists/vip",
	`PUT /v1/admin/quests/2/mode {"mode": "shadow"}`, "GET /v1/admin/quests/2/mode", "GET /v1/admin/quests/modes",
	"PUT /v1/admin/catalog " + strings.Replace(tourGame, "at_least: 9", "at_least: 8", 1),
	"GET /v1/admin/catalog", "GET /v1/admin/catalog/files", "GET /v1/admin/catalog/outline",
	"GET /v1/admin/catalog/quests/1", "GET /v1/admin/catalog/versions", "POST /v1/admin/catalog/rollback?to=1",
	"POST /v1/admin/catalog/scheduled?at=%2B1d " + strings.Replace(tourGame, "at_least: 9", "at_least: 7", 1),
	"GET /v1/admin/catalog/scheduled", "GET /v1/admin/catalog/scheduled/1/files", "DELETE /v1/admin/catalog/scheduled/1",
	`PUT /v1/admin/switches/cold_sink {"mode": "on"}`, "GET /v1/admin/switches",
	"POST /v1/admin/cold/sink?idle=0", "GET /v1/admin/cold", "GET /v1/admin/players/ann/tier",
	"POST /v1/admin/cold/verify", "POST /v1/admin/cold/rebuild",
	`PUT /v1/admin/switches/cold_sink {"mode": "off"}`, "POST /v1/admin/cold/thaw",
	"GET /v1/admin/clock", `POST /v1/admin/clock {"by": "1s"}`,
	"GET /v1/admin/status", "GET /v1/admin/calendar?zone=Asia/Tokyo", "GET /v1/admin/kafka", "POST /v1/admin/kafka/accept",
	"GET /v1/admin/overview", "GET /v1/admin/stats/quests", "GET /v1/admin/nodes", "POST /v1/admin/recordings?for=1ms",
	"GET /v1/admin/history", "GET /v1/admin/quests/1/funnel",
	"GET /v1/players/ann/history", "GET /v1/admin/audit", "GET /v1/admin/history/aside", "POST /v1/admin/history/replay",
	"GET /v1/admin/players", "GET /v1/admin/players/ann", "POST /v1/admin/players/ann/export", "DELETE /v1/admin/players/ann",
}

// refused has the routes whose success needs damage first. Their own packages' tests bring that about.
var refused = []string{"DELETE /v1/admin/history/aside/none"}

type operations map[string]map[string]struct {
	Parameters []struct{ Name, In string }
	Responses  map[string]struct{ Headers map[string]any }
}

func described(api harness.API) operations {
	return harness.Get[struct{ Paths operations }](api, "/openapi.json").Paths
}

func parts(request string) (method, path, body string) {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ = strings.Cut(rest, " ")
	return method, path, body
}

// The harness holds each answer to /openapi.json. This test sees to it that every route gives some.
func TestEveryRouteAnswersAsDescribed(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/messages" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = w.Write([]byte(`{"values": {"ann": {"score": 1}}}`))
	}))
	defer backend.Close()
	config := node.Config{
		CatalogFiles: []catalog.File{{Name: "game.yaml", Data: []byte(tourGame)}},
		Redis:        testenv.Redis(t).URL, Partitions: 4,
		MessageURL: backend.URL + "/messages", Source: map[string]string{"scores": backend.URL},
	}
	config.Mongo, config.MySQL = testenv.Mongo(t).URL, testenv.MySQL(t).URL
	config.TestClock = true
	config.Tokens = harness.File(t, "tokens", "alice operator "+tourToken+"\n")
	stranger, _ := start(t, config)
	api := stranger.As(tourToken)

	const streamPath = "/v1/players/ann/stream"
	stream, err := api.Open("GET", streamPath, "")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	reroll := fmt.Sprintf("POST /v1/players/cy/quests/3/tasks/%d/reroll", api.Quest("cy", 3).Tasks[0].ID)
	seen := map[string]bool{}
	for _, request := range slices.Concat([]string{reroll}, tour, refused) {
		method, path, body := parts(request)
		reply := api.Do(method, path, body)
		if reply.Status >= http.StatusBadRequest && !slices.Contains(refused, request) {
			t.Errorf("%s %s: %s", method, path, reply.Body)
		}
		stranger.As("wrong").Do(method, path, body)
		seen[method+" "+harness.Route(method, path)] = true
	}
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if !strings.Contains(lines.Text(), `"quests"`) {
			continue
		}
		if err := harness.Conforms("GET", streamPath, stream.StatusCode, stream.Header, lines.Text()); err != nil {
			t.Error(err)
		}
		stranger.Do("GET", streamPath, "").Want(http.StatusUnauthorized)
		seen["GET "+harness.Route("GET", streamPath)] = true
		break
	}
	for path, methods := range described(api) {
		for method := range methods {
			if route := strings.ToUpper(method) + " " + path; !seen[route] {
				t.Errorf("the tour lacks %s", route)
			}
		}
	}
}

// Lists that are empty are where a null slips in.
func TestAnEmptyStoreAnswersAsDescribed(t *testing.T) {
	api, _ := start(t, node.Config{CatalogFiles: []catalog.File{}})
	for _, request := range tour {
		if method, path, _ := parts(request); method == "GET" {
			api.Do(method, path, "")
		}
	}
}

func TestAnAnswerThatDiffersIsFound(t *testing.T) {
	header := http.Header{"Content-Type": {"application/json"}}
	for body, conforms := range map[string]bool{
		`{"status": "ok"}`: true, `{"status": "fine"}`: false, `{}`: false, `{"status": "ok", "more": 1}`: false,
	} {
		if err := harness.Conforms("GET", "/healthz", http.StatusOK, header, body); (err == nil) != conforms {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestPagesMayUseEveryHeaderOfTheAPI(t *testing.T) {
	var config node.Config
	config.AllowOrigin = []string{"https://game.example"}
	api, _ := start(t, config)
	preflight := api.Do("OPTIONS", "/v1/whoami", "", "Origin", "https://game.example", "Access-Control-Request-Method", "GET")
	want := func(list, name string) {
		if !slices.Contains(strings.Split(preflight.Header.Get(list), ", "), name) {
			t.Errorf("%s lacks %s", list, name)
		}
	}
	want("Access-Control-Allow-Headers", httpapi.ReasonHeader)
	for _, methods := range described(api) {
		for _, operation := range methods {
			for _, parameter := range operation.Parameters {
				if parameter.In == "header" {
					want("Access-Control-Allow-Headers", parameter.Name)
				}
			}
			for _, response := range operation.Responses {
				for name := range response.Headers {
					want("Access-Control-Expose-Headers", name)
				}
			}
		}
	}
}
