package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"golang.org/x/text/encoding/unicode"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const game = `# A comment, which the editor must keep.
attributes:
  battle: {}
quests:
  - id: 1
    name: Three wins
    tasks:
      - id: 1
        name: Win three battles
        complete: {when: {count: battle, where: {result: win}, at_least: 3}}
        claim: {when: auto, do: [{grant: gold, amount: 100}]}
  - id: 2
    name: Veteran
    requires: [1]
    tasks:
      - id: 1
        complete: {when: {count: battle, at_least: 10}}
        claim: {do: [{grant: medal}]}
        timeout: {when: {after: 7d}}
`

func serve(t *testing.T, catalog string, flags ...string) *harness.Server {
	t.Helper()
	t.Parallel() // the tests mostly wait for a page's next poll
	return harness.Serve(t, append(flags, "--catalog", harness.File(t, "game.yaml", catalog))...)
}

func battle(player, result string) string {
	return fmt.Sprintf(`{"player": %q, "attr": "battle", "tags": {"result": %q}}`+"\n", player, result)
}

func TestSupportFindsAStuckPlayerLearnsWhyAndFixesIt(t *testing.T) {
	server := serve(t, game)
	server.Send(battle("casey", "win"))
	b := openTab(t, server)

	b.fill("find", "casey")
	b.keys(kb.Enter)
	b.see("hot tier", "Win three battles 1 / 3", "Veteran locked")

	// Her client sends WIN, and the quest asks for win.
	b.click("Trace")
	b.click("Start a trace")
	b.confirm("Start", "ticket 7")
	b.see("Tracing until")
	server.Send(battle("casey", "WIN"))
	b.see(`"result":"WIN"`)
	eval[bool](b, `return document.querySelector("details").open = true`)
	b.see("Three wins active not counted", `"win"`)
	b.shoot("trace")
	b.click("Stop the trace")
	b.confirm("Stop", "")
	b.see("Not tracing")

	b.click("Explain an event")
	b.fill("attr", "battle")
	b.fill("tags", `{"result": "WIN"}`)
	b.click("Explain")
	b.see("Three wins active not counted", `"WIN"`, `"win"`)
	b.shoot("explain")
	b.fill("tags", `{"result": "win"}`)
	b.click("Explain")
	b.see("Three wins active counted")
	server.WantProgress("casey", 1, 1)

	b.visit("player?id=casey")
	b.click("Change Three wins")
	b.fill("progress", "3")
	b.see("This would happen", "100 gold from Three wins / Win three battles")
	b.shoot("change")
	server.WantProgress("casey", 1, 1)
	const reason = "ticket 7: 100% our fault, 对不起"
	b.confirm("Apply", reason)
	b.see("Three wins done", "Veteran active", "100 gold from")
	grants := server.Grants("casey")
	if len(grants) != 1 || grants[0].Amount != 100 {
		t.Fatalf("the fix paid %+v", grants)
	}

	// The game acknowledges the grant and then loses it.
	server.Do(http.MethodPost, "/v1/players/casey/grants/ack", fmt.Sprintf(`{"ids": [%q]}`, grants[0].ID)).Want(http.StatusOK)
	b.click("History")
	b.click("Reissue " + grants[0].ID)
	b.confirm("Reissue", "lost by the mail server")
	if again := server.Grants("casey"); len(again) != 1 || again[0].ID != grants[0].ID {
		t.Errorf("the reissue left %+v", again)
	}

	b.visit("audit?player=casey")
	b.see(reason, "lost by the mail server")
	b.shoot("audit")

	b.visit("player?id=casey")
	b.click("Erase")
	b.fill("again", "Casey")
	b.click("Erase")
	b.see("Nothing was erased")
	server.WantProgress("casey", 1, 3)
	b.fill("again", "casey")
	b.confirm("Erase", "her request")
	b.see("There are no players here")
}

