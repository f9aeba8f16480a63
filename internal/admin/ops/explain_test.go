package ops_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// hurdles has a quest for each thing that can stop an event. Its days start twelve hours from now.
func hurdles() string {
	return fmt.Sprintf(`
day_starts: %q
attributes: {battle: {}, login: {}, gold: {}, level: {}, never: {}, unused: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, where: {result: win}, at_least: 1}}, claim: {when: auto, do: [{grant: gem, amount: 7}]}}]}
  - {id: 2, audience: {profile: {platform: ios}}, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 3, audience: {experiment: {name: x, from: 99, until: 100}}, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 4, audience: {list: vips}, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 5, window: {from: "2099-01-01T00:00:00Z"}, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 6, window: {until: "2020-01-01T00:00:00Z"}, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 7, window: {from_event: never, days: 3}, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 8, requires: [2], tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 9, model: team, team_by: guild, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 10, tasks: [{id: 1, accept: {when: manual}, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 11, tasks: [{id: 1, complete: {when: {days: login, at_least: 9}}}]}
  - {id: 12, tasks: [{id: 1, complete: {when: {streak: login, at_least: 9}}}]}
  - {id: 13, tasks: [{id: 1, complete: {when: {count: login, max_per_day: 1, at_least: 9}}}]}
  - {id: 14, tasks: [{id: 1, complete: {when: {count: login, reset_on: {attr: gold}, at_least: 9}}}]}
  - {id: 15, tasks: [{id: 1, complete: {when: {gain: gold, at_least: 90}}}]}
  - {id: 16, tasks: [{id: 1, complete: {when: {spend: gold, at_least: 90}}}]}
  - {id: 17, tasks: [{id: 1, complete: {when: {largest: gold, at_least: 90}}}]}
  - {id: 18, tasks: [{id: 1, complete: {when: {count: gold, where: {delta: {at_least: 50}}, at_least: 9}}}]}
  - {id: 19, tasks: [{id: 1, complete: {when: {value: level, at_least: 9}}}]}
  - {id: 20, tasks: [{id: 1, complete: {when: {all: [{count: login, at_least: 1}, {after: 7d}]}}}]}
  - {id: 21, tasks: [{id: 1, complete: {when: {any: [{count: login, at_least: 9}, {value: level, at_least: 9}]}}}]}
  - {id: 22, tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {when: {all: [manual, {value: level, at_least: 9}]}}}]}
  - {id: 23, reset: day, tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}}]}
  - {id: 24, model: sequence, tasks: [{id: 1, complete: {when: {count: never, at_least: 1}}}, {id: 2, complete: {when: {count: login, at_least: 1}}}]}
`, time.Now().UTC().Add(12*time.Hour).Format("15:04"))
}

func explanation(player, ev string) order {
	return order{slices.DeleteFunc([]string{"explain", player, ev}, func(s string) bool { return s == "" }), http.MethodPost, admin(player) + "/explain", ev}
}

