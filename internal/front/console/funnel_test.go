package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/test/harness"
)

const funnelGame = `
attributes: {battle: {}}
quests:
  - id: 1
    name: <b>Weekend</b>
    audience: {experiment: {name: <i>price, until: 50}}
    tasks: &tasks
      - {id: 1, name: Warm up, complete: {when: {count: battle, at_least: 2}}, claim: {when: auto, do: [{grant: <u>gold, amount: 5}]}}
      - {id: 2, name: Go on, complete: {when: {count: battle, at_least: 4}}, claim: {when: auto}}
  - {id: 2, name: Variant, audience: {experiment: {name: <i>price, from: 50}}, tasks: *tasks}
  - {id: 3, name: For all, tasks: *tasks}
`

// painted counts the plots on which a series has been drawn: only series have colours that are far from grey.
const painted = `return [...document.querySelectorAll(".chart canvas")].filter((canvas) => {
	const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
	return data.some((red, i) => i % 4 === 0 && data[i + 3] === 255 && Math.abs(red - data[i + 1]) + Math.abs(red - data[i + 2]) > 100);
}).length >= args[0]`

func TestADesignerSeesWherePlayersDropOut(t *testing.T) {
	server := serve(t, funnelGame)
	// Forty players start, ten a day, and play one to four battles an hour apart.
	firstDay := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -6)
	var events strings.Builder
	for i := range 40 {
		for battle := range 1 + i%4 {
			at := firstDay.AddDate(0, 0, i/10).Add(time.Duration(battle) * time.Hour)
			fmt.Fprintf(&events, `{"player": "p%d", "attr": "battle", "time": %q}`+"\n", i, at.Format(time.RFC3339))
		}
	}
	server.Send(events.String())
	server.Do(http.MethodGet, harness.Player("onlooker")+"/quests", "").Want(http.StatusOK)
	day := func(n int) string { return firstDay.AddDate(0, 0, n).Format(time.DateOnly) }

	b := openTab(t, server, "status of 400", "willReadFrequently")
	b.until("the overview's plots", painted, 1)
	b.shoot("funnel-overview")
	b.visit("quest?id=3")
	b.see("Started 40 (100%) Completed 10 (25%) Done 10 (25%)")
	b.shoot("funnel-card")
	b.click("By task, day and arm")
	b.see("Funnel: For all", "Warm up 30 (75%) 30 (75%) 1 h 150 <u>gold", day(0)+" 10 2 2 3 h 35 <u>gold")
	b.until("the plots", painted, 2)

	b.fill("experiment", "<i>price")
	b.fill("task", "1")
	b.click("Show")
	b.see("By arm of <i>price", "50–99 For all", "By day: Warm up", day(1)+" 8 8 1 h 40 <u>gold")

	b.visit("funnel?quest=1")
	b.see("0–49 <b>Weekend</b>", "50–99 Variant")
	b.until("the arms' plots", painted, 4)
	b.shoot("funnel")
	eval[bool](b, `document.documentElement.dataset.theme = "dark"; return true`)
	b.resize(360, 740)
	b.until("the plots to fit", `return document.documentElement.scrollWidth <= innerWidth &&
		[...document.querySelectorAll(".chart canvas")].every((canvas) => canvas.clientWidth < 360)`)
	b.shoot("funnel-narrow")

	b.visit("funnel?quest=3&since=" + day(3) + "&until=" + day(1))
	b.see("since must be before until", "Show")
	b.visit("funnel?quest=3&since=" + day(5))
	b.see("Nothing was counted on these days.")
}