func TestADesignerPublishesAndRollsBack(t *testing.T) {
	server := serve(t, game)
	b := openTab(t, server, "status of 422", "status of 412")
	wantReward := func(amount int64) {
		t.Helper()
		if got := server.Quest("anyone", 1).Tasks[0].Rewards[0].Amount; got != amount {
			t.Fatalf("the live reward is %d, want %d", got, amount)
		}
	}

	b.click("Catalog")
	b.seeInEditor(game)
	b.write(strings.Replace(game, "count: battle, where", "count: batle, where", 1))
	b.click("Review and publish")
	b.see("The catalog has 1 error", `game.yaml:10:27 unknown attribute "batle"`)
	b.seeMark("did you mean", "count: batle")
	b.shoot("catalog-error")

	b.write(strings.Replace(game, "amount: 100", "amount: 250", 1))
	b.click("Switches")
	b.click("Catalog")
	b.see("unpublished changes")
	b.click("Review and publish")
	b.see("Publish version 2", "gold 100", "gold 250", `- "amount": 100`, `+ "amount": 250`)
	b.shoot("catalog-publish")
	wantReward(100)
	b.confirm("Publish", "weekend bonus")
	b.see("2 live", "weekend bonus")
	wantReward(250)

	b.click("Roll back to version 1")
	b.see(`+ "amount": 100`)
	b.confirm("Roll back", "too generous")
	b.see("3 live", "Rolled back to version 1. too generous")
	wantReward(100)

	// Someone else publishes in the middle of an edit.
	b.click("Edit")
	b.write(strings.Replace(game, "amount: 100", "amount: 300", 1))
	server.Do(http.MethodPut, "/v1/admin/catalog", strings.Replace(game, "amount: 100", "amount: 400", 1)).Want(http.StatusOK)
	b.click("Review and publish")
	b.see("someone else has changed quest 1 since version 3", "Publish anyway")
	b.click("Cancel")
	b.see("Someone has published since version 3", "Changes from version 4", `- "amount": 400`, `+ "amount": 300`)
	wantReward(400)
}

func TestADesignerUploadsAndMendsATable(t *testing.T) {
	t.Parallel()
	path := harness.File(t, "game.yaml", `attributes: {battle: {}}
quests:
  - each: wins.csv
    id: ${id}
    name: ${title}
    tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}, claim: {do: [{grant: gold, amount: "${gold}"}]}}]
`)
	const table = "id,title,gold\n1,First win,100\n"
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "wins.csv"), []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	server := harness.Serve(t, "--catalog", path)
	b := openTab(t, server, "status of 422")
	upload := func(name, text string) {
		t.Helper()
		eval[bool](b, `
			const chosen = new DataTransfer(), chooser = scope.querySelector("[name=upload]");
			chosen.items.add(new File([Uint8Array.from(atob(args[1]), (c) => c.charCodeAt(0))], args[0]));
			chooser.files = chosen.files;
			return chooser.dispatchEvent(new Event("change"))`, name, []byte(text))
	}

	b.click("Catalog")
	b.click("wins.csv")
	b.seeInEditor(table)
	upload("wins.csv", "id;title;gold\r\n1;Gr\xf6\xdfe;5\r\n")
	b.see("wins.csv is not UTF-8 text")

	const edited = "Wins\nID;Title;Gold\n1;First win;100\n2;Größe;1.000\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited)
	upload("wins.csv", utf16)
	b.see("Replaced wins.csv")
	b.click("game.yaml")
	b.click("Check")
	b.see("The catalog has 1 error", "wins.csv, row 4, column Gold: the number 1.000 is ambiguous")
	b.seeMark("Gold: ", "2;Größe")
	b.shoot("table-error")

	b.write(strings.Replace(edited, "1.000", "1000", 1))
	upload("spare.csv", table)
	b.see("Added spare.csv")
	b.click("Review and publish")
	b.see("+++ v2/wins.csv", "+2;Größe;1000", `+ "amount": 1000`, filepath.Join(filepath.Dir(path), "spare.csv")+": no `each` names")
	b.shoot("table-publish")
	b.confirm("Publish", "a second win")
	b.see("2 live")
	if got := server.Quest("anyone", 2); got.Name != "Größe" || got.Tasks[0].Rewards[0].Amount != 1000 {
		t.Errorf("quest 2 is %+v", got)
	}
}

func TestAnOperatorRunsTheGame(t *testing.T) {
	rewards := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}))
	t.Cleanup(rewards.Close)
	server := serve(t, game, "--reward-url", rewards.URL)
	server.Send(strings.Repeat(battle("ann", "win"), 3) + battle("bo", "win") + battle("cy", "win"))
	b := openTab(t, server)
	b.see("Received 5 100%", "(this one) ready")

	b.click("Quests")
	b.until("an arrow between two quests", `return scope.querySelectorAll(".graph a").length === 2 && scope.querySelectorAll(".graph .arrow").length === 1`)
	b.click("Three wins")
	b.until("the players in each state", `return /active 2, claimable 0, done 1$/.test(scope.querySelector(".machine")?.ariaLabel)`)
	b.click("Mode: paused")
	b.confirm("Pause", "an exploit")
	server.Send(battle("bo", "win"))
	b.click("Mode: shadow")
	b.confirm("Shadow", "")
	server.Send(strings.Repeat(battle("di", "win"), 3))
	b.see("Would pay 100 gold")
	b.click("Mode: live")
	b.confirm("Make live", "")
	server.WantProgress("bo", 1, 1)

	b.click("Test event")
	b.fill("player", "bo")
	b.fill("attr", "battle")
	b.fill("tags", `{result: win}`)
	b.click("Send for real")
	b.see("The tags must be JSON")
	b.fill("tags", `{"result": "win"}`)
	b.click("Send for real")
	b.see("Applied to bo")
	server.WantProgress("bo", 1, 2)

	b.click("Grants")
	b.see("ann 100 gold", "refused", "422")
	b.shoot("grants-refused")
	b.click("Retry for ann")
	b.confirm("Retry", "the mail server is back")
	b.visit("audit?player=ann")
	b.see(`{"action":"retry_delivery"} ann the mail server is back 200`)

	b.click("Jobs")
	b.fill("quest", "1")
	b.fill("players", "bo\ncy\n")
	b.click("Dry run")
	b.see("2 would change", "Would pay 200 gold")
	server.WantProgress("cy", 1, 1)
	b.click("Start for real")
	b.confirm("Start", "compensation")
	b.see("2 changed", "Paid 200 gold")
	server.WantProgress("cy", 1, 3)
	b.shoot("jobs-done")
	b.fill("players", manyPlayers(200))
	b.fill("rate", "1")
	b.click("Dry run")
	b.click("Cancel job 4")
	b.confirm("Stop the job", "")
	b.see("cancelled")

	b.click("Switches")
	b.click("compression: shadow")
	b.confirm("Set", "")
	for _, one := range harness.Get[httpapi.SwitchList](server.API, "/v1/admin/switches").Switches {
		if one.Name == "compression" && one.Mode != "shadow" {
			t.Errorf("compression is %s", one.Mode)
		}
	}
}

