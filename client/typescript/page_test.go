package typescript

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/test/testenv/browser"
)

func TestOnlyTheDemoServesThePage(t *testing.T) {
	t.Parallel()
	harness.Serve(t, "--data", t.TempDir()).Do(http.MethodGet, "/play/", "").Want(http.StatusNotFound)
}

func TestThePage(t *testing.T) {
	t.Parallel()
	demo := harness.Listen(t, "demo")
	testenv.Eventually(t, "the welcome", func() bool { return strings.Contains(demo.Stdout(), "Ctrl-C") })
	_, afterScheme, _ := strings.Cut(demo.Stdout(), "http://")
	firstLink := "http://" + strings.Fields(afterScheme)[0]
	p := openPage(t)

	playWithTheMouse(p, firstLink)
	playByKeyboardInGerman(p, firstLink)
	showMarkupAsText(p, demo, firstLink)
}

func playWithTheMouse(p *page, link string) {
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(link+"?lang=en"))
	p.see("#connection", "live")
	p.see("#tab-daily .dot", "1") // the morning gift
	before := eval[string](p, `return document.querySelector("time").textContent`)
	p.until("the countdown to move", `return document.querySelector("time").textContent !== args[0]`, before)

	for range 3 {
		p.click("#moves button:nth-child(1)")
	}
	p.see("#task-1001-1", "3 / 3")
	p.shoot("dailies")
	p.click("#task-1001-1 .claim")
	p.see("#task-1001-1", "Done")
	p.see("#items", "100 × gold")

	for range 4 {
		p.click("#moves button:nth-child(4)")
	}
	p.click("#tab-pass")
	p.see("#task-3001-2", "Needs: Buy this season's premium track")
	p.see("#tab-pass .dot", "1") // the premium track does not count yet
	p.shoot("pass")
	p.click("#moves button:nth-child(6)")
	p.see("#tab-pass .dot", "2")
	p.click("#claim-all")
	p.see("#task-3001-2 [aria-current]", "Tier 3")
	p.see("#items", "40 × gem")
	p.until("only the pass's dot to go", `return !document.querySelector("#tab-pass .dot") &&
		!!document.querySelector("#tab-daily .dot")`)

	p.do(chromedp.Reload())
	p.see("#items", "500 × gold")
	p.click("#tab-story")
	p.see("#quest-2002", "Needs: First steps")
	p.shoot("story")
}

func playByKeyboardInGerman(p *page, link string) {
	p.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(link+"?lang=en&player=kim"))
	p.see("#connection", "live")
	p.tabTo("[lang=de]")
	p.do(chromedp.KeyEvent(kb.Enter))
	p.see("#task-1001-1", "Gewinne drei Kämpfe")
	p.see("#moves", "Gewinnen")

	p.tabTo("#moves button")
	p.do(chromedp.KeyEvent(strings.Repeat(kb.Enter, 3)))
	p.see("#task-1001-1", "Abholen")
	p.shoot("phone-dailies")
	p.tabTo("#task-1001-1 .claim")
	p.do(chromedp.KeyEvent(kb.Enter))
	p.see("#task-1001-1", "Erledigt")
	p.until("the focus to stay on the task", `return document.activeElement.id === "task-1001-1"`)

	p.click("#tab-daily")
	for _, tab := range []string{"pass", "story", "more", "daily"} {
		p.do(chromedp.KeyEvent(kb.ArrowRight))
		p.until("the tab "+tab, `return document.activeElement.matches("#tab-" + args[0] + "[aria-selected=true]")`, tab)
		p.fitsAPhone()
		p.shoot("phone-" + tab)
	}
}

func showMarkupAsText(p *page, demo *harness.Server, link string) {
	const markup = `<img src=x onerror=alert(1)>&amp;`
	folder := harness.Get[httpapi.VersionedFolder](demo.API, "/v1/admin/catalog/files").Folder
	for i := range folder.Files {
		file := &folder.Files[i]
		file.Text = strings.ReplaceAll(file.Text, "Win three battles,", `"`+markup+strings.Repeat("w", 80)+`",`)
	}
	body, err := json.Marshal(folder)
	if err != nil {
		p.t.Fatal(err)
	}
	demo.Do(http.MethodPut, "/v1/admin/catalog", string(body), "Content-Type", "application/vnd.questd.files+json").
		Want(http.StatusOK)

	p.do(chromedp.Navigate(link + "?lang=en&player=" + url.QueryEscape(markup)))
	p.see("#task-1001-1 h3", markup)
	p.see("#player", markup)
	p.fitsAPhone()
}

// page is a player at the demo's game. Anything that the browser logs fails the test.
type page struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T) *page {
	ctx, stop := context.WithTimeout(browser.Open(t), patience)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("the browser logged %v", message)
		}
	})
	t.Cleanup(func() {
		stop()
		listening.Wait()
	})
	return &page{t, ctx}
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// eval runs the body of a function, in which `args` holds the arguments.
func eval[T any](p *page, body string, args ...any) T {
	p.t.Helper()
	encoded, err := json.Marshal(args)
	if err != nil {
		p.t.Fatal(err)
	}
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(`((args) => {%s})(%s)`, body, encoded)))
	if err != nil {
		p.t.Fatalf("%v, in: %s", err, body)
	}
	return value
}

func (p *page) until(what, body string, args ...any) {
	p.t.Helper()
	testenv.Eventually(p.t, what, func() bool { return eval[bool](p, body, args...) })
}

func (p *page) see(selector, text string) {
	p.t.Helper()
	p.until(text+" in "+selector, `return !!document.querySelector(args[0])?.innerText.includes(args[1])`, selector, text)
}

// click presses the mouse on an element, once nothing covers it.
func (p *page) click(selector string) {
	p.t.Helper()
	testenv.Eventually(p.t, "a click on "+selector, func() bool {
		aimed := eval[bool](p, `
			const control = document.querySelector(args[0]);
			if (!control) return false;
			control.scrollIntoView({block: "nearest"});
			const box = control.getBoundingClientRect();
			window.aim = [box.x + box.width / 2, box.y + box.height / 2];
			window.isTarget = (element) => element.closest(args[0]);
			return control.contains(document.elementFromPoint(...aim))`, selector)
		if !aimed {
			return false
		}
		hit, err := browser.Press(p.ctx)
		if err != nil {
			p.t.Fatal(err)
		}
		return hit
	})
}

func (p *page) tabTo(selector string) {
	p.t.Helper()
	for range 30 {
		p.do(chromedp.KeyEvent(kb.Tab))
		if eval[bool](p, `return document.activeElement.matches(args[0])`, selector) {
			return
		}
	}
	p.t.Fatalf("the Tab key never reaches %s", selector)
}

func (p *page) fitsAPhone() {
	p.t.Helper()
	faults := eval[[]string](p, `
		const width = document.documentElement.clientWidth;
		return [...document.querySelectorAll("body *")].filter((element) => {
			const box = element.getBoundingClientRect();
			const tooSmall = element.matches("button") && element.checkVisibility() && box.height < 40;
			return tooSmall || box.right > width + 1;
		}).map((element) => element.outerHTML.slice(0, 80))`)
	if len(faults) > 0 {
		p.t.Errorf("too wide for a phone, or too small for a thumb: %q", faults)
	}
}

// shoot saves a picture of the page, if QUESTD_TEST_SCREENSHOTS names a folder.
func (p *page) shoot(name string) {
	p.t.Helper()
	folder := os.Getenv("QUESTD_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "play-"+name+".png"), picture, 0o600)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}
