package httpapi_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
)

const (
	phoneGame = `
attributes: {kill: {}, level: {}, premium: {}, xp: {}}
quests:
  - id: 1
    name: {en: Hunt, de: Jagd}
    class: daily
    area: wood
    tasks:
      - {id: 1, complete: {when: {count: kill, at_least: 3}, do: [{grant: gold, amount: 5}, {emit: xp, delta: 10}]}}
      - {id: 2, complete: {when: {all: [{count: kill, at_least: 9}, {value: level, at_least: 2}]}}}
  - id: 2
    class: pass
    tasks:
      - {id: 1, complete: {when: {gain: xp, at_least: 10}}}
      - id: 2
        complete: {when: {gain: xp, at_least: 10}}
        claim: {when: {all: [manual, {value: premium, at_least: 1, name: {en: Buy, de: Kaufen}, meta: {sku: 7}}]}}
      - {id: 3, complete: {when: auto}, claim: {when: {all: [manual, {done: [777]}]}}}
  - id: 3
    class: story
    requires: [1, 777]
    unlock: {all: [{any: [{value: level, at_least: 5}, {done: [2, 777]}]}, {not: {value: xp, at_least: 5}}, {done: [777], name: Secret}]}
    tasks: [{id: 1, complete: {when: {count: kill, at_least: 1}}}]
  - {id: 777, show: completed, tasks: [{id: 1, complete: {when: {count: kill, at_least: 50}}}]}
`
	annsLobby = "/v1/players/ann/quests"
	annKills  = `{"player": "ann", "attr": "kill"}` + "\n"
)

func startPhone(t *testing.T) harness.API {
	t.Helper()
	api, _ := start(t, node.Config{CatalogFiles: []catalog.File{{Name: "game.yaml", Data: []byte(phoneGame)}}})
	return api
}

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	text, _ := json.Marshal(got)
	var gotValue, wantValue any
	_ = json.Unmarshal(text, &gotValue)
	if err := json.Unmarshal([]byte(want), &wantValue); err != nil || !reflect.DeepEqual(gotValue, wantValue) {
		t.Errorf("got %s\nwant %s", text, want)
	}
}

func TestALobbyIsNotModifiedUntilWhatItShowsChanges(t *testing.T) {
	api := startPhone(t)
	first, err := api.Open("GET", annsLobby+"?class=daily", "", "Accept-Encoding", "gzip")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Body.Close()
	tag, vary := first.Header.Get("ETag"), strings.Join(first.Header.Values("Vary"), ", ")
	if first.Header.Get("Content-Encoding") != "gzip" || vary != "Accept-Encoding, Accept-Language" {
		t.Errorf("the headers are %v", first.Header)
	}
	api.Send(`{"player": "ann", "attr": "premium", "value": 1}`)
	for range 2 { // the second is answered from the node's note
		again := api.Do("GET", annsLobby+"?class=daily", "", "If-None-Match", `"other", `+tag).Want(http.StatusNotModified)
		if again.Header.Get("ETag") != tag || again.Header.Get("Cache-Control") != "private, no-cache" {
			t.Errorf("the headers are %v", again.Header)
		}
	}
	api.Do("GET", annsLobby+"?class=daily&lang=de", "", "If-None-Match", tag).Want(200)
	api.Send(annKills)
	api.Do("GET", annsLobby+"?class=daily", "", "If-None-Match", tag).Want(200)
}

func TestACursorOfNoUseGivesTheWholeLobby(t *testing.T) {
	api := startPhone(t)
	cursor := harness.Get[client.Lobby](api, annsLobby).Cursor
	if same := harness.Get[client.Lobby](api, annsLobby+"?since="+cursor); same.Full || len(same.Quests) > 0 {
		t.Errorf("with nothing changed, got %+v", same)
	}
	for _, path := range []string{
		annsLobby + "?lang=de&since=" + cursor, annsLobby + "?view=progress&since=" + cursor,
		annsLobby + "?class=daily,pass&class=story&since=" + cursor, "/v1/players/bob/quests?since=" + cursor,
		annsLobby + "?since=junk", annsLobby + "?since=" + cursor[:40] + "AAAAAAAA" + cursor[48:],
	} {
		if lobby := harness.Get[client.Lobby](api, path); !lobby.Full || len(lobby.Quests) != 3 {
			t.Errorf("%.70s: got %+v", path, lobby)
		}
	}
}

