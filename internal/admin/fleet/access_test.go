package fleet_test

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestTokensAndTLSHoldThroughARouter(t *testing.T) {
	t.Parallel()
	tokens, lines := map[string]string{}, ""
	for name, roles := range map[string]string{"router": "ingest,display", "broker": "ingest", "screen": "display", "ops": "operator"} {
		token, line, err := access.NewToken(name, roles)
		if err != nil {
			t.Fatal(err)
		}
		tokens[name], lines = token, lines+line+"\n"
	}
	url, cert := testenv.Redis(t).URL, testenv.NewCertificate(t)
	locked := []string{"--tokens", harness.File(t, "tokens", lines), "--tls-cert", cert.CertFile, "--tls-key", cert.KeyFile}
	serve(t, url, append(locked, "--node-name", "locked")...)
	serve(t, url, "--node-name", "open")
	router := harness.Listen(t, append([]string{
		"route", "--redis", url, "--node-ca", cert.CertFile, "--node-token-file", harness.File(t, "token", "\ufeff"+tokens["router"]+"\r\n"),
	}, locked...)...)

	web := &http.Client{Transport: &http.Transport{TLSClientConfig: cert.Trust()}}
	call := func(want int, who, method, path, body string, header ...string) io.ReadCloser {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), method, "https://"+router.HTTP+path, strings.NewReader(body))
		if who != "" {
			request.Header.Set("Authorization", "Bearer "+tokens[who])
		}
		for i := 0; i < len(header); i += 2 {
			request.Header.Set(header[i], header[i+1])
		}
		response, err := web.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		if response.StatusCode != want {
			t.Fatalf("%s %s by %q: status %d, want %d", method, path, who, response.StatusCode, want)
		}
		return response.Body
	}
	const battle = `{"player": "7", "attr": "battle"}`
	call(http.StatusUnauthorized, "", http.MethodPost, "/v1/events", battle)
	call(http.StatusForbidden, "screen", http.MethodPost, "/v1/events", battle)
	call(http.StatusUnauthorized, "", http.MethodGet, "/v1/players/7/quests", "")
	call(http.StatusUnauthorized, "", http.MethodGet, "/metrics", "")
	call(http.StatusForbidden, "screen", http.MethodGet, "/v1/admin/nodes", "")
	call(http.StatusOK, "ops", http.MethodGet, "/v1/admin/nodes", "")
	// A node that would ask for no token is never used.
	call(http.StatusServiceUnavailable, "", http.MethodGet, "/v1/admin/nodes", "", "Questd-Node", "open")

	stream := bufio.NewScanner(call(http.StatusOK, "screen", http.MethodGet, "/v1/players/7/stream", ""))
	call(http.StatusOK, "broker", http.MethodPost, "/v1/events", battle)
	for !strings.HasPrefix(stream.Text(), "data: ") {
		if !stream.Scan() {
			t.Fatal("the stream ended")
		}
	}

	if _, err := client.Dial(t.Context(), router.TCP, client.Options{TLS: cert.Trust()}); client.CodeOf(err) != client.CodeUnauthorized {
		t.Errorf("TCP with no token: %v", err)
	}
	screen := dial(t, router.TCP, client.Options{TLS: cert.Trust(), Token: tokens["screen"]})
	if _, err := screen.Push(t.Context(), client.Event{Player: "7", Attr: "battle"}); client.CodeOf(err) != client.CodeForbidden {
		t.Errorf("a push by the display role: %v", err)
	}
	if got := progress(t, screen, 7, 1).Progress; got != 1 {
		t.Errorf("progress %d", got)
	}
	if result := router.Stop(); result.Status != 0 || strings.Contains(result.Stderr, "cut off") || strings.Contains(result.Stderr, tokens["router"]) {
		t.Errorf("with a stream open, the router ended so: %+v", result)
	}
}

func TestAnOpenRouterKeepsToTheRulesOfAnOpenNode(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	serve(t, url)
	router := harness.Listen(t, "route", "--redis", url)
	router.Do(http.MethodGet, "/v1/admin/nodes", "", "Origin", "https://elsewhere.example").Problem(http.StatusForbidden, fault.Forbidden)
	for i, player := range []string{"007", "7", "a/b", "{a}/b", "a%2Fb", "..", "a ", "玩家"} {
		router.Send(strings.Repeat(`{"player": "`+player+`", "attr": "battle"}`+"\n", i+1))
		router.WantProgress(player, 1, int64(i+1))
	}
	// An id made from the key must not make an old event too old.
	old := `{"player": "old", "attr": "battle", "time": "2020-01-01T00:00:00Z"}`
	if first, again := router.Send(old, "Idempotency-Key", "k"), router.Send(old, "Idempotency-Key", "k"); first.Applied != 1 || again.Duplicate != 1 {
		t.Errorf("first %+v, again %+v", first, again)
	}
	for want, flags := range map[string][]string{
		"--allow-open":   {"--http", "0.0.0.0:0"}, // refused before it binds
		"needs --tokens": {"--http", "127.0.0.1:0", "--node-token-file", harness.File(t, "token", "x")},
	} {
		result := harness.Run(t, append([]string{"route", "--redis", url, "--tcp", "127.0.0.1:0"}, flags...)...)
		if result.Status == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%v: status %d, want %q in: %s", flags, result.Status, want, result.Stderr)
		}
	}
}

func TestARouterNamesUndeclaredAttributes(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	node := serve(t, url)
	router := harness.Listen(t, "route", "--redis", url)
	const events = `[{"player": "7", "attr": "batle"}, {"player": "7", "attr": "idle"}]`
	if got := router.Send(events).Undeclared; !slices.Equal(got, []string{"batle", "idle"}) {
		t.Errorf("undeclared: %q", got)
	}
	// The router has had no time to poll for this catalog.
	withIdle := strings.Replace(game, "attributes: {", "attributes: {idle: {}, ", 1)
	if reply := node.Do(http.MethodPut, "/v1/admin/catalog", withIdle); reply.Status != http.StatusOK {
		t.Fatalf("publish: status %d", reply.Status)
	}
	if tally := router.Send(events); tally.Ignored != 2 || !slices.Equal(tally.Undeclared, []string{"batle"}) {
		t.Errorf("after the publish: %+v", tally)
	}
}
