package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/questd/questd/internal/test/harness"
)

const supportGame = `
attributes: {battle: {}, raid: {}}
quests:
  - id: 1
    name: Bounty
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 3}}
        claim: {when: manual, do: [{grant: gold, amount: 100}]}
        loop: {when: auto}
  - {id: 2, name: Raid, model: team, tasks: [{id: 1, complete: {when: {count: raid, at_least: 1000}}}]}
  - {id: 3, name: Sequel, requires: [2], tasks: [{id: 1, complete: {when: {count: raid, at_least: 5}}}]}
  - {id: 4, name: Beta, audience: {list: testers}, tasks: [{id: 1, complete: {when: {count: raid, at_least: 5}}}]}
  - id: 5
    name: Daily
    reset: day
    tasks: [{id: 1, complete: {when: {count: raid, at_least: 5}}, claim: {do: [{grant: gem, amount: 5}]}}]
`

func (b *tab) reloadAfresh() {
	b.t.Helper()
	b.do(chromedp.Reload())
	eval[bool](b, `const real = setTimeout; window.setTimeout = (run, ms) => real(run, ms / 4); return true`)
	b.settle()
}

// loseNextChange lets the page's next change reach the server, and loses its answer.
func (b *tab) loseNextChange() {
	eval[bool](b, `
		const real = fetch;
		window.fetch = async (address, options) => {
			const answer = await real(address, options);
			if (!options.headers.has("Idempotency-Key")) return answer;
			window.fetch = real;
			throw new TypeError("lost");
		};
		return true`)
}

func (b *tab) wantTyped(name, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q in the field %s", text, name), `return scope.querySelector("[name=" + args[0] + "]")?.value === args[1]`, name, text)
}

// The cases share a browser and a server, whose reward service refuses everything.
func TestSupportsPages(t *testing.T) {
	rewards := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusUnprocessableEntity)
	}))
	t.Cleanup(rewards.Close)
	var tokens strings.Builder
	for _, role := range []string{"operator", "support", "designer", "read-only"} {
		fmt.Fprintf(&tokens, "%s-user %[1]s %s\n", role, tokenOf(role))
	}
	server := serve(t, supportGame, "--reward-url", rewards.URL, "--tokens", harness.File(t, "tokens", tokens.String()))
	b := openTab(t, server, "status of 409")
	b.signInAs("operator")
	wantOwed := func(player string, grants int) {
		t.Helper()
		reply := server.Do(http.MethodGet, harness.Player(player)+"/grants", "", "Authorization", "Bearer "+tokenOf("operator"))
		if got := strings.Count(reply.Want(http.StatusOK).Body, `"item"`); got != grants {
			t.Fatalf("%s has %d grants, want %d", player, got, grants)
		}
	}
	nothingIsPaidTwiceAndNothingTypedIsLost(b, wantOwed)
	refusedGrantsAreShownAndRetried(b)
	erasesAndExportsSayWhatTheyDo(b)
	eachRoleIsOfferedWhatItMayDo(b)
	supportMakesGood(b)
}

func tokenOf(role string) string { return role + strings.Repeat("0", 32) }

func (b *tab) signInAs(role string) {
	b.t.Helper()
	b.fill("token", tokenOf(role))
	b.click("Sign in")
	b.see(role + "-user")
}

func nothingIsPaidTwiceAndNothingTypedIsLost(b *tab, wantOwed func(player string, grants int)) {
	b.visit("jobs")
	b.fill("quest", "1")
	b.fill("scope", "1")
	b.fill("claim", "yes")
	b.fill("players", "Player ID\n\"ann\"\n bo ")
	b.click("Start for real")
	b.see("2 would change", "Would pay 200 gold", "Nothing is stored for 2 ids")
	b.loseNextChange()
	b.fill("reason", "outage")
	b.click("Start")
	b.see("may have been carried out")
	b.confirm("Start", "outage")
	b.see("Job 2 has started", "took effect only once", "Paid 200 gold")

	b.reloadAfresh()
	b.wantTyped("players", "Player ID\n\"ann\"\n bo ")
	b.click("Start for real")
	b.see("Job 2, started at", "for the same players", "2 would change")
	b.shoot("job-again")
	b.click("Start")
	b.until("the dialog to ask for consent", `return document.activeElement.name === "repeat"`)
	b.click("Cancel")
	wantOwed("ann", 1)

	b.visit("player?id=cy")
	b.click("Change Bounty")
	b.fill("action", "complete")
	b.fill("claim", "yes")
	b.fill("reason", "ticket 7")
	b.see("100 gold from")
	b.loseNextChange()
	b.click("Apply")
	b.see("may have been carried out")
	b.reloadAfresh()
	b.click("Change Bounty")
	b.wantTyped("reason", "ticket 7")
	b.click("Apply")
	b.until("the repeat to be told", `return document.body.innerText.includes("took effect only once")`)
	wantOwed("cy", 1)

	// Once its answer has come, the same change is a new one.
	b.click("Change Bounty")
	b.wantTyped("reason", "")
	b.fill("action", "complete")
	b.fill("claim", "yes")
	b.confirm("Apply", "")
	wantOwed("cy", 2)
}

