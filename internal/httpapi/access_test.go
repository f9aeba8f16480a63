package httpapi

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/questd/questd/internal/fault"
)

// The server has no engine, so a route that got past the guard would panic.
func TestEveryRouteAsksTheGuard(t *testing.T) {
	var askedRole Role
	var askedPlayer string
	server := New(Options{Log: slog.Default(), Guard: func(r *http.Request, role Role, player string) *fault.Error {
		askedRole, askedPlayer = role, player
		if r.Header.Get("Authorization") != "" {
			return nil
		}
		return fault.New(fault.Forbidden, "no")
	}})
	answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/openapi.json", nil)
	request.Header.Set("Authorization", "yes")
	server.Handler.ServeHTTP(answer, request)
	var document struct {
		Paths map[string]map[string]struct{ Tags []Role }
	}
	if err := json.Unmarshal(answer.Body.Bytes(), &document); err != nil || len(document.Paths) < 20 {
		t.Fatalf("%v: %s", err, answer.Body)
	}
	for path, methods := range document.Paths {
		for method, op := range methods {
			answer := httptest.NewRecorder()
			server.Handler.ServeHTTP(answer, httptest.NewRequest(strings.ToUpper(method), wildcard.ReplaceAllString(path, "a%2Fb"), nil))
			if answer.Code != http.StatusForbidden || askedRole != op.Tags[0] || (askedPlayer == "a/b") != strings.Contains(path, "{player}") {
				t.Errorf("%s %s: status %d, asked about %s and %q", method, path, answer.Code, askedRole, askedPlayer)
			}
			if strings.HasPrefix(path, "/v1/admin/") && (askedRole != Operator && (method != "get" || askedRole != ReadOnly)) {
				t.Errorf("%s %s is open to %s", method, path, askedRole)
			}
		}
	}
}
