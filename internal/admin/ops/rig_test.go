package ops_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/tools/apiclient"
)

// game has no resets, so that no test depends on the time of day.
const game = `
attributes: {battle: {}, login: {}, raid: {}, level: {}}
boxes: {piggy: {item: gem, cap: 100}}
quests:
  - id: 1
    name: Warm-up
    finish: {do: [{grant: chest}]}
    tasks:
      - id: 1
        complete: {when: {count: battle, where: {result: win}, at_least: 3}, do: [{deposit: piggy, amount: 5}]}
        claim: {when: manual, do: [{grant: gold, amount: 100}]}
  - {id: 2, requires: [1], tasks: [{id: 1, complete: {when: {count: login, at_least: 9}}, claim: {when: auto, do: [{grant: hat}]}}]}
  - {id: 3, model: team, tasks: [{id: 1, complete: {when: {count: raid, at_least: 1000}}}]}
  - {id: 4, tasks: [{id: 1, complete: {when: {value: level, at_least: 5}}, claim: {when: auto, do: [{grant: sword}]}}]}
  - id: 5
    audience: {profile: {platform: ios}}
    window: {until: "2099-01-01T00:00:00Z"}
    tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {when: manual, do: [{grant: apple}]}}]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// desk is a real server, and an operator who uses either its routes or the commands.
type desk struct {
	*harness.Server
	t         *testing.T
	byCommand bool
}

func serve(t *testing.T, catalog string, flags ...string) desk {
	t.Helper()
	flags = append([]string{"--catalog", harness.File(t, "quests.yaml", catalog)}, flags...)
	return desk{Server: harness.Serve(t, flags...), t: t}
}

// eachStore gives each kind of store a server of its own, at the same time.
func eachStore(t *testing.T, catalog string, test func(t *testing.T, d desk)) {
	t.Parallel()
	harness.EachStore(t, func(t *testing.T, store []string) {
		t.Parallel()
		test(t, serve(t, catalog, append(store, "--partitions", "8")...))
	})
}

// eachWay runs a test by route and by command, for a player whose id needs escaping.
func (d desk) eachWay(test func(d desk, player string)) {
	for _, way := range []string{"route", "command"} {
		d.t.Run(way, func(t *testing.T) {
			server := *d.Server
			server.T = t
			test(desk{&server, t, way == "command"}, "玩家/"+way+" ")
		})
	}
}

// order is one thing that an operator asks for, spelled both ways.
type order struct {
	args               []string
	method, path, body string
}

func admin(player string) string { return "/v1/admin/players/" + apiclient.Segment(player) }

func action(player, body, verb string, args ...string) order {
	return order{append([]string{"player", verb, player}, args...), http.MethodPost, admin(player) + "/actions", body}
}

func (d desk) run(status int, args ...string) string {
	d.t.Helper()
	return run(d.t, status, slices.Concat(args, []string{"--http", d.HTTP})...)
}

func run(t *testing.T, status int, args ...string) string {
	t.Helper()
	got := harness.Run(t, args...)
	if got.Status != status {
		t.Fatalf("%q: want status %d, got %+v", args, status, got)
	}
	return got.Stdout + got.Stderr
}

const reason = "工单 7: 100% sure"

func (d desk) send(o order) harness.Reply {
	d.t.Helper()
	return d.Do(o.method, o.path, o.body, httpapi.ReasonHeader, url.PathEscape(reason))
}

func ask[T any](d desk, o order) (answer T) {
	d.t.Helper()
	if !d.byCommand {
		return harness.Decode[T](d.send(o).Want(http.StatusOK))
	}
	printed := d.run(0, append(o.args, "--json", "--reason", reason)...)
	if err := json.Unmarshal([]byte(printed), &answer); err != nil {
		d.t.Fatalf("%q printed %s", o.args, printed)
	}
	return answer
}

func (d desk) refused(o order, status int, cause string) {
	d.t.Helper()
	if d.byCommand {
		d.wantText(d.run(1, o.args...), cause)
	} else {
		d.wantText(d.send(o).Want(status).Body, cause)
	}
}

func (d desk) wantText(said string, texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if !strings.Contains(said, text) {
			d.t.Errorf("%q is not in %s", text, said)
		}
	}
}

// wantAudited waits for n rows of an operation that succeeded and carry the reason.
func (d desk) wantAudited(n int, what, path string) {
	d.t.Helper()
	testenv.Eventually(d.t, fmt.Sprintf("%d audit rows of %s at %s", n, what, path), func() bool {
		rows := harness.Get[history.AuditPage](d.API, "/v1/admin/audit?limit=500").Entries
		return n == len(slices.DeleteFunc(rows, func(a history.Action) bool {
			return a.What != what || a.Reason != reason || a.Status != http.StatusOK || !strings.Contains(a.Detail, path)
		}))
	})
}

// event is a line of JSON with these further fields.
func event(player, fields string) string { return fmt.Sprintf("{\"player\":%q,%s}\n", player, fields) }

const win = `"attr":"battle","tags":{"result":"win"}`

func (d desk) win(player string, times int) {
	d.t.Helper()
	d.Send(strings.Repeat(event(player, win), times))
}

func (d desk) claim(player string) harness.Reply {
	d.t.Helper()
	return d.Do(http.MethodPost, harness.Player(player)+"/quests/1/tasks/1/claim", "")
}

func (d desk) wantPending(player, want string) {
	d.t.Helper()
	sums := map[string]int64{}
	for _, grant := range d.Grants(player) {
		sums[grant.Item] += grant.Amount
	}
	if got := explain.Amounts(sums); got != want {
		d.t.Errorf("player %q is owed %q, want %q", player, got, want)
	}
}

func (d desk) ackAll(player string) {
	d.t.Helper()
	for _, grant := range d.Grants(player) {
		d.Do(http.MethodPost, harness.Player(player)+"/grants/ack", fmt.Sprintf(`{"ids":[%q]}`, grant.ID)).Want(http.StatusOK)
	}
}

// stored is what the store holds of a player, without the tiers behind it.
func (d desk) stored(player string) string {
	d.t.Helper()
	dump := harness.Get[map[string]json.RawMessage](d.API, admin(player))
	delete(dump, "tiers")
	return fmt.Sprintf("%s", dump)
}
