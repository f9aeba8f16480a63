package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/questd/questd/internal/test/harness"
)

// One tour of every page checks that markup stays text, that big numbers keep their digits, and that a phone's width is enough.
func TestEveryPageShowsAwkwardTextInANarrowWindow(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>&amp;`
	const player = markup + `/a%2Fb?#{名} `
	long := strings.Repeat("W", 200)
	server := serve(t, fmt.Sprintf(`
attributes: {gold: {}}
boxes: {%[1]q: {item: %[1]q}}
quests:
  - id: 1
    name: %[1]q
    class: %[1]q
    tasks:
      - {id: 1, name: %[1]q, complete: {when: {gain: gold, at_least: 9223372036854775807}}}
      - id: 2
        name: %[2]s
        complete: {when: {count: gold, at_least: 1}}
        claim: {when: auto, do: [{grant: %[1]q, amount: 9007199254740993}, {message: %[1]q}]}
  - id: 3
    window: {from: "2999-01-01T00:00:00Z"}
    tasks: [{id: 1, complete: {when: {count: gold, at_least: 1}}}]
  - id: 4
    tasks: [{id: 1, complete: {when: {count: gold, where: {day: "2998-01-01T00:00:00Z"}, at_least: 1}}}]
  - {id: 2, name: %[2]s, requires: [1], tasks: [{id: 1, complete: {when: {count: gold, at_least: 1}}}]}
`, markup, long))
	server.Do(http.MethodPut, harness.Player(player)+"/profile", fmt.Sprintf(`{%[1]q: %[1]q}`, markup)).Want(http.StatusOK)
	server.Do(http.MethodPut, "/v1/admin/players/"+url.PathEscape(player)+"/trace", "", "Questd-Reason", url.PathEscape(markup)).Want(http.StatusOK)
	b := openTab(t, server)
	b.resize(360, 740)

	b.click("Test event")
	b.fill("player", player)
	b.fill("attr", "gold")
	b.fill("delta", "9007199254740995")
	b.fill("tags", fmt.Sprintf(`{"note": %q}`, markup))
	b.click("Send for real")
	b.see("Send an event that pays", "9,007,199,254,740,993 "+markup)
	b.confirm("Send", "")
	b.see("Applied to " + markup)
	server.WantProgress(player, 1, 9007199254740995)

	at := "player?id=" + url.QueryEscape(player)
	for _, page := range [][]string{
		{"overview", "Received"},
		{"quests", markup, long},
		{"quest?id=1", markup, "at least 9223372036854775807"},
		{"calendar?from=2999-01-01", "Quest 3"},
		{"players", markup},
		{at, strings.TrimSpace(player), "9,007,199,254,740,995 / 9,223,372,036,854,775,807", "9,007,199,254,740,993 " + markup},
		{at, "2999-01-01 09:00:00", `"2998-01-01T00:00:00Z"`}, // a time is shown in the browser's zone, but not a designer's text
		{at + "&tab=explain", "Attribute"},
		{at + "&tab=trace", `"delta":9007199254740995`, markup},
		{at + "&tab=history", "Granted 9,007,199,254,740,993 " + markup, "Message " + markup},
		{at + "&tab=stored", "9007199254740995"},
		{"catalog", "game.yaml"},
		{"versions", "1 live"},
		{"grants", "9,007,199,254,740,993 " + markup},
		{"jobs", "New job"},
		{"switches", "cold_sink"},
		{"audit", markup},
		{"player?id=..", "Use the command line"},
		{"nowhere", "No such page"},
	} {
		b.visit(page[0])
		b.see(page[1:]...)
		if eval[bool](b, `return !!document.querySelector("main img")`) {
			t.Errorf("%s made an element of a name", page[0])
		}
		if width := eval[int](b, `return document.documentElement.scrollWidth`); width > 360 {
			t.Errorf("%s is %d pixels wide", page[0], width)
		}
		if unnamed := eval[string](b, `return [...document.querySelectorAll("a, button, input, select, textarea")]
			.filter((one) => !(one.ariaLabel || one.labels?.length || one.matches("a, button") && one.textContent)).map((one) => one.outerHTML).join()`); unnamed != "" {
			t.Errorf("%s has controls with no name: %s", page[0], unnamed)
		}
	}
}

func TestTheKeyboardIsEnough(t *testing.T) {
	server := serve(t, game)
	server.Send(battle("kim", "win"))
	b := openTab(t, server)
	const focused = `const at = document.activeElement; return (at.ariaLabel ?? at.name) || at.textContent`
	tabTo := func(label string) {
		t.Helper()
		for range 40 {
			if b.keys(kb.Tab); eval[string](b, focused) == label {
				return
			}
		}
		t.Fatalf("Tab does not reach %q", label)
	}
	wantFocus := func(label string) {
		t.Helper()
		b.until("the focus on "+label, `return (() => {`+focused+`})() === args[0] && !document.activeElement.ariaDisabled`, label)
	}

	tabTo("Skip to the content")
	b.keys("/")
	wantFocus("Find a player by id")
	b.keys(kb.Backspace + "kim" + kb.Enter) // unlike a keyboard, chromedp types the slash although the page took its key
	b.see("1 / 3")
	tabTo("Change Three wins")
	server.Send(battle("kim", "win"))
	b.see("2 / 3")
	wantFocus("Change Three wins") // although the page was drawn again

	b.keys(kb.Enter)
	wantFocus("action")
	b.keys(kb.Escape)
	b.until("the dialog to close", `return !document.querySelector("dialog")`)
	wantFocus("Change Three wins")

	b.keys(kb.Enter)
	wantFocus("action")
	tabTo("progress")
	b.keys("3")
	b.see("This would happen")
	b.keys(kb.Enter)
	b.see("Three wins done")
	wantFocus("Change Three wins")
	server.WantProgress("kim", 1, 3)
}
