package e2e

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// locked is a server with TLS, and a token named for each role.
type locked struct {
	*harness.Server
	file   string
	tokens map[string]string
	cert   testenv.Certificate
}

func serveLocked(t *testing.T, flags ...string) *locked {
	l := &locked{file: filepath.Join(t.TempDir(), "tokens"), tokens: map[string]string{}, cert: testenv.NewCertificate(t)}
	for _, role := range []string{"ingest", "display", "read-only", "operator"} {
		l.tokens[role] = l.newToken(t, role)
	}
	l.Server = harness.Serve(t, append(flags, "--tokens", l.file, "--tls-cert", l.cert.CertFile, "--tls-key", l.cert.KeyFile, "--log-level", "debug")...)
	l.TLS = l.cert.Trust()
	return l
}

func (l *locked) newToken(t *testing.T, role string) string {
	made := harness.Run(t, "token", role, role, "--tokens", l.file)
	if made.Status != 0 {
		t.Fatal(made.Stderr)
	}
	return strings.TrimSpace(made.Stdout)
}

func (l *locked) revoke(t *testing.T, token string) {
	text, err := os.ReadFile(l.file)
	if err != nil {
		t.Fatal(err)
	}
	var kept string
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, token) {
			kept += line
		}
	}
	if err := os.Rename(harness.File(t, "tokens", kept), l.file); err != nil {
		t.Fatal(err)
	}
}

