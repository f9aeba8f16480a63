//go:build soak

package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// largeGame has 10,000 quests, in chains of ten. Every tenth has a window of its own, and so a row in the calendar.
func largeGame() string {
	var game strings.Builder
	game.WriteString("attributes: {battle: {}}\nquests:\n")
	today := time.Now().UTC().Truncate(24 * time.Hour)
	for id := 1; id <= 10_000; id++ {
		fmt.Fprintf(&game, "  - id: %d\n    name: Deed %d\n", id, id)
		if id%10 == 1 {
			from := today.Add(time.Duration(id-24*60) * time.Minute)
			fmt.Fprintf(&game, "    window: {from: %q, until: %q}\n", from.Format(time.RFC3339), from.Add(72*time.Hour).Format(time.RFC3339))
		} else {
			fmt.Fprintf(&game, "    requires: [%d]\n", id-1)
		}
		game.WriteString("    tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}, claim: {do: [{grant: gold, amount: 1}]}}]\n")
	}
	return game.String()
}

func TestEveryPageTakesTenThousandQuests(t *testing.T) {
	server := serve(t, largeGame())
	server.Send(battle("ann", "win"))
	b := openTab(t, server)
	for _, page := range [][]string{
		{"overview", "Costliest quests"},
		{"quests", "10,000 quests", "the first 200 of 10,000", "Only the first 150 of 10,000"},
		{"quest?id=9995", "Deed 9995", "Deed 9994", "Deed 9996"},
		{"calendar", "Deed 1"},
		{"funnel?quest=1", "Deed 1"},
		{"player?id=ann", "Deed 1"},
		{"event", "Test event"},
		{"jobs", "Jobs"},
		{"versions", "10,000"},
	} {
		began := time.Now()
		b.visit(page[0])
		b.see(page[1:]...)
		elements := eval[int](b, `return document.querySelectorAll("*").length`)
		t.Logf("%s: %v, %d elements", page[0], time.Since(began).Round(time.Millisecond), elements)
		if elements > 20_000 {
			t.Errorf("%s draws %d elements", page[0], elements)
		}
		name, _, _ := strings.Cut(page[0], "?")
		b.shoot("large-" + name)
	}
	b.visit("quests")
	b.fill("search", "deed 9999")
	b.see("Deed 9999")
}
