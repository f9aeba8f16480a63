//go:build soak

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/test/testenv/browser"
)

// gamePage is on another origin than both servers. It posts what it saw to its own.
const gamePage = `<script type="module">
const locked = "http://%s/v1/players/", open = "http://%s/v1/", token = %q
await fetch(open + "events", {method: "POST", mode: "no-cors", body: '{"player": "ann", "attr": "battle"}'})
const stream = new EventSource(locked + "ann/stream?access_token=" + token)
await new Promise(opened => stream.onopen = opened)
const notice = new Promise(heard => stream.onmessage = heard)
const claim = player => fetch(locked + player + "/quests/3/tasks/1/claim",
  {method: "POST", headers: {Authorization: "Bearer " + token, "Idempotency-Key": "k"}})
const seen = [(await claim("ann")).status, (await claim("bob")).status, JSON.parse((await notice).data).player]
fetch("/seen", {method: "POST", body: seen.join(" ")})
</script>`

func TestAPageInARealBrowser(t *testing.T) {
	tab := browser.Open(t)
	tokens := filepath.Join(t.TempDir(), "tokens")
	backend := strings.TrimSpace(harness.Run(t, "token", "backend", "ingest,display", "--tokens", tokens).Stdout)
	locked, open := serveGame(t, "--tokens", tokens).As(backend), serveGame(t)
	locked.Send(strings.Repeat(`{"player": "ann", "attr": "battle", "tags": {"result": "win"}}`+"\n", 2))
	token := harness.Decode[httpapi.PlayerToken](locked.Do("POST", "/v1/players/ann/token", "").Want(200)).Token

	var seen atomic.Value
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/seen" {
			seen.Store(string(body))
		}
		fmt.Fprintf(w, gamePage, locked.HTTP, open.HTTP, token)
	}))
	defer site.Close()
	if err := chromedp.Do(tab, chromedp.Navigate(site.URL)); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the page to finish", func() bool { return seen.Load() != nil })
	if seen.Load() != "200 403 ann" {
		t.Errorf("the page saw %q", seen.Load())
	}
	open.WantProgress("ann", 1, 0)
	if !strings.Contains(open.Do("GET", "/metrics", "").Body, `questd_access_refused_total{code="forbidden"} 1`) {
		t.Error("the page's event never reached the server that has no tokens")
	}
}
