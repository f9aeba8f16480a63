package httpapi_test

import (
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const spokenGame = `
attributes: {kill: {}, level: {}, wolves: {count: kill, where: {enemy: wolf}}}
quests:
  - id: 1
    name: {en: Warm-up, de: Aufwärmen}
    description: Plain
    tasks:
      - id: 1
        complete:
          when:
            all: [{count: kill, at_least: 1, name: {en: Hunt, de: Jagd}, meta: {icon: 1.50}}, {not: {done: [77]}}]
        claim:
          do: [{grant: gold, amount: {by: level, steps: {5: 100}}, meta: {mail: 9007199254740993}}]
  - {id: 2, requires: [77], window: {from: 2999-01-01, preview: 36500d}, tasks: &wolves [{id: 1, complete: {when: {value: wolves, at_least: 50}}}]}
  - {id: 3, requires: [77], window: {from: 2100-01-01, preview: 36500d}, tasks: *wolves}
  - {id: 4, tasks: *wolves}
  - {id: 77, show: completed, tasks: *wolves}
`

func startSpoken(t *testing.T) harness.API {
	t.Helper()
	api, _ := start(t, node.Config{CatalogFiles: []catalog.File{{Name: "game.yaml", Data: []byte(spokenGame)}}})
	return api
}

func TestTheLobbySpeaksThePlayersLanguage(t *testing.T) {
	api := startSpoken(t)
	for _, c := range []struct{ query, header, name, part string }{
		{"", "fr", "Warm-up", "Hunt"},
		{"", "fr, de-AT;q=0.5", "Aufwärmen", "Jagd"},
		{"?lang=en", "de", "Warm-up", "Hunt"},
		{"?lang=de", "en", "Aufwärmen", "Jagd"},
	} {
		q := harness.Decode[client.Lobby](api.Do("GET", "/v1/players/ann/quests"+c.query, "", "Accept-Language", c.header)).Quests[0]
		part := q.Tasks[0].Parts[0]
		if q.Name != c.name || q.Description != "Plain" || part.Name != c.part || string(part.Meta) != `{"icon":1.50}` {
			t.Errorf("%+v: got %+v", c, q)
		}
	}
}

func TestAHiddenQuestIsNamedNowhereAndAPreviewSaysWhenItStarts(t *testing.T) {
	api := startSpoken(t)
	api.Send(`{"player": "ann", "attr": "kill", "tags": {"enemy": "wolf"}}`)
	if lobby := api.Do("GET", "/v1/players/ann/quests", "").Want(200).Unstamped(); strings.Contains(lobby, "77") || strings.Contains(lobby, "2999") {
		t.Errorf("the lobby is %s", lobby)
	}
	if q := api.Quest("ann", 3); q.State != "locked" || q.StartsAt.Year() != 2100 || q.Tasks[0].State != "locked" {
		t.Errorf("the preview is %+v", q)
	}
	if rejected := api.Send(`{"player": "ann", "attr": "wolves"}`).Rejected; len(rejected) != 1 || rejected[0].Code != fault.InvalidRequest {
		t.Errorf("a statistic was sent: %+v", rejected)
	}
}

func TestAGrantCarriesItsStepAndItsMetaAlsoWhenReissued(t *testing.T) {
	const meta = `{"mail":9007199254740993}`
	api := startSpoken(t)
	if rewards := api.Quest("ann", 1).Tasks[0].Rewards; len(rewards) != 0 {
		t.Errorf("below the lowest step: %+v", rewards)
	}
	api.Send(`[{"player": "ann", "attr": "level", "value": 7}, {"player": "ann", "attr": "kill"}]`)
	if rewards := api.Quest("ann", 1).Tasks[0].Rewards; len(rewards) != 1 || rewards[0].Amount != 100 || string(rewards[0].Meta) != meta {
		t.Errorf("at a step: %+v", rewards)
	}
	grant := harness.Decode[client.Result](api.Do("POST", "/v1/players/ann/quests/1/tasks/1/claim", "")).Grants[0]
	if grant.Amount != 100 || grant.Meta != meta {
		t.Fatalf("got %+v", grant)
	}

	api.Do("POST", "/v1/players/ann/grants/ack", `{"ids": ["`+grant.ID+`"]}`).Want(200)
	testenv.Eventually(t, "the grant's row", func() bool {
		entries := harness.Get[history.EntryPage](api, "/v1/players/ann/history?kind=grant").Entries
		return len(entries) == 1 && string(entries[0].Meta) == meta && entries[0].Template == ""
	})
	api.Do("POST", "/v1/admin/players/ann/actions", `{"action": "reissue_grant", "grant": "`+grant.ID+`"}`).Want(200)
	if again := api.Grants("ann"); len(again) != 1 || again[0] != grant {
		t.Errorf("reissued %+v, not %+v", again, grant)
	}
}

func TestSupportAndImportsSetAStatisticForEveryQuest(t *testing.T) {
	api := startSpoken(t)
	api.Do("POST", "/v1/admin/progress", "player,quest,task,progress\nann,4,1,30\n", "Content-Type", "text/csv").Want(200)
	api.Send(`{"player": "ann", "attr": "kill", "tags": {"enemy": "wolf"}}`)
	api.WantProgress("ann", 4, 31)
	api.Do("POST", "/v1/admin/players/ann/actions", `{"action": "set_progress", "quest": 4, "task": 1, "progress": 50}`).Want(200)
	if state := api.Quest("ann", 77).Tasks[0].State; state != "claimable" {
		t.Errorf("the other quest's task is %s", state)
	}
}
