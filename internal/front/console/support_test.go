package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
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

func wantOwed(t *testing.T, server *harness.Server, player string, grants int) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%s to have %d grants", player, grants), func() bool { return len(server.Grants(player)) == grants })
}

func TestNothingIsPaidTwiceAndNothingTypedIsLost(t *testing.T) {
	server := serve(t, supportGame)
	b := openTab(t, server)

	b.visit("jobs")
	b.fill("quest", "1")
	b.fill("scope", "1")
	b.fill("claim", "yes")
	b.fill("players", "ann\nbo")
	b.click("Start for real")
	b.see("2 would change", "Would pay 200 gold")
	b.loseNextChange()
	b.fill("reason", "outage")
	b.click("Start")
	b.see("may have been carried out")
	b.confirm("Start", "outage")
	b.see("Job 2 has started", "took effect only once", "Paid 200 gold")

	b.reloadAfresh()
	b.wantTyped("players", "ann\nbo")
	b.click("Start for real")
	b.see("Job 2, started at", "for the same players", "2 would change")
	b.shoot("job-again")
	b.click("Start")
	b.until("the dialog to ask for consent", `return document.activeElement.name === "repeat"`)
	b.click("Cancel")
	wantOwed(t, server, "ann", 1)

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
	wantOwed(t, server, "cy", 1)

	// Once its answer has come, the same change is a new one.
	b.click("Change Bounty")
	b.wantTyped("reason", "")
	b.fill("action", "complete")
	b.fill("claim", "yes")
	b.confirm("Apply", "")
	wantOwed(t, server, "cy", 2)
}
