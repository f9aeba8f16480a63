package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// deadStore ends each request that has got past the guard with 503.
type deadStore struct{ Store }

func (deadStore) Ping(context.Context) error { return errors.New("it is down") }

func TestADryRunNeedsOnlyTheRightToRead(t *testing.T) {
	l := newLockedAPI(t)
	l.server = New(Options{Log: slog.New(slog.DiscardHandler), Guard: l.gate, Store: deadStore{}})
	const (
		readers = "read-only designer support operator"
		actions = "/v1/admin/players/a%2Fb/actions"
		fix     = `"action": "complete", "quest": 1`
	)
	for _, c := range []struct{ method, target, body, admitted string }{
		{"PUT", "/v1/admin/catalog", "quests: []", "designer operator"},
		{"PUT", "/v1/admin/catalog?dry_run=false", "quests: []", "designer operator"},
		{"PUT", "/v1/admin/catalog?dry_run=true", "quests: []", readers},
		{"POST", "/v1/admin/catalog/rollback?to=1", "", "designer operator"},
		{"POST", "/v1/admin/catalog/rollback?to=1&dry_run=1", "", readers},
		{"POST", "/v1/admin/catalog/scheduled?at=%2B1h", "quests: []", "designer operator"},
		{"POST", "/v1/admin/catalog/scheduled?at=%2B1h&dry_run=true", "quests: []", readers},
		{"DELETE", "/v1/admin/catalog/scheduled/1", "", "designer operator"},
		{"POST", "/v1/admin/progress", "", "operator"},
		{"POST", "/v1/admin/progress?dry_run=true", "", readers},
		{"POST", actions, `{` + fix + `}`, "support operator"},
		{"POST", actions, `{` + fix + `, "dry_run": true}`, readers},
		{"POST", actions, `{"action": "erase"}`, "operator"},
		{"POST", actions, `{"action": "erase", "dry_run": true}`, readers},
		{"POST", "/v1/admin/owed/retry", "", "operator"},
		{"POST", "/v1/admin/owed/retry", `{"dry_run": true}`, readers},
		{"POST", "/v1/admin/jobs", `{` + fix + `, "everyone": true}`, "operator"},
		{"POST", "/v1/admin/jobs", `{` + fix + `, "everyone": true, "dry_run": true}`, readers},
	} {
		for who := range l.tokens {
			want := http.StatusForbidden
			if who == "none" || who == "wrong" {
				want = http.StatusUnauthorized
			} else if slices.Contains(strings.Fields(c.admitted), who) {
				want = http.StatusServiceUnavailable
			}
			if w := l.call(who, c.method, c.target, c.body, ""); w.Code != want {
				t.Errorf("%s %s %s as %s: want %d, got %s", c.method, c.target, c.body, who, want, w.Body)
			}
		}
	}
}

func TestDesignersAndSupportHaveTheirRoutes(t *testing.T) {
	var document struct {
		Paths map[string]map[string]struct {
			Tags        []Role
			OperationID string
		}
	}
	if err := json.Unmarshal(newLockedAPI(t).call("none", "GET", "/openapi.json", "", "").Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	roles := map[string]Role{}
	for _, methods := range document.Paths {
		for _, op := range methods {
			roles[op.OperationID] = op.Tags[0]
		}
	}
	for role, ids := range map[Role]string{
		Designer: "publish schedule-publish cancel-scheduled rollback put-quest-mode put-list delete-list",
		Support:  "act export-player put-trace delete-trace",
		Operator: "erase-player start-job cancel-job import-progress put-switch backfill record cold-sink pprof",
	} {
		for id := range strings.FieldsSeq(ids) {
			if roles[id] != role {
				t.Errorf("%s is for %q, not %s", id, roles[id], role)
			}
		}
	}
}
