package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv/browser"
)

// patience is generous, since it only ends a test that has failed.
const patience = 60 * time.Second

// tab is a user at the console. Anything that the page logs fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
	// expected is the text of what the browser may log, such as the status of a request that should be refused.
	expected []string
}

func openTab(t *testing.T, server *harness.Server, expected ...string) *tab {
	t.Helper()
	return useTab(t, browser.Open(t, chromedp.Env("TZ=Asia/Tokyo")), server, expected...)
}

func useTab(t *testing.T, ctx context.Context, server *harness.Server, expected ...string) *tab {
	t.Helper()
	ctx, stopListening := context.WithCancel(ctx)
	b := &tab{t: t, ctx: ctx, url: "http://" + server.HTTP + "/", expected: expected}
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if !slices.ContainsFunc(b.expected, func(text string) bool { return strings.Contains(message.Text, text) }) {
				t.Errorf("the browser logged %v, at %s", message, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		stopListening()
		listening.Wait()
	})
	b.resize(1440, 900)
	b.do(chromedp.Navigate(b.url))
	// Pages poll every few seconds. A faster clock spares the tests the wait.
	eval[bool](b, `const real = setTimeout; window.setTimeout = (run, ms) => real(run, ms / 4); return true`)
	b.settle()
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval runs the body of a function, in which `args` holds the arguments and `scope` is the open dialog or else the page.
func eval[T any](b *tab, body string, args ...any) T {
	b.t.Helper()
	encoded, err := json.Marshal(args)
	if err != nil {
		b.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	script := fmt.Sprintf(`((args, scope) => {%s})(%s, document.querySelector("dialog[open]") ?? document.body)`, body, encoded)
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatalf("%v, in: %s", err, body)
	}
	return value
}

// until is eval, again and again until it returns true.
func (b *tab) until(what, body string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !eval[bool](b, body, args...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s; the page says:\n%s", what, b.text())
		}
	}
}

func (b *tab) text() string { return eval[string](b, `return document.body.innerText`) }

func (b *tab) resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}

// settle waits until all parts of the page have loaded.
func (b *tab) settle() {
	b.t.Helper()
	b.until("the page to load", `return !!document.querySelector("h1") && !document.querySelector("[aria-busy]")`)
}

// visit goes to another address after the #.
func (b *tab) visit(place string) {
	b.t.Helper()
	eval[bool](b, `history.pushState(null, "", "#/" + args[0]); return dispatchEvent(new Event("hashchange"))`, place)
	b.settle()
}

// see waits for each text, with any run of white space on the page counting as one space.
func (b *tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("%q", text), `return scope.innerText.replace(/\s+/g, " ").includes(args[0])`, text)
	}
}

func (b *tab) lacks(text string) {
	b.t.Helper()
	if page := b.text(); strings.Contains(page, text) {
		b.t.Errorf("the page should not say %q:\n%s", text, page)
	}
}

// click presses the mouse on the first control with this label.
func (b *tab) click(label string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*patience)
	defer cancel()
	for hit := false; !hit; {
		b.until(fmt.Sprintf("a control labelled %q", label), `
			const controls = "a, button, summary";
			const wanted = (one) => one && (one.ariaLabel ?? one.textContent) === args[0] && !one.disabled && one.ariaDisabled !== "true";
			const control = [...scope.querySelectorAll(controls)].find(wanted);
			if (!control) return false;
			control.scrollIntoView({block: "center", inline: "center"});
			const box = control.getClientRects()[0];
			window.aim = [box.x + box.width / 2, box.y + box.height / 2];
			window.isTarget = (element) => wanted(element.closest(controls));
			return control.contains(document.elementFromPoint(...aim)) && !document.querySelector("[aria-busy]")`, label)
		var err error
		if hit, err = browser.Press(ctx); err != nil {
			b.t.Fatalf("pressing %q: %v", label, err)
		}
	}
}

// fill puts text into a field as a paste would, or chooses an option.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.until("the field "+name, `
		const field = [...scope.querySelectorAll("[name]")].find((one) => one.name === args[0] && one.checkVisibility());
		if (!field) return false;
		field.focus();
		if (field.options) {
			field.value = args[1];
			for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, {bubbles: true}));
		} else {
			field.select();
			document.execCommand("insertText", false, args[1]);
		}
		return field.value === args[1]`, name, text)
}

// confirm gives a reason in the open dialog, and waits until its action has closed it.
func (b *tab) confirm(verb, reason string) {
	b.t.Helper()
	b.fill("reason", reason)
	b.click(verb)
	b.until("the dialog to close", `return !document.querySelector("dialog")`)
}

func (b *tab) keys(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// shoot saves a picture of the page, if QUESTD_TEST_SCREENSHOTS names a folder.
func (b *tab) shoot(name string) {
	b.t.Helper()
	folder := os.Getenv("QUESTD_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
