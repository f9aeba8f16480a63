package httpapi_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/admin/census"
	"github.com/questd/questd/internal/admin/overview"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/internal/test/harness"
)

func TestOverviewAndStatsShowWhatWasPlayed(t *testing.T) {
	api, _ := start(t, node.Config{})
	if empty := api.Do(http.MethodGet, "/v1/admin/overview", "").Want(http.StatusOK); strings.Contains(empty.Body, "null") {
		t.Errorf("a null in %s", empty.Body)
	}
	api.Send(`[` + battle + `, {"player": "bob", "attr": "win"}, {"player": "bob", "attr": "nothing"}]`)

	o := harness.Get[overview.Overview](api, "/v1/admin/overview?since=2020-01-01T00:00:00.123Z")
	if o.Funnel[0].Count != 3 || o.Events["applied"] != 2 || o.Stages["commit"].Count == 0 {
		t.Errorf("%+v", o)
	}
	if !slices.ContainsFunc(o.Costs, func(c overview.QuestCost) bool {
		return c.Quest == 1 && c.Class == "long" && c.Writes == 1 && c.WrittenBytes > 0
	}) {
		t.Errorf("costs %+v", o.Costs)
	}
	api.Do(http.MethodGet, "/v1/admin/overview?since=yesterday", "").Problem(http.StatusBadRequest, fault.InvalidRequest)

	stats := harness.Get[census.QuestStats](api, "/v1/admin/stats/quests")
	if states := stats.Quests[1].Tasks[0].States; stats.Estimate || states["claimable"] != 1 || states["active"] != 1 {
		t.Errorf("%+v", stats)
	}
}

func TestNoProbesLeavesOnlyCounters(t *testing.T) {
	api, _ := start(t, node.Config{ObserveConfig: node.ObserveConfig{NoProbes: true}})
	api.Send(battle)
	if o := harness.Get[overview.Overview](api, "/v1/admin/overview"); o.Events["applied"] != 1 || len(o.Stages)+len(o.Costs) != 0 {
		t.Errorf("%+v", o)
	}
}

func TestPprof(t *testing.T) {
	api, _ := start(t, node.Config{})
	const gzipMark = "\x1f\x8b"
	for path, begins := range map[string]string{"heap": gzipMark, "profile?seconds=1": gzipMark, "goroutine?debug=1": "goroutine profile:"} {
		if body := api.Do(http.MethodGet, "/debug/pprof/"+path, "").Want(http.StatusOK).Body; !strings.HasPrefix(body, begins) {
			t.Errorf("%s: %.40q", path, body)
		}
	}
	for _, path := range []string{"cmdline", "profile?seconds=3600"} {
		api.Do(http.MethodGet, "/debug/pprof/"+path, "").Problem(http.StatusBadRequest, fault.InvalidRequest)
	}
}

func TestSwitchRoutes(t *testing.T) {
	api, _ := start(t, node.Config{})
	const path = "/v1/admin/switches"
	set := harness.Decode[switches.Status](api.Do(http.MethodPut, path+"/short_names", `{"mode": "shadow"}`).Want(http.StatusOK))
	if set.Mode != switches.Shadow || set.Default != switches.On {
		t.Errorf("%+v", set)
	}
	for _, body := range []string{``, `{}`, `{"mode": "ON"}`, `{"mode": true}`, `{"mood": "on"}`} {
		api.Do(http.MethodPut, path+"/short_names", body).Problem(http.StatusBadRequest, fault.InvalidRequest)
	}
	if problem := api.Do(http.MethodPut, path+"/short", `{"mode": "on"}`).Problem(http.StatusNotFound, fault.NotFound); !strings.Contains(problem.Detail, "short_names") {
		t.Errorf("the refusal names no switch: %s", problem.Detail)
	}
	api.Send(battle)
	set.Compared = 1
	if list := harness.Get[httpapi.SwitchList](api, path); !slices.Contains(list.Switches, set) {
		t.Errorf("%+v lacks %+v", list, set)
	}
}