func TestExplainNamesEachFilterAndConditionAndCommitsNothing(t *testing.T) {
	const login, gold, level = `{"attr":"login"}`, `{"attr":"gold","delta":20}`, `{"attr":"level","value":4}`
	lost, late := `{"attr":"battle","tags":{"result":"lose"}}`, fmt.Sprintf(`{"attr":"login","time":%q}`, time.Now().Add(-48*time.Hour).Format(time.RFC3339))
	won := `{"id":"b-1",` + win + `}`
	cases := []struct {
		event      string
		quest      uint32
		code, text string
	}{
		{lost, 1, "where", `only where result is "win", and the event has result "lose"`},
		{`{"attr":"battle"}`, 1, "where", "the event has no result"},
		{won, 1, "counted", "goes from 0 to 1, of 1"},
		{login, 2, "audience_profile", `platform is "ios", and this one has no platform`},
		{login, 3, "audience_experiment", `buckets 99 to 99 of experiment "x"`},
		{login, 4, "audience_list", `not on list "vips"`},
		{login, 5, "window_not_open", "It opens at 2099-01-01T00:00:00Z"},
		{login, 6, "window_ended", "It ended at 2020-01-01T00:00:00Z"},
		{login, 7, "window_not_open", "the player's first never event"},
		{login, 8, "requires", "until the player has done quest 2"},
		{login, 9, "no_team", "the profile has no guild"},
		{login, 10, "not_accepted", "only once it has been accepted"},
		{login, 11, "same_day", "counts each day once"},
		{login, 12, "same_day", "counts each day once"},
		{login, 13, "daily_limit", "its limit of 1 a day"},
		{gold, 14, "reset_on", "set back by this event: 1 to 0"},
		{gold, 15, "counted", "gain gold goes from 0 to 20, of 90"},
		{gold, 16, "adds_nothing", "a delta of 20 leaves spend gold at 0"},
		{gold, 17, "counted", "largest gold goes from 0 to 20"},
		{gold, 18, "where", "delta is at least 50, and the event has delta 20"},
		{level, 19, "value", "the value of level, which is now 4"},
		{"", 20, "unfinished", "It still needs the time to reach "},
		{"", 21, "unfinished", "count login at least 9 (it has 1), or value level at least 9 (it is 0)"},
		{"", 22, "unclaimed", "its claim still needs value level at least 9"},
		{late, 23, "too_late", "in a period that has closed"},
		{login, 24, "task_state", "Task 2 was locked"},
	}
	eachStore(t, hurdles(), func(_ *testing.T, d desk) {
		d.eachWay(func(d desk, player string) {
			ask[explain.Explanation](d, explanation(player, won))
			d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
			d.Send(event(player, `"attr":"login","id":"l-1"`))
			before, answers := d.stored(player), map[string]explain.Explanation{}
			for _, c := range cases {
				if _, asked := answers[c.event]; !asked {
					answers[c.event] = ask[explain.Explanation](d, explanation(player, c.event))
				}
				x := answers[c.event]
				x.Quests = slices.Clone(x.Quests)
				if x.Narrow(c.quest); len(x.Quests) != 1 {
					d.t.Fatalf("%s says nothing of quest %d", c.event, c.quest)
				}
				q := x.Quests[0]
				if c.event != "" {
					d.wantText(fmt.Sprintf("%+v", q.Steps), "Code:"+c.code+" ", c.text)
				} else {
					d.wantText(fmt.Sprintf("%+v", q), "Code:"+c.code+" ", c.text)
				}
			}
			for ev, want := range map[string]explain.Outcome{
				won: explain.Changed, lost: explain.Filtered, `{"attr":"unused"}`: explain.Unwatched, `{"attr":"login","id":"l-1"}`: explain.Duplicate,
				`{"attr":"login","time":"2099-01-01T00:00:00Z"}`: explain.Refused,
			} {
				if got := ask[explain.Explanation](d, explanation(player, ev)); got.Outcome != want {
					d.t.Errorf("%s is %s, want %s", ev, got.Outcome, want)
				}
			}
			d.refused(explanation(player, `{"attr":"login","player":"other"}`), http.StatusBadRequest, "the path names")
			if after := d.stored(player); after != before {
				d.t.Errorf("explaining changed the player from\n%s to\n%s", before, after)
			}

			told := ask[explain.Explanation](d, explanation(player, won)).Grants
			d.Send(event(player, `"id":"b-1",`+win))
			if paid := d.Grants(player); len(paid) != 1 || len(told) != 1 || paid[0].ID != told[0].ID {
				d.t.Errorf("told %+v, paid %+v", told, paid)
			}
		})
		d.wantText(d.run(0, "explain", "p", "login", "--quest", "2"), "Quest 2: hidden. It is for profiles where")
		d.wantText(d.run(0, "explain", "p", won), "Move   1/1: active -> claimable", "Reward 1/1: 7 gem (id ")
		d.wantText(d.run(1, "explain", "p", "--quest", "99"), "no quest 99")
		if said := d.run(0, "explain", "p", `{"attr":"battle","tags":{"result":"\u001b[2J"}}`); strings.Contains(said, "\x1b") {
			d.t.Errorf("a tag reached the terminal as a control code: %q", said)
		}
	})
}

func tracing(player, span string) order {
	return order{[]string{"trace", "start", player, "--for", span}, http.MethodPut, admin(player) + "/trace", `{"for":` + strconv.Quote(span) + `}`}
}

func TestATraceFollowsAPlayerOverAllNodesUntilItsTimeIsUp(t *testing.T) {
	t.Parallel()
	harness.EachStore(t, func(t *testing.T, store []string) {
		t.Parallel()
		first := serve(t, game, store...)
		second := first
		if store[0] == "--redis" {
			second = serve(t, game, store...)
		}
		first.eachWay(func(d desk, player string) {
			show := order{[]string{"trace", "show", player}, http.MethodGet, admin(player) + "/trace", ""}
			holds := func(text string) bool {
				return slices.ContainsFunc(harness.Get[explain.Trace](d.API, show.path).Entries, func(x explain.Explanation) bool {
					return strings.Contains(x.Request+x.Summary, text)
				})
			}
			d.refused(tracing(player, "25h"), http.StatusBadRequest, "24h")
			ask[explain.Trace](d, tracing(player, "1h"))
			testenv.Eventually(d.t, "the other node to trace", func() bool {
				second.Send(event(player, `"attr":"battle","tags":{"result":"draw"}`))
				return holds(`has result "draw"`)
			})
			d.win(player, 1)
			d.win("bystander", 1)
			second.claim(player).Want(http.StatusConflict)
			testenv.Eventually(d.t, "both nodes' entries", func() bool { return holds("counts in 1 of") && holds("claim 1/1") })
			if other := harness.Get[explain.Trace](d.API, admin("bystander")+"/trace"); other.Active || len(other.Entries) > 0 {
				d.t.Errorf("a bystander was traced: %+v", other)
			}

			ask[explain.Trace](d, tracing(player, "200ms"))
			testenv.Eventually(d.t, "the trace to end", func() bool { return !harness.Get[explain.Trace](second.API, show.path).Active })
			before := ask[explain.Trace](d, show)
			d.win(player, 1)
			second.win(player, 1)
			harness.Get[explain.Trace](second.API, show.path) // which saves all that the node has seen
			if after := ask[explain.Trace](d, show); after.Active || len(after.Entries) != len(before.Entries) {
				d.t.Errorf("%d entries became %d after the end", len(before.Entries), len(after.Entries))
			}
			d.wantText(d.run(0, show.args...), "was traced until", "claim 1/1")
			d.wantAudited(2, "put-trace", show.path)

			ask[struct{}](d, order{[]string{"trace", "delete", player}, http.MethodDelete, show.path, ""})
			if holds("") {
				d.t.Error("a deleted trace has entries")
			}
		})
	})
}
