package ops_test

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"testing"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestActionsOnOnePlayerAreAuditedWithTheirReason(t *testing.T) {
	eachStore(t, game, func(_ *testing.T, d desk) {
		d.eachWay(func(d desk, player string) {
			acts := 0
			act := func(body, verb string, args ...string) explain.ActionResult {
				d.t.Helper()
				acts++
				return ask[explain.ActionResult](d, action(player, body, verb, args...))
			}
			act(`{"action":"set_progress","quest":1,"task":1,"progress":2}`, "set-progress", "1/1", "2")
			d.WantProgress(player, 1, 2)

			before := d.stored(player)
			tried := act(`{"action":"complete","quest":1,"claim":true,"dry_run":true}`, "complete", "1", "--claim", "--dry-run")
			if d.stored(player) != before {
				d.t.Error("a dry run changed the player")
			}
			done := act(`{"action":"complete","quest":1,"claim":true}`, "complete", "1", "--claim")
			if !reflect.DeepEqual(tried.Effects, done.Effects) {
				d.t.Errorf("the dry run said %+v, and then came %+v", tried.Effects, done.Effects)
			}
			d.wantPending(player, "1 chest, 100 gold")

			paid := d.Grants(player)
			d.ackAll(player)
			for _, grant := range append(paid, paid[0]) { // the last is pending again by then
				act(`{"action":"reissue_grant","grant":"`+grant.ID+`"}`, "reissue", grant.ID)
			}
			if again := d.Grants(player); len(again) != 2 || !slices.Contains(again, paid[0]) || !slices.Contains(again, paid[1]) {
				d.t.Errorf("paid %+v, reissued %+v", paid, again)
			}
			if !act(`{"action":"retry_delivery"}`, "retry").Changed {
				d.t.Error("there was nothing to retry")
			}
			d.wantText(d.run(0, "owed"), player)
			d.refused(action("stranger", `{"action":"reissue_grant","grant":"`+paid[0].ID+`"}`, "reissue", paid[0].ID), http.StatusNotFound, "neither pending")
			d.ackAll(player)

			act(`{"action":"reset","quest":1,"rewards_again":false}`, "reset", "1", "--rewards", "once")
			d.WantProgress(player, 1, 0)
			d.win(player, 3)
			d.claim(player).Want(http.StatusOK)
			d.wantPending(player, "")

			act(`{"action":"reset","quest":1,"rewards_again":true}`, "reset", "1", "--rewards", "again")
			d.win(player, 3)
			d.claim(player).Want(http.StatusOK)
			d.wantPending(player, "1 chest, 100 gold")
			if id := d.Grants(player)[0].ID; id == paid[0].ID || id == paid[1].ID {
				d.t.Error("a reward that was earned again has its old id, so the game would drop it")
			}

			d.refused(action(player, `{"action":"complete","quest":5}`, "complete", "5"), http.StatusConflict, "has no platform")
			d.refused(action(player, `{"action":"set_progress","quest":1,"task":9,"progress":1}`, "set-progress", "1/9", "1"), http.StatusNotFound, "no task 9")
			d.wantAudited(acts, "act", admin(player))
		})
	})
}

func TestAQuestIsPausedOrShadowedAndComesBack(t *testing.T) {
	eachStore(t, game, func(_ *testing.T, d desk) {
		const path = "/v1/admin/quests/1/mode"
		changes := 0
		d.eachWay(func(d desk, player string) {
			set := func(verb, mode string) {
				changes++
				ask[httpapi.QuestMode](d, order{[]string{"quest", verb, "1"}, http.MethodPut, path, `{"mode":"` + mode + `"}`})
			}
			d.win(player, 2)
			set("pause", "paused")
			d.win(player, 1)
			d.Do(http.MethodGet, harness.Player(player)+"/quests/1", "").Want(http.StatusNotFound)
			d.wantText(d.run(0, "explain", player, "--quest", "1"), "An operator paused it")

			set("shadow", "shadow")
			newcomer := player + "2"
			d.win(newcomer, 3)
			testenv.Eventually(d.t, "the shadow's report", func() bool { return harness.Get[httpapi.QuestMode](d.API, path).Shadow.Finished == 1 })
			d.wantText(d.run(0, "quest", "modes"), "Players: 1. Finished: 1. Would pay: 1 chest, 100 gold. Would deposit: 5 piggy.")
			d.claim(newcomer).Want(http.StatusNotFound)
			d.wantPending(newcomer, "")

			set("live", "live")
			d.WantProgress(player, 1, 2)
			d.WantProgress(newcomer, 1, 0)
			d.wantAudited(changes, "put-quest-mode", path)
		})
	})
}

// exportAndErase takes a player who has a profile, a history and progress through both, and returns the export.
func (d desk) exportAndErase(player string) (exported string) {
	d.t.Helper()
	export := order{[]string{"player", "export", player}, http.MethodPost, admin(player) + "/export", ""}
	erase := action(player, `{"action":"erase"}`, "erase")
	if d.byCommand {
		exported = d.run(0, append(export.args, "--reason", reason)...)
	} else {
		exported = d.send(export).Want(http.StatusOK).Body
	}
	d.wantText(exported, `"piggy"`, `"platform"`, `"ios"`, `"grant_id"`)
	d.wantAudited(1, "export-player", export.path)

	if !ask[explain.ActionResult](d, erase).Changed {
		d.t.Error("the erase found nothing")
	}
	audit := harness.Get[history.AuditPage](d.API, "/v1/admin/audit?player="+url.QueryEscape(player)).Entries
	if len(audit) != 1 || audit[0].What != "erase-player" || audit[0].Reason != reason || audit[0].Player == player {
		d.t.Errorf("the audit has %+v", audit)
	}
	for range 2 { // the first must leave nothing for the second to find
		d.refused(export, http.StatusNotFound, "nothing is stored")
	}
	if ask[explain.ActionResult](d, erase).Changed {
		d.t.Error("a second erase found something")
	}
	d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
	return exported
}

// veteran makes a player with something in every tier, who is owed nothing and so can be sunk.
func (d desk) veteran(player string) {
	d.t.Helper()
	d.Do(http.MethodPut, harness.Player(player)+"/profile", `{"platform":"ios"}`).Want(http.StatusOK)
	d.Send(event(player, `"id":"b-1",`+win))
	d.win(player, 2)
	d.claim(player).Want(http.StatusOK)
	d.ackAll(player)
}

func TestAPlayerIsExportedAndErased(t *testing.T) {
	eachStore(t, game, func(_ *testing.T, d desk) {
		d.eachWay(func(d desk, player string) {
			namesake := player[:len(player)-1]
			d.veteran(player)
			d.veteran(namesake)
			before := d.stored(namesake)
			d.exportAndErase(player)
			if d.stored(namesake) != before {
				d.t.Error("the erase reached another player")
			}
			d.Send(event(player, `"id":"b-1",`+win))
			d.WantProgress(player, 1, 1)
		})
	})
}
