package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestEachDownstreamURLGetsItsSignedPush(t *testing.T) {
	var received sync.Map
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.Header.Get("Webhook-Signature") != "" {
			received.Store(r.URL.Path, string(body))
		}
	}))
	defer backend.Close()
	server := harness.Serve(t, "--data", t.TempDir(), "--reward-secret", "a secret that is long enough to sign with",
		"--catalog", harness.File(t, "game.yaml", strings.Replace(game, "amount: 10}", "amount: 10}, {message: bravo}", 1)),
		"--reward-url", backend.URL+"/grants", "--progress-url", backend.URL+"/progress", "--message-url", backend.URL+"/messages")
	server.Send(strings.Repeat(`{"player": "ann", "attr": "battle"}`+"\n", 5))

	for path, text := range map[string]string{"/grants": `"gold"`, "/progress": `"progress":5`, "/messages": `"bravo"`} {
		testenv.Eventually(t, "a push to "+path, func() bool {
			body, _ := received.Load(path)
			got, _ := body.(string)
			return strings.Contains(got, text)
		})
	}
	testenv.Eventually(t, "the 2xx to acknowledge the grant", func() bool { return len(server.Grants("ann")) == 0 })
	want(t, server.Stop(), 0)
}