func refusedGrantsAreShownAndRetried(b *tab) {
	b.visit("player?id=ann")
	b.see("The game has not taken these", "422")
	b.shoot("player-refused")
	b.visit("grants")
	b.see("4 grants of 3 players", "400 gold")
	b.fill("search", "CY")
	b.click("Search")
	b.see("2 grants of 1 player")
	b.shoot("grants-search")
	b.click("Retry all that match")
	b.see("200 gold")
	b.confirm("Retry", "")
	b.see("due now for 1 player")
}

func erasesAndExportsSayWhatTheyDo(b *tab) {
	b.visit("player?id=Ann")
	b.click("Erase")
	b.see("Nothing is stored about this id")
	b.fill("again", "Ann")
	b.confirm("Erase", "")
	b.see("nothing was erased", "All players")

	b.visit("player?id=ann")
	b.click("Erase")
	b.see("drops pending grants", "100 gold")
	b.shoot("erase")
	b.click("Cancel")
	eval[bool](b, `HTMLAnchorElement.prototype.click = () => {}; return true`) // so that no file is saved
	b.click("Export")
	b.confirm("Export", "her request")
	b.visit("audit")
	b.see("Export the player", "her request", "Dry run: erase", "Job 2: complete and claim task 1/1, for 2 players")
	b.shoot("audit-words")
}

func eachRoleIsOfferedWhatItMayDo(b *tab) {
	const offered = `return [...document.querySelectorAll("main button")].map((one) => one.textContent)
		.filter((label, i, all) => args.includes(label) && all.indexOf(label) === i).join(", ")`
	for _, c := range []struct{ role, player, grants, jobs string }{
		{"operator", "Export, Erase, Change, Retry delivery", "Retry all, Retry", "Dry run, Start for real"},
		{"read-only", "", "", "Dry run"},
		{"designer", "", "", "Dry run"},
		{"support", "Export, Change, Retry delivery", "Retry", "Dry run"},
	} {
		if c.role != "operator" {
			b.click("Sign out")
			b.signInAs(c.role)
		}
		for page, want := range map[string]string{"player?id=ann": c.player, "grants": c.grants, "jobs": c.jobs} {
			b.visit(page)
			got := eval[string](b, offered, "Export", "Erase", "Change", "Retry delivery", "Retry all", "Retry", "Dry run", "Start for real")
			if got != want {
				b.t.Errorf("%s offers %s %q, want %q", page, c.role, got, want)
			}
		}
	}
}

func supportMakesGood(b *tab) {
	b.visit("player?id=bo")
	b.click("Change Raid")
	b.fill("progress", "40")
	b.see("is a team's", "adds 40")
	b.shoot("team-warning")
	b.click("Cancel")

	b.click("Change Sequel")
	b.confirm("Apply", "")
	b.see("An operator unlocked it")
	b.click("Change Beta")
	b.confirm("Apply", "")
	b.see("Beta active", "An operator admitted the player")

	b.click("Change Daily")
	b.fill("action", "grant_reward")
	b.fill("period", time.Now().UTC().AddDate(0, 0, -3).Format(time.DateOnly))
	b.see("nothing tells whether it was paid")
	b.fill("period", "")
	b.see("5 gem from")
	b.shoot("reward")
	b.confirm("Apply", "")
	b.see("An operator granted its reward")
	b.shoot("player-fixes")
}
