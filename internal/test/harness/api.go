package harness

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/tools/apiclient"
)

// API calls the routes of the server at HTTP. Only Try may be used off the test's own goroutine.
type API struct {
	T    testing.TB
	HTTP string
	// Token and TLS are for a server that needs them.
	Token string
	TLS   *tls.Config
	// Scripted says that a stand-in gives the answers, which are then not held to /openapi.json.
	Scripted bool
}

// As is a with another token.
func (a API) As(token string) API {
	a.Token = token
	return a
}

// Reply is a whole answer.
type Reply struct {
	t      testing.TB
	what   string
	Status int
	Header http.Header
	Body   string
}

var lobbyStamp = regexp.MustCompile(`"cursor":"[^"]*","now":"[^"]*",`)

// Unstamped is the body without a lobby's cursor and time, which differ between lobbies that say the same.
func (r Reply) Unstamped() string { return lobbyStamp.ReplaceAllString(r.Body, "") }

// Try sends a body as `curl -d` does. header is pairs of a name and a value.
// An answer that differs from /openapi.json fails the test.
func (a API) Try(method, path, body string, header ...string) (Reply, error) {
	response, err := a.Open(method, path, body, header...)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && !a.Scripted {
		if err := Conforms(method, path, response.StatusCode, response.Header, string(text)); err != nil {
			a.T.Errorf("%s %.200s differs from /openapi.json: %v", method, path, err)
		}
	}
	return Reply{a.T, method + " " + path, response.StatusCode, response.Header, string(text)}, err
}

// Open is Try for an answer that the caller reads and closes.
func (a API) Open(method, path, body string, header ...string) (*http.Response, error) {
	scheme, caller := "http://", http.DefaultClient
	if a.TLS != nil {
		scheme, caller = "https://", &http.Client{Transport: &http.Transport{TLSClientConfig: a.TLS}}
	}
	request, err := http.NewRequestWithContext(a.T.Context(), method, scheme+a.HTTP+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if a.Token != "" {
		request.Header.Set("Authorization", "Bearer "+a.Token)
	}
	// A connection that was kept could belong to a server that has since been killed.
	request.Close = true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return caller.Do(request)
}

// Do is Try, and fails the test if there is no answer.
func (a API) Do(method, path, body string, header ...string) Reply {
	a.T.Helper()
	reply, err := a.Try(method, path, body, header...)
	if err != nil {
		a.T.Fatal(err)
	}
	return reply
}

// Want fails the test unless the answer has this status.
func (r Reply) Want(status int) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, want %d: %.500s", r.what, r.Status, status, r.Body)
	}
	return r
}

// Problem fails the test unless the answer is a well-formed problem with this status and code.
func (r Reply) Problem(status int, code fault.Code) httpapi.Problem {
	r.t.Helper()
	problem := Decode[httpapi.Problem](r.Want(status))
	if problem.Code != code || problem.Status != status || problem.Title == "" || problem.Detail == "" ||
		r.Header.Get("Content-Type") != "application/problem+json" || code.Retry() != (r.Header.Get("Retry-After") != "") {
		r.t.Fatalf("%s: want the problem %s, got %v %.500s", r.what, code, r.Header, r.Body)
	}
	return problem
}

// Decode reads a JSON answer.
func Decode[T any](r Reply) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil {
		r.t.Fatalf("%s: %v: %.500s", r.what, err, r.Body)
	}
	return value
}

// Get reads the answer of a GET that must succeed.
func Get[T any](a API, path string) T {
	a.T.Helper()
	return Decode[T](a.Do(http.MethodGet, path, "").Want(http.StatusOK))
}

// Player is the path of a player's routes.
func Player(id string) string { return "/v1/players/" + apiclient.Segment(id) }

// Send posts events that must be committed.
func (a API) Send(events string, header ...string) httpapi.Tally {
	a.T.Helper()
	return Decode[httpapi.Tally](a.Do(http.MethodPost, "/v1/events", events, header...).Want(http.StatusOK))
}

// Quest reads a quest that must be visible.
func (a API) Quest(player string, quest uint32) client.Quest {
	a.T.Helper()
	return Get[client.Quest](a, fmt.Sprintf("%s/quests/%d", Player(player), quest))
}

// WantProgress checks the first task of a quest.
func (a API) WantProgress(player string, quest uint32, want int64) {
	a.T.Helper()
	if got := a.Quest(player, quest).Tasks[0].Progress; got != want {
		a.T.Errorf("player %q, quest %d: progress %d, want %d", player, quest, got, want)
	}
}

// Grants reads a player's pending grants.
func (a API) Grants(player string) []client.Grant {
	a.T.Helper()
	return Get[struct{ Grants []client.Grant }](a, Player(player)+"/grants").Grants
}
