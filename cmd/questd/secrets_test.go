package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// Matching ignores case, since a URL's parser lowers what it takes for a scheme.
const secret = "hunter2"

func wantNoSecret(t *testing.T, what, told string) {
	t.Helper()
	for line := range strings.Lines(told) {
		if strings.Contains(strings.ToLower(line), secret) {
			t.Errorf("%s tells a secret: %s", what, line)
			return
		}
	}
}

// failingServer is the only address that these tests name. It is no database, and answers HTTP with 500.
func failingServer(t *testing.T) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "cut") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		panic(http.ErrAbortHandler)
	}))
	server.Config.ReadHeaderTimeout = 50 * time.Millisecond
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// secretValues are a flag's value with a secret in it: well formed, and with the slips that people make.
func secretValues(name, placeholder, addr string) []string {
	scheme := map[string]string{"redis": "redis", "mongo": "mongodb"}[name]
	if scheme == "" {
		scheme = "http"
	}
	urls := []string{
		"S://u:PW@A/?password=PW", "S://u:PW@A", "S://u:PW%zz@A", "S://u:PW/x@A", "S://u:PW#x@A", "S://u:x@PW @A",
		"u:PW@A", " S://u:PW@A", "ftp://u:PW@A", "S:/u:PW@A", "S://u:PW@A:x",
	}
	var forms []string
	switch {
	case placeholder == "URL" || placeholder == "BROKERS":
		forms = urls
	case placeholder == "NAME=URL":
		forms = []string{"S://u:PW@A", "S://u:PW@A/?key=PW", "a=S://u:PW%zz@A", "a=u:PW@A", "a=S://u:PW@A/?key=x;PW"}
	case placeholder == "DSN":
		forms = []string{"u:PW@tcp(A)/db", "u:PW@A/db", "mysql://u:PW@A/db", "u:PW@tcp(A)", "u:PW/x@tcp(A)", "u:PW@tcp(A)/db?tls=wrong", "u:PW@tcp(A/db"}
	case placeholder == "SECRET" || name == "tokens" || strings.HasSuffix(name, "-key"):
		forms = []string{"PW", "whsec_PW!", "-PW", "--PW"}
	}
	values := make([]string, len(forms))
	for i, form := range forms {
		values[i] = strings.NewReplacer("S:", scheme+":", "PW", secret, "A", addr).Replace(form)
	}
	return values
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// tryServe returns all that a start with this config has to say.
func tryServe(t *testing.T, config node.Config) string {
	var log lockedBuffer
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	server, err := node.Start(ctx, config, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	if err == nil {
		err = server.Shutdown(t.Context())
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	return fmt.Sprintln(err) + log.text.String()
}

// The flags come from the grammar, so a new one is covered as soon as its placeholder says what it holds.
func TestNoStartTellsASecret(t *testing.T) {
	addr, cert := failingServer(t), testenv.NewCertificate(t)
	needs := map[string][]string{
		"reward-secret":   {"--reward-url", "http://" + addr},
		"kafka":           {"--kafka-topic", "events"},
		"kafka-password":  {"--kafka", addr, "--kafka-user", "u", "--kafka-topic", "events"},
		"kafka-key":       {"--kafka", addr, "--kafka-cert", cert.CertFile},
		"tls-key":         {"--tls-cert", cert.CertFile},
		"mongo":           {"--redis", testenv.Redis(t).URL},
		"history-shard":   {"--mysql", "u@tcp(" + addr + ")/db"},
		"profile-replica": {"--mysql", "u@tcp(" + addr + ")/db"},
	}
	var tries errgroup.Group
	tries.SetLimit(8) // all at once, few would get far within their second
	covered := 0
	var grammar cli
	parser := newParser(&grammar) // once, as it takes longer than a start
	for _, command := range parser.Model.Children {
		for _, flag := range command.Flags {
			values := secretValues(flag.Name, flag.PlaceHolder, addr)
			if command.Name != "serve" || len(values) == 0 {
				continue
			}
			covered++
			for _, value := range values {
				flags := append(slices.Clone(needs[flag.Name]), "--"+flag.Name, value)
				what := strings.Join(flags, " ")
				serve := []string{"serve", "--http=127.0.0.1:0", "--tcp=127.0.0.1:0", "--data", t.TempDir()}
				for _, flag := range command.Flags {
					flag.Set = false // the parser resets only the values
				}
				if _, err := parser.Parse(append(serve, flags...)); err != nil {
					wantNoSecret(t, what, usageError(err))
					continue
				}
				config := grammar.Serve.Config
				tries.Go(func() error {
					wantNoSecret(t, what, tryServe(t, config))
					return nil
				})
			}
		}
	}
	_ = tries.Wait()
	if covered < 12 {
		t.Errorf("only %d flags seem to hold secrets", covered)
	}
}

func TestNoCommandTellsASecret(t *testing.T) {
	t.Parallel()
	addr := failingServer(t)
	for _, args := range [][]string{
		{"versions", "--http", "http://u:" + secret + "@" + addr},
		{"versions", "--http", addr + "/cut?key=" + secret},
		{"versions", "--http", addr + "/cut", "--token", secret},
		{"versions", "--http", addr, "--token", secret + "\nx"},
		{"versions", "--http", addr, "--tokn=" + secret},
		{"serve", "redis://u:" + secret + "@" + addr},
	} {
		ran := harness.Run(t, args...)
		if wantNoSecret(t, strings.Join(args, " "), ran.Stdout+ran.Stderr); ran.Status == 0 {
			t.Errorf("%v succeeded", args)
		}
	}
}

const leakyGame = `
attributes: {score: {source: scores}, win: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: win, at_least: 1}}, claim: {when: auto, do: [{grant: gold, amount: 1}, {message: hello}]}}]}
  - {id: 2, class: remote, tasks: [{id: 1, complete: {when: {value: score, at_least: 1}}}]}
`

func TestNoFailingDownstreamTellsASecret(t *testing.T) {
	t.Parallel()
	addr, redis := failingServer(t), testenv.Redis(t, "--requirepass", secret)
	url := "http://u:" + secret + "@" + addr + "/cut/" + secret + "?key=" + secret
	server := harness.Serve(t, "--log-level", "debug", "--catalog", harness.File(t, "game.yaml", leakyGame),
		"--redis", "redis://:"+secret+"@"+redis.Addr, "--source", "scores="+url,
		"--reward-url", url, "--progress-url", url, "--message-url", url, "--reward-secret", secret,
		"--kafka", addr, "--kafka-topic", "events", "--kafka-user", "u", "--kafka-password", secret)
	server.Send(`{"player": "ann", "attr": "win"}`)
	told := server.Do("GET", "/v1/players/ann/quests?class=remote", "").Body
	testenv.Eventually(t, "every downstream to fail", func() bool {
		failed := 0
		for line := range strings.Lines(server.Do("GET", "/metrics", "").Body) {
			if strings.HasPrefix(line, "questd_downstream_failures_total") && !strings.HasSuffix(line, " 0\n") {
				failed++
			}
		}
		return failed >= 4 && strings.Contains(server.Stderr(), "Kafka")
	})
	// Every route that needs no argument, but for the profiler's, which take their time.
	type paths struct {
		Paths map[string]map[string]struct{}
	}
	for path, methods := range harness.Get[paths](server.API, "/openapi.json").Paths {
		path = strings.ReplaceAll(path, "{player}", "ann")
		if _, ok := methods["get"]; ok && !strings.Contains(path, "{") && !strings.Contains(path, "pprof") && !strings.HasSuffix(path, "/stream") {
			told += server.Do("GET", path, "").Body
		}
	}
	told += server.Do("GET", "/debug/pprof/cmdline", "").Body
	redis.Kill()
	told += server.Do("GET", "/readyz", "").Want(503).Body
	server.Kill()
	wantNoSecret(t, "the server", told+server.Stderr())
}