func (l *locked) dial(t *testing.T, options client.Options) *client.Client {
	options.TLS = l.TLS
	c, err := client.Dial(t.Context(), l.TCP, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (l *locked) mint(player string) string {
	return harness.Decode[httpapi.PlayerToken](l.As(l.tokens["display"]).Do("POST", harness.Player(player)+"/token", "").Want(200)).Token
}

// The steps share one server, and the later ones change its tokens and its certificate.
func TestALockedServer(t *testing.T) {
	t.Parallel()
	l := serveLocked(t, "--catalog", harness.File(t, "game.yaml", game))
	const win = `{"player": "a/b", "attr": "battle", "tags": {"result": "win"}}`
	ctx, ann := t.Context(), harness.Player("a/b")
	l.tokens["player"] = l.mint("a/b")

	t.Run("roles over HTTP", func(t *testing.T) {
		l.Do("GET", "/readyz", "").Want(200)
		l.Do("POST", "/v1/events", win).Problem(401, fault.Unauthorized)
		l.As("wrong").Do("GET", "/v1/whoami", "").Problem(401, fault.Unauthorized)
		if who := harness.Get[httpapi.Identity](l.API, "/v1/whoami"); !who.Tokens || len(who.Roles) != 0 {
			t.Errorf("nobody is %+v", who)
		}
		player := l.As(l.tokens["player"])
		if who := harness.Get[httpapi.Identity](player, "/v1/whoami"); who.Player != "a/b" || who.Roles[0] != "player" || who.ExpiresAt.IsZero() {
			t.Errorf("the player is %+v", who)
		}
		l.As(l.tokens["ingest"]).Send(win + "\n" + win)
		l.As(l.tokens["read-only"]).WantProgress("a/b", 1, 2)
		player.Do("POST", ann+"/quests/3/tasks/1/claim", "").Want(200)
		if grants := l.As(l.tokens["ingest"]).Grants("a/b"); len(grants) != 1 {
			t.Errorf("grants: %v", grants)
		}
		l.As(l.tokens["display"]).Do("POST", ann+"/token", `{"ttl_seconds": 86401}`).Problem(400, fault.InvalidRequest)
		l.Do("GET", ann+"/stream?access_token="+l.tokens["display"], "").Problem(401, fault.Unauthorized)
		l.Do("GET", ann+"/quests?access_token="+l.tokens["player"], "").Problem(401, fault.Unauthorized)
		l.Do("GET", "/v1/players/bob/stream?access_token="+l.tokens["player"], "").Problem(403, fault.Forbidden)
	})

	t.Run("roles over TCP", func(t *testing.T) {
		for _, token := range []string{"", "wrong"} {
			if _, err := client.Dial(ctx, l.TCP, client.Options{Token: token, TLS: l.TLS}); client.CodeOf(err) != client.CodeUnauthorized {
				t.Errorf("the token %q: %v", token, err)
			}
		}
		second := func(_ any, err error) error { return err }
		for role, want := range map[string]string{
			"operator":  "push query claim grants ack profile subscribe query-other subscribe-other",
			"ingest":    "push grants ack profile",
			"display":   "query claim grants subscribe query-other subscribe-other",
			"read-only": "query grants subscribe query-other subscribe-other",
			"player":    "query claim grants subscribe",
		} {
			c := l.dial(t, client.Options{Token: l.tokens[role]})
			var allowed []string
			note := func(what string, err error) {
				if client.CodeOf(err) != client.CodeForbidden {
					allowed = append(allowed, what)
				}
			}
			note("push", second(c.Push(ctx, client.Event{Player: "a/b", Attr: "battle"})))
			note("query", second(c.Quests(ctx, "a/b")))
			note("claim", second(c.Claim(ctx, "a/b", 3, 1)))
			note("grants", second(c.Grants(ctx, "a/b")))
			note("ack", c.AckGrants(ctx, "a/b", "none"))
			note("profile", second(c.PutProfile(ctx, "a/b", client.Profile{})))
			note("subscribe", second(c.Subscribe(ctx, "a/b")))
			note("query-other", second(c.Quests(ctx, "bob")))
			note("subscribe-other", second(c.Subscribe(ctx, "bob")))
			if got := strings.Join(allowed, " "); got != want {
				t.Errorf("%s may %s; want %s", role, got, want)
			}
		}
		l.As(l.tokens["operator"]).WantProgress("a/b", 1, 4)
	})

	t.Run("commands", func(t *testing.T) {
		events := harness.File(t, "events.json", win)
		for want, flags := range map[string][]string{
			"":           {"--tls-ca", l.cert.CertFile, "--token", l.tokens["ingest"]},
			"--token":    {"--tls-ca", l.cert.CertFile},
			"speaks TLS": {"--token", l.tokens["ingest"]},
			"--tls-ca":   {"--tls-ca", testenv.NewCertificate(t).CertFile},
		} {
			if ran := harness.Run(t, append([]string{"send", events, "--http", l.HTTP}, flags...)...); (ran.Status == 0) != (want == "") || !strings.Contains(ran.Stderr, want) {
				t.Errorf("want %q: %+v", want, ran)
			}
		}
	})

	t.Run("a command's reason is audited", func(t *testing.T) {
		operator := []string{"--http", l.HTTP, "--tls-ca", l.cert.CertFile, "--token", l.tokens["operator"]}
		if ran := harness.Run(t, append([]string{"publish", harness.File(t, "game.yaml", game), "--reason", "工单 7, 100%"}, operator...)...); ran.Status != 0 {
			t.Fatalf("%+v", ran)
		}
		testenv.Eventually(t, "the record", func() bool {
			trail := harness.Run(t, append([]string{"audit"}, operator...)...).Stdout
			return strings.Contains(trail, `"工单 7, 100%"`) && strings.Contains(trail, `"operator"`)
		})
	})

	t.Run("rotation reaches open connections", func(t *testing.T) {
		var token atomic.Value
		token.Store(l.tokens["ingest"])
		var dials atomic.Int32
		broker := l.dial(t, client.Options{TokenFunc: func(context.Context) (string, error) {
			dials.Add(1)
			return token.Load().(string), nil
		}})
		stream, err := l.Open("GET", ann+"/stream?access_token="+l.tokens["player"], "", "Origin", "https://game.example")
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Body.Close()
		if stream.StatusCode != http.StatusOK || stream.Header.Get("Access-Control-Allow-Origin") != "https://game.example" {
			t.Fatalf("%s %v", stream.Status, stream.Header)
		}

		l.tokens["next"] = l.newToken(t, "ingest")
		token.Store(l.tokens["next"])
		l.revoke(t, l.tokens["ingest"])
		testenv.Eventually(t, "the idle connection to be ended", func() bool { return dials.Load() > 1 })
		if _, err := broker.Push(ctx, client.Event{Player: "a/b", Attr: "battle"}); err != nil {
			t.Fatal(err)
		}
		l.As(l.tokens["ingest"]).Do("POST", "/v1/events", win).Problem(401, fault.Unauthorized)
		lines := bufio.NewReader(stream.Body)
		for line := ""; !strings.HasPrefix(line, "data:"); {
			if line, err = lines.ReadString('\n'); err != nil {
				t.Fatalf("the stream ended with another's token: %v", err)
			}
		}
		l.revoke(t, l.tokens["display"])
		var ended atomic.Bool
		go func() { _, _ = io.Copy(io.Discard, lines); ended.Store(true) }()
		testenv.Eventually(t, "the stream to end with its token's signer", ended.Load)
	})

	t.Run("renewal", func(t *testing.T) {
		next := testenv.NewCertificate(t)
		if err := os.Rename(next.CertFile, l.cert.CertFile); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "the half-made renewal to be reported", func() bool {
			return strings.Contains(l.As(l.tokens["read-only"]).Do("GET", "/metrics", "").Body, "questd_access_reload_failing 1")
		})
		if err := os.Rename(next.KeyFile, l.cert.KeyFile); err != nil {
			t.Fatal(err)
		}
		l.TLS = next.Trust()
		testenv.Eventually(t, "the new certificate", func() bool { _, err := l.Try("GET", "/healthz", ""); return err == nil })
		l.dial(t, client.Options{Token: l.tokens["operator"]})
	})

	told := l.As(l.tokens["read-only"]).Do("GET", "/metrics", "").Want(200).Body + l.Stop().Stderr
	for role, token := range l.tokens {
		if strings.Contains(told, token) {
			t.Errorf("the token of %s is in the log or the metrics", role)
		}
	}
}

func TestBenchOnALockedServer(t *testing.T) {
	t.Parallel()
	l := serveLocked(t)
	ran := harness.Command{
		Args: []string{"bench", "--http", l.HTTP, "--tcp", l.TCP, "--duration", "100ms", "--players", "5", "--quests", "2", "--idle", "1"},
		Env:  []string{"QUESTD_TOKEN=" + l.tokens["operator"], "QUESTD_TLS_CA=" + l.cert.CertFile},
	}.Start(t).Wait()
	if ran.Status != 0 {
		t.Errorf("%+v", ran)
	}
}

func TestAServerWithNoTokens(t *testing.T) {
	t.Parallel()
	server := serveGame(t)
	const battle = `{"player": "ann", "attr": "battle"}`
	server.Do("POST", "/v1/events", battle, "Origin", "https://other.example").Problem(403, fault.Forbidden)
	server.Do("POST", "/v1/events", battle, "Host", "other.example").Problem(403, fault.Forbidden)
	server.Send(battle, "Origin", "http://"+server.HTTP, "Sec-Fetch-Site", "same-origin")
	server.WantProgress("ann", 1, 1)
	server.Do("POST", "/v1/players/ann/token", "").Problem(409, fault.WrongState)
	if who := harness.Get[httpapi.Identity](server.API, "/v1/whoami"); who.Tokens || who.Roles[0] != "operator" {
		t.Errorf("%+v", who)
	}
}
