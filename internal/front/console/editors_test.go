package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/questd/questd/internal/test/harness"
)

// inEditor begins a script that looks into the editor's shadow root.
const inEditor = `const root = scope.querySelector(".editor")?.shadowRoot, content = root?.querySelector(".cm-content"); if (!content?.checkVisibility()) return false;`

// write selects all that the editor holds, and pastes text over it.
func (b *tab) write(text string) {
	b.t.Helper()
	b.until("the editor", inEditor+`
		const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", args[0]);
		content.focus();
		content.dispatchEvent(new KeyboardEvent("keydown", {key: "a", ctrlKey: true, cancelable: true}));
		content.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
		return true`, text)
}

// seeInEditor waits for text among the lines that are drawn.
func (b *tab) seeInEditor(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q in the editor", text),
		inEditor+`return [...content.children].map((line) => line.textContent).join("\n").includes(args[0])`, text)
}

// seeMark waits for a remark on the line that has the cursor, and for this text after the cursor.
func (b *tab) seeMark(remark, atCursor string) {
	b.t.Helper()
	b.until("the error on its line, and the cursor at the place", inEditor+`
		const line = root.querySelector(".marked.cm-activeLine"), { focusNode, focusOffset } = root.getSelection();
		if (!line?.contains(focusNode)) return false;
		const rest = new Range();
		rest.selectNodeContents(line);
		rest.setStart(focusNode, focusOffset);
		return line.dataset.remark.includes(args[0]) && rest.toString().startsWith(args[1])`, remark, atCursor)
}

// another opens a second tab in the same browser.
func (b *tab) another(server *harness.Server) *tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		b.t.Fatal(err)
	}
	return useTab(b.t, ctx, server, b.expected...)
}

// front makes a tab the visible one, which alone draws and polls.
func (b *tab) front() *tab {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}); err != nil {
		b.t.Fatal(err)
	}
	return b
}

func (b *tab) reload() {
	b.t.Helper()
	b.until("the draft to be kept", `return dispatchEvent(new Event("beforeunload", {cancelable: true}))`)
	b.do(chromedp.Reload())
	b.settle()
}

func TestTwoEditorsRunASeason(t *testing.T) {
	server := serve(t, game)
	ann := openTab(t, server, "status of 412")
	bob := ann.another(server)
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(game) }
	wantLive := func(text string) {
		t.Helper()
		live := harness.Get[struct{ Files []struct{ Text string } }](server.API, "/v1/admin/catalog/files")
		if live.Files[0].Text != text {
			t.Fatalf("the live file is\n%s", live.Files[0].Text)
		}
	}

	// They edit different quests, and each reloads.
	ann.front().visit("catalog")
	ann.write(edited("Three wins", "Hat trick # by Ann"))
	bob.front().visit("catalog")
	bob.see("Another tab left an unpublished draft")
	bob.write(edited("Veteran", "Old hand # by Bob"))
	bob.reload()
	bob.click("Review and publish")
	bob.confirm("Publish", "")
	ann.front().reload()
	ann.seeInEditor("Hat trick")
	ann.click("Check")
	ann.see("Changes from version 2", "Someone has published since version 1")
	ann.shoot("catalog-rival")
	ann.click("Review and publish")
	// The answer to the first press is lost.
	eval[bool](ann, `const real = fetch; window.fetch = async (...all) => {
		if (all[1].method !== "PUT") return real(...all);
		window.fetch = real; await real(...all); throw new Error("lost") }; return true`)
	ann.click("Publish")
	ann.see("may have been carried out")
	ann.confirm("Publish", "")
	ann.see("3 live")
	merged := edited("Three wins", "Hat trick # by Ann", "Veteran", "Old hand # by Bob")
	wantLive(merged)

	// Bob schedules an event and its end; Ann's fix to that quest is told of it first.
	bob.front().visit("catalog")
	bob.write(strings.Replace(merged, "amount: 100", "amount: 200", 1))
	scheduleAt := func(at string) {
		eval[bool](bob, `const at = scope.querySelector("[name=at]"); at.value = args[0]; return at.dispatchEvent(new Event("input"))`, at)
		bob.click("Review and schedule")
		bob.see("Schedule a publish for " + strings.Replace(at, "T", " ", 1))
		bob.confirm("Schedule", "double gold")
	}
	scheduleAt("2999-01-08T18:00")
	bob.click("Follow up: scheduled publish 1")
	bob.seeInEditor("amount: 200")
	bob.write(merged)
	scheduleAt("2999-01-11T18:00")
	bob.see("1 waiting 2999-01-08 18:00:00 quest 1 changed double gold", "2 waiting")
	wantLive(merged)

	ann.front().visit("catalog")
	ann.write(strings.Replace(merged, "at_least: 3", "at_least: 2", 1))
	ann.click("Review and publish")
	ann.see("Conflicts", "scheduled publish 1 (2999-01-08 18:00:00) would then fail")
	ann.shoot("catalog-conflict")
	ann.confirm("Publish anyway", "too hard")
	ann.see("1 will fail")
	ann.click("Cancel: scheduled publish 1")
	ann.see("quest 1 changed", "Scheduled publish 2 builds on this one")
	ann.confirm("Cancel the publish", "")
	ann.see("1 cancelled")
	ann.shoot("versions-scheduled")

	// A large file is searched and left by keyboard, and outlives a reload.
	var large strings.Builder
	for id := 3; id <= 10_000; id++ {
		fmt.Fprintf(&large, "  - id: %d\n    tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]\n", id)
	}
	ann.visit("catalog")
	ann.write(game + large.String())
	ann.keys("#/")
	ann.reload()
	ann.until("the editor", inEditor+`content.focus(); return true`)
	ann.do(chromedp.KeyEvent("f", chromedp.KeyModifiers(kb.ModifierCtrl)))
	ann.keys("#/" + kb.Enter)
	ann.seeInEditor("id: 10000")
	ann.shoot("catalog-search")
	ann.keys(kb.Escape + kb.Tab)
	ann.until("the focus to leave", `return !document.activeElement.matches(".editor")`)
}
