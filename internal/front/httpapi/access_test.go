package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
)

type auditTrail struct {
	actions []call.Action
	err     error
}

func (a *auditTrail) Audit(_ context.Context, action call.Action) error {
	a.actions = append(a.actions, action)
	return a.err
}

// lockedAPI has no engine. Its tokens are named for their roles, and the player's is for "a/b".
type lockedAPI struct {
	server *http.Server
	gate   *access.Gate
	tokens map[string]string
	trail  auditTrail
	log    strings.Builder
}

func newLockedAPI(t *testing.T) *lockedAPI {
	l := &lockedAPI{tokens: map[string]string{"wrong": strings.Repeat("x", 40), "none": ""}}
	path, lines := filepath.Join(t.TempDir(), "tokens"), ""
	for _, role := range []string{"ingest", "display", "read-only", "designer", "support", "operator"} {
		token, line, _ := access.NewToken(role, role)
		l.tokens[role], lines = token, lines+line
	}
	if err := os.WriteFile(path, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.NewTextHandler(&l.log, nil))
	gate, err := access.Open(access.Flags{Tokens: path}, log, capture.New())
	if err != nil {
		t.Fatal(err)
	}
	display, _ := gate.Admit(l.tokens["display"])
	if l.tokens["player"], _, err = display.Mint("a/b", time.Hour); err != nil {
		t.Fatal(err)
	}
	l.gate = gate
	l.server = New(Options{Log: log, Guard: gate, Auditor: &l.trail})
	return l
}

func (l *lockedAPI) call(who, method, target, body, reason string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, target, strings.NewReader(body))
	if token := l.tokens[who]; token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	r.Header.Set(ReasonHeader, reason)
	l.server.Handler.ServeHTTP(w, r)
	return w
}

// admitted lists who may call a route, as docs/operate/access.md does.
func admitted(role Role, method, id string) []string {
	who := []string{"operator", string(role)}
	if role == ReadOnly || method == http.MethodGet && !role.changes() {
		who = append(who, "read-only", "designer", "support")
	}
	if role == Display && id != "mint-token" {
		who = append(who, "player")
	}
	if id == "list-grants" || id == "get-profile" {
		who = append(who, "ingest")
	}
	return who
}

// A route that got past the guard would panic, or answer with another status.
func TestEveryRouteRefusesTheOtherRoles(t *testing.T) {
	l := newLockedAPI(t)
	var document struct {
		Paths map[string]map[string]struct {
			Tags        []Role
			OperationID string
		}
	}
	if err := json.Unmarshal(l.call("none", http.MethodGet, "/openapi.json", "", "").Body.Bytes(), &document); err != nil || len(document.Paths) < 20 {
		t.Fatalf("%v: %v", err, document)
	}
	for path, methods := range document.Paths {
		for method, op := range methods {
			method, role, target := strings.ToUpper(method), op.Tags[0], wildcard.ReplaceAllString(path, "a%2Fb")
			if strings.HasPrefix(path, "/v1/admin/") && !role.changes() && role != ReadOnly ||
				role == Public && (method != http.MethodGet || strings.HasPrefix(path, "/v1/") && path != "/v1/whoami") ||
				role == ReadOnly && method != http.MethodGet && !strings.HasSuffix(path, "/explain") {
				t.Errorf("%s %s is open to %s", method, path, role)
			}
			if role == Public {
				continue
			}
			for who := range l.tokens {
				target, want := target, http.StatusForbidden
				switch {
				case who == "none" || who == "wrong":
					want = http.StatusUnauthorized
				case !slices.Contains(admitted(role, method, op.OperationID), who):
				case who == "player":
					target = wildcard.ReplaceAllString(path, "a%252Fb")
				default:
					continue
				}
				l.trail.actions = nil
				w := l.call(who, method, target, "", "")
				audited := role.changes() && want == http.StatusForbidden && who != "player"
				if w.Code != want || (w.Header().Get("WWW-Authenticate") != "") != (want == http.StatusUnauthorized) || (len(l.trail.actions) == 1) != audited {
					t.Errorf("%s %s as %s: status %d, audited %v", method, target, who, w.Code, l.trail.actions)
				}
			}
		}
	}
}

func TestAnOperatorsRequestIsAudited(t *testing.T) {
	l := newLockedAPI(t)
	const backfill = "/v1/admin/backfill"
	for _, c := range []struct {
		who, method, target, body, reason string
		want                              call.Action
	}{
		{"operator", "POST", backfill, "{\"typo\": 1}\n", "%E5%B7%A5%E5%8D%95%0A7+1", call.Action{
			Actor: "operator", What: "backfill", Detail: "POST " + backfill + " (12 bytes)", Reason: "工单\n7+1", Status: 400,
		}},
		{"operator", "POST", backfill, strings.Repeat("x", 5000), "100% sure", call.Action{
			Actor: "operator", What: "backfill", Detail: "POST " + backfill + " (5000 bytes)", Reason: "100% sure", Status: 400,
		}},
		{"operator", "POST", backfill, "", strings.Repeat("y", 2000), call.Action{
			Actor: "operator", What: "backfill", Detail: "POST " + backfill, Reason: strings.Repeat("y", maxReasonBytes), Status: 413,
		}},
		{"display", "DELETE", "/v1/admin/players/a%2Fb?access_token=SECRET&x=1", "", "", call.Action{
			Actor: "display", What: "erase-player", Player: "a/b", Detail: "DELETE /v1/admin/players/a%2Fb?x=1", Status: 403,
		}},
	} {
		l.trail.actions = nil
		if w := l.call(c.who, c.method, c.target, c.body, c.reason); w.Code != c.want.Status || !slices.Equal(l.trail.actions, []call.Action{c.want}) {
			t.Errorf("status %d\n got %+v\nwant %+v", w.Code, l.trail.actions, c.want)
		}
	}
	l.trail.err = errors.New("the store is down")
	if l.call("operator", "POST", backfill, "[", "ticket-9"); !strings.Contains(l.log.String(), "reason=ticket-9") {
		t.Errorf("a record that the store refused is not in the log: %s", &l.log)
	}
}
