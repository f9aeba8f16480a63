package ops_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/questd/questd/internal/test/harness"
)

// The rules of these actions are tested in package hfsm.
func TestAnAdmittedPlayersEventsCountAndEachFixIsOnRecord(t *testing.T) {
	t.Parallel()
	const catalog = `
attributes: {battle: {}, login: {}}
quests:
  - {id: 1, audience: {list: vips}, tasks: [{id: 1, complete: {when: {count: battle, at_least: 3}}}]}
  - {id: 2, requires: [1], tasks: [{id: 1, complete: {when: {count: login, at_least: 3}}, claim: {do: [{grant: hat}]}}]}
`
	d := serve(t, catalog)
	d.eachWay(func(d desk, player string) {
		do := func(name, verb, quest string, flags ...string) {
			d.t.Helper()
			body := fmt.Sprintf(`{"action":%q,"quest":%s,"dry_run":%t}`, name, quest, len(flags) > 0)
			if !ask[struct{ Changed bool }](d, action(player, body, verb, append([]string{quest}, flags...)...)).Changed {
				d.t.Errorf("%s changed nothing", verb)
			}
		}
		do("admit", "admit", "1", "--dry-run")
		d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
		do("admit", "admit", "1")
		d.win(player, 2)
		d.WantProgress(player, 1, 2)
		d.Do(http.MethodGet, harness.Player("other")+"/quests/1", "").Want(http.StatusNotFound)

		do("unlock", "unlock", "2")
		do("grant_reward", "reward", "2")
		d.wantPending(player, "1 hat")
		d.wantText(d.run(0, "explain", player), "An operator admitted", "An operator unlocked", "An operator granted")
		d.wantText(d.run(0, "history", "show", player), `"to":"admitted"`, `"from":"locked"`, `"to":"rewarded"`)

		d.run(0, "player", "erase", player)
		d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
	})
	d.wantText(d.Do(http.MethodGet, "/v1/admin/lists", "").Body, `"lists":[]`)
}
