package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestEveryPageSaysWhatIsDown(t *testing.T) {
	var mended atomic.Bool
	rewards := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(rewards.Close)
	redis := testenv.Redis(t)
	server := serve(t, game, "--redis", redis.URL, "--reward-url", rewards.URL)
	b := openTab(t, server, "status of 503")
	b.see("Healthy")

	server.Send(strings.Repeat(battle("ann", "win"), 3))
	b.see("Rewards are failing.", "1 failing")
	b.shoot("rewards-failing")
	mended.Store(true)
	b.until("the alarm to end", `return !document.body.innerText.includes("Rewards are failing")`)

	redis.Kill()
	b.see("Redis is down.", "Events – a second")
	b.shoot("redis-down")
	if top := eval[string](b, `return document.querySelector("[role=alert]").innerText`); !strings.HasPrefix(top, "Redis") {
		t.Errorf("the first alert is %q", top)
	}
	redis.Start()
	b.until("the alarm to end", `return !document.body.innerText.includes("Redis is down")`)
}

func season(target int, more string) string {
	task := fmt.Sprintf(`tasks: [{id: 1, name: Fight, complete: {when: {count: battle, at_least: %d}}, `+
		`claim: {do: [{grant: gem, amount: 5}]}}]`, target)
	return fmt.Sprintf(`
attributes: {battle: {}, chat: {}}
quests:
  - {id: 1, name: First, %[1]s}
  - {id: 2, name: Second, reset: day, %[1]s}
  - {id: 3, name: Third, requires: [2], %[1]s}
  - {id: 4, name: Fourth, requires: [2, 3], %[1]s}
  - {id: 5, name: Fifth, window: {until: 2020-01-01}, %[1]s}
  - {id: 6, name: Sixth, requires_any: [5, 3], %[1]s}
  - {id: 7, name: Weekend, window: {from: 2040-01-07, every: 7d, lasts: 2d, claim_for: 1d}, %[1]s}
  - {id: 9, name: Ninth, requires: [1], %[1]s}
`, task) + strings.ReplaceAll(more, "TASK", task)
}

// arrowsBehindBoxes counts the points of the graph's arrows that lie inside a box.
const arrowsBehindBoxes = `
	const boxes = [...document.querySelectorAll(".graph rect")].map((box) => box.getBBox());
	const inside = ({x, y}) => boxes.some((b) => x > b.x + 1 && x < b.x + b.width - 1 && y > b.y && y < b.y + b.height);
	return [...document.querySelectorAll(".graph .arrow")].flatMap((arrow) =>
		Array.from({length: 100}, (_, i) => arrow.getPointAtLength(arrow.getTotalLength() * i / 100))).filter(inside).length`

func TestQuestsAndTheCalendarSayWhatIsTrueNow(t *testing.T) {
	server := serve(t, season(2, ""), "--data", t.TempDir(), "--test-clock")
	b := openTab(t, server)

	b.click("Test event")
	b.fill("player", "ann")
	b.fill("attr", "chat")
	b.click("Send for real")
	b.see("No task of this player's moved")
	b.fill("attr", "battle")
	b.click("Send for real")
	b.see("Applied to ann", "First Fight 0 → 1 of 2", "Nothing was paid.")
	// The answer is lost once the server has counted the event.
	eval[bool](b, `const real = fetch;
		window.fetch = async (...all) => {
			const answer = await real(...all);
			if (!all[0].startsWith("v1/events")) return answer;
			window.fetch = real;
			throw new Error("lost");
		};
		return true`)
	b.click("Send for real")
	b.see("The server does not answer.")
	b.click("Send for real")
	b.see("This one was not counted again.")
	b.click("Claim Fight")
	b.see("It pays 5 gem.")
	b.confirm("Claim", "")
	b.see("Paid: 5 gem.")
	b.shoot("test-event")
	if grants := server.Grants("ann"); len(grants) != 1 {
		t.Errorf("ann was paid %+v", grants)
	}

	server.Do(http.MethodPut, "/v1/admin/quests/1/mode", `{"mode": "paused"}`).Want(http.StatusOK)
	b.visit("quests")
	b.click("In words")
	b.see("First parallel never paused 1 1", "Fifth parallel never ended", "Weekend parallel never not open yet",
		"Fourth needs Second and Third.", "Sixth needs one of Fifth or Third.")
	b.shoot("quests-states")
	if n := eval[int](b, arrowsBehindBoxes); n > 0 {
		t.Errorf("%d points of arrows are behind boxes", n)
	}

	b.visit("quest?id=4")
	b.see("Requires Second and Third", "at least 2")
	server.Do(http.MethodPut, "/v1/admin/catalog", season(7, "")).Want(http.StatusOK)
	b.see("at least 7", "catalog version 2")

	const fair = "  - {id: 10, name: Fair, reset: day, window: {from: 2040-01-10, until: 2040-01-17}, TASK}\n"
	server.Do(http.MethodPost, "/v1/admin/catalog/scheduled?at=2040-01-09T12:00Z", season(7, fair)).Want(http.StatusOK)
	server.Do(http.MethodPost, "/v1/admin/clock", `{"to": "2040-01-08T03:00:00Z"}`).Want(http.StatusOK)
	b.see("It is 2040-01-08 12:00")
	b.click("Calendar")
	b.see("in Asia/Tokyo", "Weekend from 2040-01-07 09:00 until 2040-01-09 09:00", "2040-01-09 21:00 waiting quest 10 added",
		"Fair from 2040-01-10 09:00 until 2040-01-17 09:00 2040-01-11 09:00")
	b.shoot("calendar")
	b.fill("zone", "America/New_York")
	b.click("Show")
	b.see("Fair from 2040-01-09 19:00")

	listed := harness.Run(t, "calendar", "--http", server.HTTP, "--zone", "Asia/Tokyo", "--find", "fair")
	if want := "Tue 2040-01-10 09:00  opens       10 Fair"; !strings.Contains(listed.Stdout, want) {
		t.Errorf("questd calendar lacks %q: %+v", want, listed)
	}
}
