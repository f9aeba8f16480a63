package access

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/fault"
)

const (
	one = "SECRET-one-0123456789-0123456789"
	two = "SECRET-two-0123456789-0123456789"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, tokens string) (*Gate, error) {
	path := filepath.Join(t.TempDir(), "tokens")
	write(t, path, tokens)
	return Open(Flags{Tokens: path}, slog.New(slog.DiscardHandler), capture.New())
}

func mustOpen(t *testing.T, tokens string) *Gate {
	t.Helper()
	g, err := open(t, tokens)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func admit(t *testing.T, g *Gate, token string) *Caller {
	t.Helper()
	caller, refusal := g.Admit(token)
	if refusal != nil {
		t.Fatal(refusal)
	}
	return caller
}

// Check does no I/O, so nothing here listens.
func TestBeyondLoopbackNeedsTokensOrAFlag(t *testing.T) {
	for addr, loopback := range map[string]bool{
		"127.0.0.1:1": true, "127.9.9.9:1": true, "[::1]:1": true, "[::ffff:127.0.0.1]:1": true, "LocalHost:1": true,
		":1": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "0:1": false, "localhost.example:1": false,
	} {
		if err := new(Flags).Check("127.0.0.1:1", addr); (err == nil) != loopback {
			t.Errorf("%s: %v", addr, err)
		}
		if (&Flags{Tokens: "file"}).Check(addr) != nil || (&Flags{AllowOpen: true}).Check(addr) != nil {
			t.Errorf("%s is refused in spite of the flags", addr)
		}
	}
	for _, flags := range []Flags{{TLSCert: "c"}, {AllowHost: []string{"a:1"}}, {AllowOrigin: []string{"*"}}, {AllowOrigin: []string{"http://a/b"}}} {
		if flags.Check() == nil {
			t.Errorf("%+v is accepted", flags)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := "# ours\r\n\r\n小明\tIngest,display  " + one + " # until May\r\n"
	wide := "\xff\xfe" // as PowerShell's > writes
	for _, r := range text {
		wide += string([]byte{byte(r), byte(r >> 8)})
	}
	for _, saved := range []string{text, "\uFEFF" + text, wide} {
		if caller := admit(t, mustOpen(t, saved), one); caller.Name != "小明" || caller.Roles != Ingest|Display {
			t.Errorf("%+v", caller)
		}
	}
}

func TestABadFileIsRefusedByLineAndNeverQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"# none yet\n":                          "holds no token",
		"\n" + one:                              "line 2: write a name",
		"a " + one + " ingest":                  "line 1: the roles are",
		"a player " + one:                       "line 1: the roles are",
		"a ingest SECRET":                       "line 1: a token is 32",
		one + "! ingest " + two:                 "line 1: a name",
		"a ingest " + one + "\nb ingest " + one: "line 2: an earlier line",
	} {
		if _, err := open(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestLengthsOfNamesAndTokens(t *testing.T) {
	for _, c := range []struct {
		name, token int
		ok          bool
	}{{1, 32, true}, {64, 256, true}, {65, 32, false}, {1, 31, false}, {1, 257, false}} {
		if _, err := open(t, strings.Repeat("明", c.name)+" ingest "+strings.Repeat("x", c.token)); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestRotation(t *testing.T) {
	g := mustOpen(t, "lobby display "+one)
	change := func(text string) {
		write(t, g.flags.Tokens, text)
		g.Reload()
	}
	old := admit(t, g, one)
	minted, _, err := old.Mint("ann", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	change("lobby display " + two + "\nlobby display " + one)
	ann, next := admit(t, g, minted), admit(t, g, two)
	for _, broken := range []string{"", "lobby display"} {
		if change(broken); old.Lapsed() != nil || ann.Lapsed() != nil || !g.failing.Load() {
			t.Errorf("the file %q took effect, or was not reported", broken)
		}
	}
	change("lobby display " + two)
	_, refusal := g.Admit(minted)
	if old.Lapsed() == nil || ann.Lapsed() == nil || refusal == nil || next.Lapsed() != nil || g.failing.Load() {
		t.Errorf("after the removal: %v, %v, %v, %v", old.Lapsed(), ann.Lapsed(), refusal, next.Lapsed())
	}
	if change("lobby ingest " + two); next.Lapsed() == nil || admit(t, g, two).Roles != Ingest {
		t.Error("the old roles hold")
	}
}

func TestAPlayersTokenReachesOnePlayerForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := mustOpen(t, "lobby display "+one)
		players := []string{"007", "7", "a/b", "a%2Fb", "{a}", "a", "A", "a ", "玩家"}
		for _, player := range players {
			token, _, err := admit(t, g, one).Mint(player, time.Minute)
			if err != nil {
				t.Fatal(err)
			}
			caller := admit(t, g, token)
			for _, other := range append(players, "") {
				if allowed := caller.May(Display|Player, other) == nil; allowed != (other == player) {
					t.Errorf("%q for %q: %v", player, other, allowed)
				}
			}
			if _, _, err := caller.Mint(player, time.Minute); err == nil || caller.May(Ingest|ReadOnly, player) == nil {
				t.Errorf("%q may do more than play", player)
			}
			began := time.Now()
			life, cancel := caller.While(t.Context())
			<-life.Done()
			cancel()
			if _, refusal := g.Admit(token); refusal != errExpired || caller.Lapsed() != errExpired || time.Since(began) != time.Minute {
				t.Errorf("after %v: %v, %v", time.Since(began), refusal, caller.Lapsed())
			}
		}
	})
}

// Backends may sign players' tokens themselves, so the claims are a promise.
func TestTokensSignedElsewhere(t *testing.T) {
	g := mustOpen(t, "lobby display "+one+"\nbroker ingest "+two)
	sign := func(method jwt.SigningMethod, key any, claim string, value any) string {
		claims := jwt.MapClaims{"iss": "lobby", "sub": "ann", "aud": "questd", "exp": time.Now().Add(time.Hour).Unix()}
		if claims[claim] = value; value == nil {
			delete(claims, claim)
		}
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	hs := jwt.SigningMethodHS256
	if caller := admit(t, g, sign(hs, []byte(one), "roles", "operator")); caller.Player != "ann" || caller.Roles != Player {
		t.Errorf("%+v", caller)
	}
	for name, token := range map[string]string{
		"another key":     sign(hs, []byte(two), "", nil),
		"an ingest token": sign(hs, []byte(two), "iss", "broker"),
		"unsigned":        sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil),
		"no end":          sign(hs, []byte(one), "exp", nil),
		"a far end":       sign(hs, []byte(one), "exp", time.Now().Add(48*time.Hour).Unix()),
		"another service": sign(hs, []byte(one), "aud", "shop"),
		"no player":       sign(hs, []byte(one), "sub", nil),
		"not a JWT":       "a.b.c",
	} {
		if _, refusal := g.Admit(token); refusal == nil || refusal.Code != fault.Unauthorized {
			t.Errorf("%s: %v", name, refusal)
		}
	}
}

func TestPagesOfOtherSites(t *testing.T) {
	local, err := Open(Flags{AllowHost: []string{"quests.internal"}, AllowOrigin: []string{"http://localhost:5173"}}, slog.Default(), capture.New())
	if err != nil {
		t.Fatal(err)
	}
	locked := mustOpen(t, "a operator "+one)
	const own, other, quests, events = "127.0.0.1:7480", "https://other.example", "GET /v1/players/a/quests", "POST /v1/events"
	for _, c := range []struct {
		gate                *Gate
		request, host       string
		origin, site, place string
		status              int
		shared              bool
	}{
		{gate: local, request: events, host: own, status: 200},
		{gate: local, request: events, host: "[::1]:7480", status: 200},
		{gate: local, request: events, host: "Quests.Internal:80", status: 200},
		{gate: local, request: events, host: "localhost:7480", origin: "http://localhost:7480", site: "same-origin", status: 200},
		{gate: local, request: "GET /", host: own, site: "cross-site", place: "document", status: 200},
		{gate: local, request: quests, host: own, site: "none", place: "document", status: 200},
		{gate: local, request: quests, host: own, origin: "http://localhost:5173", site: "cross-site", status: 200, shared: true},
		{gate: local, request: events, host: own, origin: "http://localhost:5173", status: 403},
		{gate: local, request: events, host: own, origin: other, status: 403},
		{gate: local, request: events, host: own, origin: "null", status: 403},
		{gate: local, request: events, host: own, origin: "http://127.0.0.1:8000", status: 403},
		{gate: local, request: quests, host: own, site: "cross-site", place: "image", status: 403},
		{gate: local, request: quests, host: own, site: "same-site", place: "document", status: 403},
		{gate: local, request: "GET /", host: own, site: "cross-site", place: "iframe", status: 403},
		{gate: local, request: quests, host: "other.example:7480", origin: "http://other.example:7480", site: "same-origin", status: 403},
		{gate: local, request: quests, host: "localhost.other.example", status: 403},
		{gate: locked, request: quests, host: "quests.example", origin: other, status: 200, shared: true},
		{gate: locked, request: "OPTIONS /v1/players/a/claim-all", host: own, origin: other, status: 204, shared: true},
		{gate: locked, request: "OPTIONS /v1/admin/catalog", host: own, origin: other, status: 200},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		r, w := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
		r.Host = c.host
		r.Header = http.Header{"Origin": {c.origin}, "Sec-Fetch-Site": {c.site}, "Sec-Fetch-Dest": {c.place}, "Access-Control-Request-Method": {"POST"}}
		routes := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
		c.gate.Front(routes, func(w http.ResponseWriter, refusal *fault.Error) { w.WriteHeader(refusal.Code.Status()) }).ServeHTTP(w, r)
		if w.Code != c.status || (w.Header().Get("Access-Control-Allow-Origin") != "") != c.shared {
			t.Errorf("%+v: %d %v", c, w.Code, w.Header())
		}
	}
}
