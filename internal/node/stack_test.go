package node_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/front/router"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	operatorToken = "qd_0123456789abcdef0123456789abcdef"

	// Quest 1 reaches every downstream but the data service, and only quest 2 reads the profile.
	everyPart = `
attributes: {wolf: {}, login: {}, score: {source: scores}}
quests:
  - id: 1
    class: hunt
    tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1}}, claim: {when: auto, do: [{grant: gold, amount: 1}, {message: thanks}]}}]
  - id: 2
    audience: {profile: {platform: ios}}
    tasks: [{id: 1, complete: {when: {count: login, at_least: 1000}}}]
  - id: 3
    tasks: [{id: 1, complete: {when: {value: score, at_least: 1000}}}]
`
)

// stack is every server that a node can use.
type stack struct {
	redis, mongo, mysql *testenv.Server
	kafka               *testenv.Brokers
	topic               string
	certificate         testenv.Certificate
	tokens              string

	game  *httptest.Server // takes the webhooks, and is the data service
	heard sync.Map         // its paths that were called
}

func newStack(t *testing.T) *stack {
	s := &stack{
		redis: testenv.Redis(t), mongo: testenv.Mongo(t), mysql: testenv.MySQL(t), kafka: testenv.Kafka(t),
		certificate: testenv.NewCertificate(t), tokens: harness.File(t, "tokens", "alice operator "+operatorToken+"\n"),
	}
	s.topic = s.kafka.Topic(1)
	s.game = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.heard.Store(r.URL.Path, true)
		_, _ = io.WriteString(w, `{"values": {}}`)
	}))
	t.Cleanup(s.game.Close)
	return s
}

func (s *stack) config(t *testing.T) node.Config {
	c := node.Config{
		Catalog: harness.File(t, "game.yaml", everyPart), Data: t.TempDir(), Redis: s.redis.URL, Partitions: 4,
		RewardURL: s.game.URL + "/rewards", ProgressURL: s.game.URL + "/progress", MessageURL: s.game.URL + "/messages",
		Source: map[string]string{"scores": s.game.URL + "/scores"},
	}
	c.Mongo, c.MySQL, c.ProfileReplica = s.mongo.URL, s.mysql.URL, s.mysql.URL
	c.Kafka, c.Ingest.KafkaTopic, c.Ingest.KafkaGroup = s.kafka.Addrs, []string{s.topic}, s.topic
	c.Tokens, c.TLSCert, c.TLSKey = s.tokens, s.certificate.CertFile, s.certificate.KeyFile
	return c
}

func (s *stack) start(t *testing.T, config node.Config) (*node.Node, harness.API) {
	t.Helper()
	n, err := node.Start(t.Context(), config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(t, n) })
	return n, harness.API{T: t, HTTP: n.HTTPAddr(), Token: operatorToken, TLS: s.certificate.Trust()}
}

// route starts a router that only has to be scraped.
func (s *stack) route(t *testing.T) harness.API {
	t.Helper()
	register, err := redisstore.OpenRegister(t.Context(), s.redis.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = register.Close() }) // it wrote nothing
	r, err := router.Start(t.Context(), router.Config{}, register, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(t, r) })
	return harness.API{T: t, HTTP: r.HTTPAddr()}
}

func stop(t *testing.T, server interface{ Shutdown(context.Context) error }) {
	t.Helper()
	if err := server.Shutdown(context.Background()); err != nil {
		t.Error(err)
	}
}

// exercise takes a new player through every tier and downstream, and leaves the player hot.
func (s *stack) exercise(t *testing.T, api harness.API, player string) {
	t.Helper()
	s.heard.Clear()
	path := harness.Player(player)
	await(t, api, http.MethodPut, path+"/profile", `{"platform": "ios"}`, "ios")
	// The brokers' own client would keep its new connections, and they would look like the node's.
	producer, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Addrs...))
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	hunt := &kgo.Record{Topic: s.topic, Value: fmt.Appendf(nil, `{"player": %q, "attr": "wolf"}`, player)}
	if err := producer.ProduceSync(t.Context(), hunt).FirstErr(); err != nil {
		t.Fatal(err)
	}
	await(t, api, http.MethodGet, path+"/history", "", "gold")
	await(t, api, http.MethodGet, path+"/quests", "", "done")
	for _, hook := range []string{"/rewards", "/progress", "/messages", "/scores"} {
		testenv.Eventually(t, "a call to "+hook, func() bool {
			_, called := s.heard.Load(hook)
			return called
		})
	}
	sink(t, api, player)
	await(t, api, http.MethodGet, path+"/quests/1", "", "done")
}

func sink(t *testing.T, api harness.API, player string) {
	t.Helper()
	await(t, api, http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "on"}`, "on")
	testenv.Eventually(t, player+" is sunk", func() bool {
		api.Do(http.MethodPost, "/v1/admin/cold/sink?idle=0s", "")
		return strings.Contains(api.Do(http.MethodGet, "/v1/admin/players/"+player+"/tier", "").Body, `"cold"`)
	})
}

// await repeats a request until it succeeds with an answer that has the text.
func await(t *testing.T, api harness.API, method, path, body, text string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%s %s has %q", method, path, text), func() bool {
		reply := api.Do(method, path, body)
		return reply.Status == http.StatusOK && strings.Contains(reply.Body, text)
	})
}

func TestWithEveryTier(t *testing.T) {
	s := newStack(t)
	t.Run("a node leaves no goroutine", s.testStopLeaksNothing)
	t.Run("a start that fails leaves no goroutine", s.testFailedStartLeaksNothing)
	t.Run("alerts, dashboard and docs name live series", s.testSeriesAreLive)
}