func TestWhatStandsInTheWayIsShownWithoutHiddenQuests(t *testing.T) {
	api := startPhone(t)
	api.Send(strings.Repeat(annKills, 3) + `{"player": "ann", "attr": "level", "value": 4}`)
	quests := harness.Get[client.Lobby](api, annsLobby+"?lang=de").Quests
	pass := quests[1].Tasks
	if !pass[0].CanClaim || pass[1].CanClaim || pass[2].CanClaim || pass[2].BlockedBy != nil {
		t.Errorf("the pass is %+v", pass)
	}
	wantJSON(t, pass[1].BlockedBy,
		`[{"kind": "value", "attr": "premium", "name": "Kaufen", "meta": {"sku": 7}, "progress": 0, "target": 1}]`)
	wantJSON(t, quests[2].LockedBy, `[
		{"kind": "done", "quests": [1], "progress": 0, "target": 1},
		{"kind": "any", "progress": 4, "target": 5, "parts": [
			{"kind": "value", "attr": "level", "progress": 4, "target": 5},
			{"kind": "done", "quests": [2], "progress": 0, "target": 1}]},
		{"kind": "not", "progress": 0, "target": 1, "parts": [{"kind": "value", "attr": "xp", "progress": 5, "target": 5}]}]`)
	if refusal := api.Do("POST", annsLobby+"/2/tasks/3/claim", "").Problem(409, fault.ConditionUnmet); strings.Contains(refusal.Detail, "777") {
		t.Errorf("the refusal is %q", refusal.Detail)
	}
	wantJSON(t, harness.Get[client.Badges](api, "/v1/players/ann/badges"),
		`{"claimable": 2, "by_class": {"daily": 1, "pass": 1}, "by_area": {"wood": 1}}`)
	api.Send(`{"player": "ann", "attr": "premium", "value": 1}`)
	wantJSON(t, harness.Get[client.Badges](api, "/v1/players/ann/badges?class=pass,story"),
		`{"claimable": 2, "by_class": {"pass": 2}, "by_area": {}}`)
}

func TestAStreamTakesAViewAndALanguageAndIsCompressedButNotHeldBack(t *testing.T) {
	api := startPhone(t)
	for query, name := range map[string]string{"": "Hunt", "?lang=de": "Jagd", "?view=progress": ""} {
		stream, err := api.Open("GET", "/v1/players/ann/stream"+query, "")
		if err != nil || !stream.Uncompressed { // net/http asks for gzip, and says when it has decoded that
			t.Fatalf("got %+v, %v", stream, err)
		}
		defer stream.Body.Close()
		defer func() {
			var notice client.Notice
			for lines := bufio.NewScanner(stream.Body); notice.Player == "" && lines.Scan(); {
				_ = json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data:")), &notice)
			}
			if len(notice.Quests) == 0 || notice.Quests[0].Name != name || (notice.Quests[0].Tasks[0].Rewards == nil) != (name == "") {
				t.Errorf("%q: got %+v", query, notice)
			}
		}()
	}
	api.Send(annKills)
}

func TestEventsTellWhatTheyChanged(t *testing.T) {
	api := startPhone(t)
	api.Send(`{"player": "ann", "attr": "kill", "id": "first"}`)
	events := `{"player": "ann", "attr": "kill", "id": "first"}` + "\n" + annKills + `{"player": "bob", "attr": "level", "value": 0}` + "\n" + annKills
	changes := harness.Decode[struct{ Changes []client.PlayerChanges }](api.Do("POST", "/v1/events?return=changes", events).Want(200)).Changes
	if len(changes) != 1 || changes[0].Player != "ann" || len(changes[0].Grants) != 1 || changes[0].Grants[0].Amount != 5 {
		t.Fatalf("got %+v", changes)
	}
	const completed = `{"quest": %d, "task": %d, "before": %d, "after": %d, "target": %[4]d, "was": "active", "state": "claimable", "run": 1}`
	wantJSON(t, changes[0].Tasks, "["+fmt.Sprintf(completed, 1, 1, 1, 3)+`,
		{"quest": 1, "task": 2, "before": 0, "after": 0, "target": 2, "was": "active", "state": "active", "run": 1,
		 "parts": [{"before": 1, "after": 3, "target": 9}, {"before": 0, "after": 0, "target": 2}]},`+
		fmt.Sprintf(completed, 2, 1, 0, 10)+","+fmt.Sprintf(completed, 2, 2, 0, 10)+"]")
	api.Do("POST", "/v1/events?return=changes&ack=received", annKills).Problem(400, fault.InvalidRequest)
}

func TestASlipInARequestChangesNothing(t *testing.T) {
	api := startPhone(t)
	api.Send(strings.Repeat(annKills, 3))
	for _, request := range []string{
		"POST /v1/players/ann/claim-all?class=", "POST /v1/players/ann/claim-all?area=,",
		"POST /v1/players/ann/claim-all?clas=pass", "POST /v1/players/ann/claim-all?class=pass;area=x",
		"POST /v1/players/ann/claim-all?class=%zz", "POST /v1/players/ann/claim-all?quest=&quest=2",
		`POST /v1/players/ann/claim-all {"class": "pass"}`, "POST " + annsLobby + "/1/tasks/1/claim?option=a",
		"PUT /v1/admin/catalog?dry_run=false&dry_run=true quests: []",
		"POST /v1/events?retrun=changes " + annKills, "PUT /v1/players/ann/profile?merge=true {}",
	} {
		method, path, body := parts(request)
		api.Do(method, path, body).Problem(400, fault.InvalidRequest)
	}
	for _, time := range []string{"0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "1999-12-31T23:59:59Z"} {
		tally := api.Send(`{"player": "ann", "attr": "kill", "time": "` + time + `"}`)
		if len(tally.Rejected) != 1 || tally.Rejected[0].Code != fault.InvalidRequest {
			t.Errorf("%s: got %+v", time, tally)
		}
	}
	if badges := harness.Get[client.Badges](api, "/v1/players/ann/badges?cachebuster=1"); badges.Claimable != 2 {
		t.Errorf("got %+v", badges)
	}
}