func manyPlayers(n int) string {
	var ids strings.Builder
	for i := range n {
		fmt.Fprintf(&ids, "player-%d\n", i)
	}
	return ids.String()
}

func TestTokens(t *testing.T) {
	token := func(name string) string { return name + strings.Repeat("0", 32) }
	tokens := harness.File(t, "tokens", fmt.Sprintf("olga operator %s\nrita read-only %s\ngame ingest %s\ndan designer %s\nsue support %s\n",
		token("olga"), token("rita"), token("game"), token("dan"), token("sue")))
	server := serve(t, game, "--tokens", tokens)
	b := openTab(t, server, "status of 401")
	signIn := func(name string) {
		b.fill("token", token(name))
		b.click("Sign in")
	}

	signIn("nobody")
	b.see("does not know this token")
	b.shoot("sign-in")
	signIn("game")
	b.see("This token has: ingest")

	signIn("rita")
	b.see("rita (read-only)")
	b.visit("player?id=casey")
	b.see("Win three battles 0 / 3")
	b.lacks("Change")
	b.lacks("Erase")
	b.click("Sign out")

	signIn("dan")
	b.see("Win three battles 0 / 3")
	b.lacks("Change")
	b.visit("catalog")
	b.see("Review and publish")
	b.click("Sign out")

	signIn("sue")
	b.click("Check")
	b.see("changes nothing in version 1")
	b.lacks("Review and publish")
	b.visit("player?id=casey")
	b.see("Change")
	b.lacks("Erase")
	b.click("Sign out")

	signIn("olga")
	b.click("Change Three wins")
	b.fill("progress", "2")
	b.confirm("Apply", "a test")
	b.visit("audit?actor=olga")
	b.see("a test")

	if err := os.WriteFile(tokens, []byte("rita read-only "+token("rita")), 0o600); err != nil {
		t.Fatal(err)
	}
	b.see("Sign in")
}

func TestASunkPlayerIsThawedOnlyWhenAsked(t *testing.T) {
	server := serve(t, game, "--redis", testenv.Redis(t).URL, "--mongo", testenv.Mongo(t).URL)
	server.Send(battle("sleeper", "win"))
	server.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "on"}`).Want(http.StatusOK)
	testenv.Eventually(t, "the player to sink", func() bool {
		return harness.Decode[call.SinkReport](server.Do(http.MethodPost, "/v1/admin/cold/sink?idle=0", "").Want(http.StatusOK)).Sunk == 1
	})
	b := openTab(t, server)
	b.see("0 hot, 1 sunk")
	b.visit("player?id=sleeper")
	b.see("cold tier", "This player is sunk")
	b.shoot("player-cold")
	b.click("Stored data")
	b.see(`"player": "sleeper"`)
	if tier := harness.Get[call.PlayerTier](server.API, "/v1/admin/players/sleeper/tier").Tier; tier != "cold" {
		t.Errorf("the player is now %s", tier)
	}
	b.visit("player?id=sleeper")
	b.click("Bring back and show")
	b.see("Player in the hot tier", "Win three battles 1 / 3")
}

func TestAPageOutlivesItsServer(t *testing.T) {
	server := serve(t, game, "--data", t.TempDir())
	b := openTab(t, server, "net::ERR_")
	server.Kill()
	b.see("The server does not answer. What follows may be out of date.", "Received")
	server = server.Restart()
	server.Send(battle("ann", "win"))
	b.see("Received 1 100%")
}
